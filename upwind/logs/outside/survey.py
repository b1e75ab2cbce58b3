"""A table without times, reduced to one reading for each place in the plane."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from upwind.controller.errors import InputError
from upwind.controller.estimation.survey import FEWEST_PLACES
from upwind.controller.samples import Event, Gas, Pose, Wind
from upwind.logs.outside.records import POSE, Box, Intake, Record
from upwind.logs.outside.table_records import TableRecords
from upwind.logs.playback import Batch

GRID_CELLS = 2500  # over the arena; readings within one cell are of one place


class SurveyReadings:
    """Repeats at one place and height are averaged. Of a place's heights the strongest is kept, which follows
    the plume's core wherever that lies, however many clean heights were visited above it.
    """

    def __init__(self, logs: Sequence[TableRecords], intake: Intake) -> None:
        self.used: Counter[str] = Counter()
        self.path_m = 0.0
        self._intake, self._config = intake, intake.config
        self._near = intake.surroundings()
        self._side = math.sqrt(
            (self._near.xmax - self._near.xmin) * (self._near.ymax - self._near.ymin) / 4 / GRID_CELLS
        )
        # Sums of x, y, the value and 1: by cell, nose and height.
        self._sums: defaultdict[tuple[int, int], dict[tuple[str, int], list[float]]] = defaultdict(dict)
        self._winds: defaultdict[str, complex] = defaultdict(complex)
        self._path = Box(math.inf, math.inf, -math.inf, -math.inf)
        names = ", ".join(str(log.path) for log in logs)
        self._check_config(logs)
        for log in logs:
            for _, row in groupby(log.records(), attrgetter("t")):
                self._take(log, list(row))
        noses = self._config.measuring("gas")
        if self._path.xmin < math.inf:
            intake.check_path(names, float(bool(self._sums)), self._path)
        if len(self._sums) < FEWEST_PLACES and any(name in log.sources for log in logs for name in noses):
            raise InputError(
                f"{names}: a table without log.time is a survey, which needs {FEWEST_PLACES} places; "
                f"this has {len(self._sums)} that are {self._side:.2g} m apart"
            )
        if not self.used:
            raise InputError(f"{names}: a table without log.time is a survey, which needs gas or wind")
        self.has_gas = bool(self._sums)
        heights = max((len(cell) for cell in self._sums.values()), default=0) // len(noses)
        intake.tally.note(
            f"The rows have no time, so they are taken as independent readings at {len(self._sums)} places"
            + (f", with the strongest of up to {heights} heights at each" if heights > 1 else "")
        )

    def batches(self) -> Iterator[Batch]:
        """The mean wind, a tick for each place, and the end."""
        means = {name: total / self.used[name] for name, total in self._winds.items()}
        yield 0.0, [Wind(0.0, name, mean.real, mean.imag) for name, mean in means.items()]
        for number, (_, cell) in enumerate(sorted(self._sums.items()), 1):
            t = number / self._config.rate_hz
            x, y, _, count = np.sum(list(cell.values()), axis=0).tolist()
            by_nose = defaultdict(list)
            for (name, _), (_, _, total, readings) in cell.items():
                by_nose[name].append(total / readings)
            gases = [
                Gas(t, name, (min if self._config.sensors[name].falls_with_gas else max)(values))
                for name, values in by_nose.items()
            ]
            yield t, [Pose(t, x / count, y / count, 0.0), *gases]
        t = (len(self._sums) + 1) / self._config.rate_hz
        yield t, [Event(t, "stop", "replay", "the survey ends")]

    def _check_config(self, logs: Sequence[TableRecords]) -> None:
        config = self._config
        assert config.log
        if config.homing:
            raise InputError(f"{config.file}: log.time: is missing; homing cannot use a survey")
        if config.log.pose and (config.log.pose.start or any(config.log.pose.mount)):
            raise InputError(f"{config.file}: log.pose: without log.time, it takes no start and no mount")
        for name, wind in config.log.wind.items():
            if wind.frame != "world":
                raise InputError(
                    f"{config.file}: log.wind.{name}.frame: without log.time, it must be 'world'"
                )
        for log in logs:
            if POSE not in log.sources and log.sources.keys() & config.log.gas.keys():
                raise InputError(
                    log.lacks(POSE)
                    or f"{config.file}: log: without time, it needs the pose of each row of {log.path}"
                )

    def _take(self, log: TableRecords, row: list[Record]) -> None:
        place = next((record for record in row if record.sensor == POSE), None)
        for name, line, a, b, _, _ in (record for record in row if record is not place):
            if self._config.sensors[name].measures == "wind":
                self._winds[name] += complex(a, b)
            elif place is None:
                self._intake.tally.skip(log.path, f"line {line:.0f}: it has no position")
                continue
            else:
                _, _, x, y, z, _ = place
                near, path = self._near, self._path
                self._path = Box(min(path.xmin, x), min(path.ymin, y), max(path.xmax, x), max(path.ymax, y))
                if not (near.xmin <= x <= near.xmax and near.ymin <= y <= near.ymax):
                    self._intake.tally.skip(log.path, f"line {line:.0f}: it is far outside the arena")
                    continue
                cell = self._sums[round((x - near.xmin) / self._side), round((y - near.ymin) / self._side)]
                sums = cell.setdefault((name, round(z / self._side)), [0.0] * 4)
                sums[:] = sums[0] + x, sums[1] + y, sums[2] + a, sums[3] + 1
            self.used[name] += 1
