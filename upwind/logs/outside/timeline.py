"""Stored records laid out in time: runs end to end, and each sensor's readings in order."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from upwind.controller.errors import InputError
from upwind.logs.outside.store import Span, Store
from upwind.logs.outside.tally import Tally

SILENCE_S = 600.0  # of every sensor, after which a new run begins
BETWEEN_RUNS_S = 30.0  # long enough for the detector to start afresh
SHORTEST_RUN_S = 5.0
MAX_RUNS = 2000
COARSE = 1.2  # different readings for each stamp, above which the stamps are too coarse for them
SAMPLED = 2000  # stamps
_IN_RUN = "FROM record WHERE layer = ? AND sensor = ? AND t BETWEEN ? AND ?"

Row = tuple[
    float, float, float, float | None, float
]  # t, and a record's four values; SQLite keeps NaN as None


class Run(NamedTuple):
    layer: int
    span: Span  # on the logs' clock
    begins: float  # on the replay's


class Pace(NamedTuple):
    step_s: float  # between a sensor's stamps
    per_stamp: int  # readings; 1 unless the stamps are too coarse

    @property
    def reading_s(self) -> float:
        return self.step_s / self.per_stamp


class Timeline:
    """`sensors` must all be in a run for it to count; the others are placed by the first."""

    def __init__(self, store: Store, sensors: Sequence[str], tally: Tally) -> None:
        self.runs: list[Run] = []
        self.sensors = sensors
        self._store, self._tally = store, tally
        self._sampled: dict[tuple[Run, str], tuple[float, Sequence[int], float]] = {}
        store.index()
        begins = 0.0
        faults: dict[Run, tuple[int, str]] = {}
        for layer in range(len(store.layers)):
            for span, readings in self._stretches(layer):
                run = Run(layer, span, begins)
                if len(self.runs) + len(faults) == MAX_RUNS:
                    raise InputError(
                        f"{self.files(run)[0]}: over {MAX_RUNS} gaps of {SILENCE_S:g} s break it up; "
                        "check log.time.unit"
                    )
                if fault := self._fault(run):
                    faults[run] = readings, fault
                else:
                    self.runs.append(run)
                    spread_s = max(self._stamps(run, sensor)[0] for sensor in sensors)
                    begins += math.ceil(span.length + spread_s + BETWEEN_RUNS_S)
        used = {path for run in self.runs for path in self.files(run)}
        for run, (readings, fault) in sorted(faults.items(), key=lambda item: -item[1][0]):
            if unused := [path for path in self.files(run) if path not in used]:
                raise InputError(f"{', '.join(map(str, unused))}: {fault}")
            tally.skip(
                self.files(run)[0],
                f"{readings} readings from {_shown(run.span)}: {fault}",
                math.ceil(readings / len(sensors)),
            )

    @property
    def length_s(self) -> float:
        return self.runs[-1].begins + self.runs[-1].span.length

    def files(self, run: Run, sensor: str | None = None) -> list[Path]:
        holding = [
            part.path
            for part in self._store.layers[run.layer]
            for name, span in part.spans.items()
            if sensor in (name, None) and span.overlap(run.span).length >= 0
        ]
        return list(dict.fromkeys(holding))

    def pace(self, run: Run, sensor: str) -> Pace:
        """A robot that stands repeats its pose, so any sensor of its files may show coarse stamps."""
        step_s, readings, _ = self._stamps(run, sensor)
        files = set(self.files(run, sensor))
        beside = [other for other in self.sensors if files & set(self.files(run, other))]
        if fmean(readings) > COARSE and any(self._stamps(run, other)[2] > COARSE for other in beside):
            return Pace(step_s, max(round(median(readings)), 2))
        return Pace(step_s, 1)

    def rows(self, run: Run, sensor: str) -> Iterator[Row]:
        """On the replay's clock. Readings that share a coarse stamp are spread; other repeats are dropped."""
        step_s, per_stamp = self.pace(run, sensor)
        path, repeats = self.files(run, sensor)[0], 0
        stored = self._store.query(
            f"SELECT t, a, b, c, d {_IN_RUN} ORDER BY t, rowid", run.layer, sensor, *run.span
        )
        kept = 10 * per_stamp if per_stamp > 1 else 1
        groups = (
            (stamp, list(islice(group, kept)), sum(1 for _ in group))
            for stamp, group in groupby(stored, itemgetter(0))
        )
        for number, ((stamp, sharing, left), following) in enumerate(
            pairwise(chain(groups, [(math.inf, [], 0)]))
        ):
            repeats += left
            spacing = min(step_s, following[0] - stamp) / max(per_stamp, len(sharing))
            # The logger began part of the way through its first stamp.
            late = 0 if number else max(per_stamp - len(sharing), 0)
            for index, (_, a, b, c, d) in enumerate(sharing, late):
                yield round(stamp - run.span.first + run.begins + index * spacing, 6), a, b, c, d
        if per_stamp > 1:
            self._tally.note(
                f"{path.name}: rows share their time, so they are spread over its {step_s:.3g} s"
            )
        if repeats:
            self._tally.repeated(path, repeats)

    def _stamps(self, run: Run, sensor: str) -> tuple[float, Sequence[int], float]:
        """Of the first stamps: their usual step, the readings at each, and how many differ on average."""
        if (run, sensor) not in self._sampled:
            query = f"SELECT t, count(*), count(DISTINCT a || ' ' || b) {_IN_RUN} GROUP BY t LIMIT {SAMPLED}"
            times, readings, different = zip(
                *self._store.query(query, run.layer, sensor, *run.span), strict=True
            )
            step_s = median([after - before for before, after in pairwise(times)] or [0.0])
            self._sampled[run, sensor] = step_s, readings, fmean(different)
        return self._sampled[run, sensor]

    def _stretches(self, layer: int) -> Iterator[tuple[Span, int]]:
        first = last = math.nan
        readings = 0
        for (t,) in self._store.query("SELECT t FROM record WHERE layer = ? ORDER BY t", layer):
            if t - last > SILENCE_S:
                yield Span(first, last), readings
                readings = 0
            first, last, readings = first if readings else t, t, readings + 1
        if readings:
            yield Span(first, last), readings

    def _fault(self, run: Run) -> str | None:
        spans = {}
        for sensor in self.sensors:
            query = f"SELECT (SELECT min(t) {_IN_RUN}), (SELECT max(t) {_IN_RUN})"
            first, last = next(self._store.query(query, *2 * (run.layer, sensor, *run.span)))
            spans[sensor] = None if first is None else Span(first, last)
        lead = spans[self.sensors[0]]
        present = next(sensor for sensor, span in spans.items() if span)
        for sensor, span in spans.items():
            if span is None or (lead and span.overlap(lead).length < 0):
                return self._apart(run, sensor, self.sensors[0] if lead else present)
        if run.span.length < SHORTEST_RUN_S:
            return f"it spans only {run.span.length:g} s; check log.time.unit"
        return None

    def _apart(self, run: Run, missing: str, present: str) -> str:
        parts = self._store.layers[run.layer]
        here, there = (
            [part.spans[name] for part in parts if name in part.spans] for name in (present, missing)
        )
        if not there:
            hint = "; if one column is in several files of a run, choose among them with 'file'"
            return f"there is no '{missing}' to go with its '{present}'{hint if run.layer else ''}"
        return (
            f"its '{present}' ({_shown(here[0].overlap(run.span))}) and the '{missing}' ({_shown(there[0])}) "
            "are not from the same time; check each time's unit, or shift one with offset_s"
        )


def _shown(span: Span) -> str:
    if span.first > 1e8 and span.last < 1e10:
        return " to ".join(f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%S}" for t in span)
    return f"{span.first:g} to {span.last:g} s"
