"""A table's rows as readings, in SI units and the product's frames."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from upwind.controller.errors import InputError
from upwind.hardware.drivers.anemometer import MAX_SPEED, METERS_PER_SECOND
from upwind.logs.outside.cells import Clock
from upwind.logs.outside.columns import GasSource, PoseSource, Source, TimeColumn, WindSource
from upwind.logs.outside.records import POSE, Intake, Record
from upwind.logs.outside.table import TableFile

METERS_PER = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
TIME_NAME = re.compile(
    r"(t|ts|ms|sec(ond)?s?|millis|micros|epoch|elapsed|utc)([\W_].*)?|.*(time|stamp|date).*", re.I
)
LARGEST = 1e12  # beyond this a value is garbage
MISFITS_ALLOWED = 5  # angles that cannot be radians
Row = Mapping[str, float]


class TableRecords:
    """`sources` are those of the config's that this table has the columns for."""

    def __init__(self, path: Path, intake: Intake) -> None:
        assert intake.config.log
        self.path, self._intake, self._log = path, intake, intake.config.log
        self._asked = {
            name: source
            for name, source in self._log.sources().items()
            if source.may_be_in(path) and source.columns()
        }
        wanted = [column for source in self._asked.values() for column in source.columns()]
        wanted += [time.column for source in self._asked.values() if (time := self._time(source))]
        self._file = TableFile(path, wanted, intake.tally, self._log.decimal)
        self.sources = {
            name: source for name, source in self._asked.items() if all(map(self._file.has, source.columns()))
        }
        self.is_survey = not any(map(self._time, self.sources.values()))
        self._clocks: dict[TimeColumn, Clock] = {}
        self._last_yaw = 0.0
        self._misfits: Counter[str] = Counter()

    def lacks(self, sensor: str | None = None) -> str | None:
        """Why it does not give that sensor, or by default any."""
        asked = [source for name, source in self._asked.items() if sensor in (name, None)]
        missing = [name for source in asked for name in source.columns() if not self._file.has(name)]
        return self._file.lacks(missing[0]) if missing else None

    @property
    def counts_time(self) -> bool:
        """Once read: whether its times are bare numbers, whose unit might be misstated."""
        return not all(clock.has_dates for clock in self._clocks.values())

    @property
    def states_unit(self) -> bool:
        return all("unit" in time.model_fields_set for time in self._clocks)

    def records(self) -> Iterator[Record]:
        """A survey's rows are timed by their line numbers."""
        self._check_times()
        file, sources = self._file, self.sources
        times = list(dict.fromkeys(time for source in sources.values() if (time := self._time(source))))
        self._clocks = {time: Clock(time, file.numbers) for time in times}
        names = list(dict.fromkeys(column for source in sources.values() for column in source.columns()))
        if self.is_survey and isinstance(pose := sources.get(POSE), PoseSource) and pose.z:
            names.append(pose.z)
        readers = [
            (
                times.index(time) if (time := self._time(source)) else None,
                source.offset_s,
                name,
                self._reader(name, source),
            )
            for name, source in sources.items()
        ]
        rows, found = 0, Counter[str]()
        for row in file.rows(list(self._clocks.items()), names):
            values, records = dict(zip(names, row[len(times) :], strict=True)), []
            try:
                for clock, offset_s, _, read in readers:
                    record = read(file.line if clock is None else row[clock] + offset_s, values)
                    if record and abs(record.a) + abs(record.b) + abs(record.d) > LARGEST:
                        raise ValueError("a value is out of range")
                    records += [record] if record else []
            except InputError:
                raise
            except ValueError as error:
                file.skip(str(error))
                continue
            if not records:
                file.skip("it holds no reading")
                continue
            rows += 1
            found.update(record.sensor for record in records)
            yield from records
        self._account(rows, found)

    def _time(self, source: Source) -> TimeColumn | None:
        return source.time or self._log.time

    def _check_times(self) -> None:
        config = self._intake.config.file
        untimed = [name for name, source in self.sources.items() if not self._time(source)]
        if untimed and not self.is_survey:
            raise InputError(f"{config}: log.time: is missing; '{untimed[0]}' has no time of its own")
        if self.is_survey and "time" not in self._log.model_fields_set:
            for name in filter(TIME_NAME.fullmatch, self._file.header.names):
                raise InputError(
                    f"{config}: log.time: is missing, and {self.path} has the column {name!r}. "
                    "Name it, or write 'time: null' to take the rows as independent readings"
                )

    def _account(self, rows: int, found: Counter[str]) -> None:
        tally = self._intake.tally
        for name, source in self.sources.items():
            columns = " and ".join(f"'{column}'" for column in source.columns()[:2])
            if not rows:
                raise InputError(
                    f"{self.path}: no row can be used for {columns}; {tally.examples[self.path][0]}"
                )
            if found[name] < rows:
                tally.note(
                    f"{self.path.name}: {rows - found[name]} of {rows} rows have no number for {columns}"
                )

    def _reader(self, name: str, source: Source) -> Callable[[float, Row], Record | None]:
        """Each gives None where a value is missing, and raises `ValueError` where one is impossible."""
        if isinstance(source, PoseSource):
            return partial(self._pose, source)
        if isinstance(source, WindSource):
            return partial(self._wind, name, source)
        assert isinstance(source, GasSource)
        column = source.columns()[0]
        return lambda t, row: None if math.isnan(row[column]) else Record(name, t, row[column])

    def _pose(self, source: PoseSource, t: float, row: Row) -> Record | None:
        scale = METERS_PER[source.unit]
        if source.x and source.y:
            x, y = scale * row[source.x], scale * row[source.y]
        else:
            latitude = _degrees(row, source.latitude, source.latitude_minutes, source, "S")
            longitude = _degrees(row, source.longitude, source.longitude_minutes, source, "W")
            if math.isnan(latitude + longitude) or latitude == longitude == 0:  # a receiver without a fix
                return None
            if abs(latitude) > 90 or not -180 <= longitude <= 360:
                raise ValueError(
                    f"latitude {latitude:g}, longitude {longitude:g} is no place; see log.pose.degrees"
                )
            x, y = self._intake.place(latitude, math.remainder(longitude, 360))
        third = scale * row.get(source.z or "", 0.0) if self.is_survey else self._yaw(source, row)
        if math.isnan(x + y) or (self.is_survey and math.isnan(third)):
            return None
        sigma = row.get(source.sigma or "", math.nan)
        return Record(POSE, t, x, y, third, sigma if sigma >= 0 else source.sigma_m or 0.0)

    def _yaw(self, source: PoseSource, row: Row) -> float:
        if source.yaw_deg or source.heading_deg:
            return math.radians(row[source.yaw_deg] if source.yaw_deg else 90 - row[source.heading_deg or ""])
        yaw = row.get(source.yaw or "", math.nan)
        # Radians may wind up without bound, but never by more than a turn at once.
        if abs(yaw) > 7 and abs(yaw - self._last_yaw) > 7:
            self._misfit(f"{source.yaw}", yaw, "use log.pose.yaw_deg or heading_deg")
        self._last_yaw = self._last_yaw if math.isnan(yaw) else yaw
        return yaw

    def _wind(self, name: str, source: WindSource, t: float, row: Row) -> Record | None:
        first, second = (row[column] for column in source.columns())
        scale = METERS_PER_SECOND[source.unit or "m/s"] * (-1 if source.direction == "from" else 1)
        if source.speed:
            speed, angle = first, second if first else 0.0  # a calm may have no direction
            if speed < 0 or abs(angle) > 720:
                raise ValueError(f"a wind of {speed:g} at an angle of {angle:g} is out of range")
            if source.angle_unit == "compass_deg":
                angle = math.radians((90 if source.frame == "world" else 0) - angle)
            elif source.angle_unit == "ccw_deg":
                angle = math.radians(angle)
            elif abs(angle) > 2 * math.tau:
                self._misfit(f"{source.angle}", angle, f"see log.wind.{name}.angle_unit")
            first, second = speed * math.cos(angle), speed * math.sin(angle)
        if (speed := abs(scale) * math.hypot(first, second)) > MAX_SPEED:
            raise ValueError(f"a wind of {speed:g} m/s is out of range")
        return (
            None if math.isnan(first + second) else self._intake.wind(name, t, scale * first, scale * second)
        )

    def _misfit(self, column: str, angle: float, fix: str) -> None:
        self._misfits[column] += 1
        problem = f"{angle:g} in '{column}' is not an angle in radians"
        if self._misfits[column] > MISFITS_ALLOWED:
            raise InputError(f"{self.path}, line {self._file.line}: {problem}; {fix}")
        raise ValueError(problem)


def _degrees(row: Row, column: str | None, minutes: str | None, source: PoseSource, negative: str) -> float:
    value = row[column or ""]
    size, part = abs(value), row.get(minutes or "", 0.0)
    if source.degrees == "ddmm":
        size, part = divmod(size, 100)
    if source.hemisphere:
        sign = -1.0 if negative in source.hemisphere else 1.0
    else:
        sign = math.copysign(1.0, value) if part >= 0 else -1.0
    return sign * (size + abs(part) / 60)
