"""Records kept on disk, so that a log of any length can be put in order in the same memory."""

import math
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from upwind.controller.errors import InputError
from upwind.logs.outside.records import POSE, Box, Record

# A clock has restarted when it goes back this far, between two stretches of so many stamps in order.
RESTART_S = 3.0
STRETCH = 10
MAX_LAYERS = 100
OVERLAP_S = 1.0  # files that follow one another may share this much


class Span(NamedTuple):
    first: float
    last: float

    def overlap(self, other: "Span") -> "Span":
        return Span(max(self.first, other.first), min(self.last, other.last))

    @property
    def length(self) -> float:
        return self.last - self.first


class Part(NamedTuple):
    """A file, or what it holds between two restarts of its clock."""

    path: Path
    rows: tuple[int, int]
    spans: dict[str, Span]  # by sensor


class Store:
    """Parts that tell of the same moments are in one layer. One that contradicts it begins another."""

    def __init__(self, noses: Iterable[str]) -> None:
        self.layers: list[list[Part]] = []
        self._noses = set(noses)
        self._rows = 0
        self._database = sqlite3.connect("")  # a temporary file, deleted when it is closed
        self._database.execute("CREATE TABLE record (sensor, t, a, b, c, d, layer DEFAULT 0)")

    def close(self) -> None:
        self._database.close()

    def add(self, path: Path, records: Iterable[Record]) -> None:
        starts = [self._rows + 1]
        self._database.executemany(
            "INSERT INTO record VALUES (?, ?, ?, ?, ?, ?, 0)", self._watched(records, starts)
        )
        if len(starts) > MAX_LAYERS:
            raise InputError(
                f"{path}: its clock goes back over {MAX_LAYERS} times; is log.time the right column?"
            )
        for first, following in zip(starts, [*starts[1:], self._rows + 1], strict=True):
            rows = first, following - 1
            spans = self.query(
                "SELECT sensor, min(t), max(t) FROM record WHERE rowid BETWEEN ? AND ? GROUP BY 1", *rows
            )
            self._lay(Part(path, rows, {sensor: Span(*span) for sensor, *span in spans}))

    def index(self) -> None:
        """Call it once everything has been added."""
        self._database.execute("CREATE INDEX in_order ON record (layer, sensor, t)")

    def extent(self, box: Box) -> tuple[float, Box]:
        """The share of the positions that lie in a box, and the box that holds them all."""
        within = "avg(a >= ? AND b >= ? AND a <= ? AND b <= ?)"
        share, *path = next(
            self.query(
                f"SELECT {within}, min(a), min(b), max(a), max(b) FROM record WHERE sensor = ?", *box, POSE
            )
        )
        return share, Box(*path)

    def query(self, sql: str, *values: float | str) -> Iterator[Any]:
        return self._database.execute(sql, values)

    def _watched(self, records: Iterable[Record], starts: list[int]) -> Iterator[Record]:
        """Notes the row of each restart. A few late rows, or rows in no order at all, are none."""
        in_order: deque[float] = deque([-math.inf], maxlen=STRETCH)
        suspect, left_at = 0, 0.0
        for record in records:
            self._rows += 1
            t = record.t
            if t < in_order[-1] - RESTART_S:
                is_sudden = len(in_order) == STRETCH and t < in_order[STRETCH // 2]
                suspect, left_at = self._rows * is_sudden, in_order[-1]
                in_order.clear()
            elif suspect and t >= left_at and t > in_order[-1] + RESTART_S:
                suspect = 0
            elif suspect and len(in_order) == STRETCH:
                starts.append(suspect)
                suspect = 0
            if not in_order or t != in_order[-1]:
                in_order.append(t)
            yield record

    def _lay(self, part: Part) -> None:
        for number, layer in enumerate([*self.layers, []]):
            if number == MAX_LAYERS:
                raise InputError(
                    f"{part.path}: it makes over {MAX_LAYERS} runs on the same times, which is the limit"
                )
            clashes = {
                sensor for other in layer for sensor in part.spans if self._differ(part, other, sensor)
            }
            # Files of one run may each carry the pose, but a nose is in one place at a time.
            if not clashes or not (clashes & self._noses or clashes == part.spans.keys()):
                if not layer:
                    self.layers.append(layer)
                layer.append(part)
                if number:
                    self.query("UPDATE record SET layer = ? WHERE rowid BETWEEN ? AND ?", number, *part.rows)
                return

    def _differ(self, part: Part, other: Part, sensor: str) -> bool:
        """Whether both hold the sensor at one time. Downloads that overlap hold the very same readings."""
        if (
            sensor not in other.spans
            or (both := part.spans[sensor].overlap(other.spans[sensor])).length <= OVERLAP_S
        ):
            return False
        readings = (
            "SELECT t, a, b FROM record WHERE rowid BETWEEN ? AND ? AND sensor = ? AND t BETWEEN ? AND ?"
        )
        values = *part.rows, sensor, *both, *other.rows, sensor, *both
        return any(self.query(f"{readings} EXCEPT {readings} LIMIT 1", *values))
