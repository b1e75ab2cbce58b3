"""What a sensor sent over its serial port, decoded by the driver that reads it live."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from upwind.controller.errors import InputError
from upwind.controller.samples import Gas, Wind
from upwind.files.opening import require_on_disk
from upwind.hardware.catalog import DRIVERS
from upwind.hardware.readings import Fix, GeoFix
from upwind.logs.outside.cells import Ambiguous, Clock, Numbers
from upwind.logs.outside.columns import Capture, TimeColumn
from upwind.logs.outside.records import Intake, Record
from upwind.logs.outside.table import MAX_BYTES, text_lines

# A date and time, a time of day, or seconds since 1970, as terminals and `ts` put before each line.
_STAMP = re.compile(
    r"\[?((?:\d+[-/.]\d+[-/.]\d+[ T_])?\d{1,2}:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?|\d{10}(?:\.\d+)?)"
    r"(?:\]:? ?| -> |[:,;] ?|\s)"
)
_NMEA_TIME = re.compile(r"\$\w\w(?:ZDA|RMC|GGA|GLL(?:,[^,]*){4}),(\d\d)(\d\d)(\d\d(?:\.\d+)?),")


class CaptureRecords:
    def __init__(self, path: Path, intake: Intake, sources: dict[str, Capture]) -> None:
        self.path, self._intake, self.sources = path, intake, sources

    def lacks(self, sensor: str | None = None) -> str | None:
        return None

    def records(self) -> Iterator[Record]:
        for name, capture in self.sources.items():
            yield from self._decode(name, capture)

    def _decode(self, name: str, capture: Capture) -> Iterator[Record]:
        sensor, intake = self._intake.config.sensors[name], self._intake
        assert sensor.driver
        registry = DRIVERS[sensor.measures]
        with intake.config.blamed():
            driver = registry.load(sensor.driver.name)(name, registry.settings(sensor.driver))
        driver.opening(0.0)
        numbered, used, rejected = count(), 0, 0
        for place, t, data in self._bytes() if capture.rate_hz else self._stamped_lines(name, capture):
            for reading in driver.feed(data, 0.0):
                if t is not None and isinstance(reading, Gas | Wind | Fix | GeoFix):
                    used += 1
                    # A rejected frame was due too, so it keeps the others on time.
                    due = (next(numbered) + driver.rejected) / capture.rate_hz if capture.rate_hz else t
                    yield intake.record(reading._replace(t=due + capture.offset_s))
            if driver.rejected > rejected:
                intake.tally.skip(self.path, f"{place}: {driver.problem}", driver.rejected - rejected)
                rejected = driver.rejected
        if not used:
            raise InputError(
                f"{self.path}: the driver '{sensor.driver.name}' finds no reading of '{name}' in it"
                + (f": {driver.problem}" if driver.problem else "")
            )

    def _bytes(self) -> Iterator[tuple[str, float | None, bytes]]:
        require_on_disk(self.path, MAX_BYTES, f"{MAX_BYTES / 1e9:g} GB, the limit for a capture")
        with self.path.open("rb") as file:
            for data in iter(partial(file.readline, 9), b""):  # too short for two frames
                yield f"byte {file.tell()}", 0.0, data

    def _stamped_lines(self, name: str, capture: Capture) -> Iterator[tuple[str, float | None, bytes]]:
        """A line without a time has that of the one before."""
        clock, t = Clock(TimeColumn(column="time"), Numbers(".")), None
        for number, line in enumerate(text_lines(self.path), 1):
            try:
                if stamp := _STAMP.match(line):
                    line = line[stamp.end() :]
                if capture.time == "stamps" and stamp:
                    t = clock(stamp[1])
                elif capture.time == "nmea" and (sentence := _NMEA_TIME.search(line)):
                    t = clock(":".join(sentence.groups()))
            except Ambiguous:
                raise InputError(
                    f"{self.path}, line {number}: its date may begin with the day or the month"
                ) from None
            except ValueError as error:
                self._intake.tally.skip(self.path, f"line {number}: {error}")
                continue
            yield f"line {number}", t, line.encode()
        if t is None:
            raise InputError(
                f"{self.path}: its lines carry no time of the kind '{capture.time}'; "
                f"under log.captures.{name}, give time (stamps or nmea) or else rate_hz"
            )
