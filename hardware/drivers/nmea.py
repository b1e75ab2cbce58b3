"""NMEA 0183: relative wind (MWV) and satellite fixes (GGA, RMC, GLL)."""

import re
from typing import Any

import pynmea2

from upwind.controller.schema import Positive
from upwind.hardware.driver import Baud, PollRate, PortSettings, Rejected
from upwind.hardware.drivers.anemometer import speed_unit, wind_from
from upwind.hardware.framing import LineDriver, number
from upwind.hardware.readings import GeoFix, Reading

UNITS = {"M": "m/s", "N": "knots", "K": "km/h", "S": "mph"}
# Typical error of each axis in metres at HDOP 1, by GGA quality. Estimated and simulated fixes are left out.
SIGMA_BY_QUALITY = {"1": 2.0, "2": 1.0, "3": 2.0, "4": 0.03, "5": 0.5, "9": 1.0}
_LAST_SENTENCE = re.compile(r"[$!]([A-Z0-9]{2,}),[^$]*$")


def _parse(line: str, kinds: tuple[str, ...], needs_checksum: bool) -> Any:
    """The line's sentence, or None if it is of another kind."""
    found = _LAST_SENTENCE.search(line)
    if not found:
        raise Rejected(f"not an NMEA sentence: {line[:40]!r}")
    if found[1].startswith("P") or found[1][2:] not in kinds:
        return None
    try:
        return pynmea2.parse(found[0], check=needs_checksum)
    except pynmea2.ParseError as error:
        raise Rejected("bad checksum") from error


class NmeaWind(LineDriver):
    measures = "wind"
    trusts_first_line = True

    class Settings(PortSettings):
        baud: Baud = 4800
        request: str | None = None
        """The sentence for an instrument that must be asked, such as `$ULPI*00`."""
        poll_hz: PollRate = 4.0
        """How often that is sent."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.poll_period_s = 1 / settings.poll_hz
        self._has_checksums = False  # some instruments send none

    def polling(self, t: float) -> bytes:
        return f"{self.settings.request}\r\n".encode() if self.settings.request else b""

    def decode(self, line: str, t: float) -> list[Reading] | None:
        sentence = _parse(line, ("MWV",), self._has_checksums)
        if sentence is None:
            return None
        self._has_checksums |= line[-3] == "*"
        if len(sentence.data) != 5 or sentence.status != "A":
            raise Rejected("the instrument does not mark its reading valid")
        angle, reference, speed, unit, _ = sentence.data
        if reference != "R":  # what T means differs between makers
            return None
        bearing = number(angle, "the direction") if angle else None
        return [wind_from(t, self.name, bearing, number(speed, "the speed") * speed_unit(unit, UNITS))]


class NmeaGps(LineDriver):
    measures = "pose"
    needs_origin = True
    trusts_first_line = True

    class Settings(PortSettings):
        baud: Baud = 9600
        sigma: Positive | None = None
        """In metres; by default [from the fix's quality and HDOP](devices.md#unconfirmed)."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._has_gga = False
        self._fix_time: object = None

    def decode(self, line: str, t: float) -> list[Reading] | None:
        sentence = _parse(line, ("GGA",) if self._has_gga else ("GGA", "RMC", "GLL"), needs_checksum=True)
        if sentence is None:
            return None
        sigma = self._sigma(sentence)
        latitude, longitude = _coordinates(sentence)
        if sentence.timestamp is not None and sentence.timestamp == self._fix_time:
            return []  # the same fix again, in another sentence
        self._fix_time = sentence.timestamp
        return [GeoFix(t, self.name, latitude, longitude, self.settings.sigma or sigma)]

    def _sigma(self, sentence: Any) -> float:
        if sentence.sentence_type == "GGA":
            self._has_gga = True  # only GGA says how good a fix is
            if sigma := SIGMA_BY_QUALITY.get(str(sentence.gps_qual)):
                return sigma * max(1.0, number(sentence.horizontal_dil or "1", "HDOP"))
        else:
            mode = sentence.data[11:12] if sentence.sentence_type == "RMC" else sentence.data[6:7]
            if sentence.status == "A" and not {"N", "E", "M", "S"}.intersection(mode):
                return SIGMA_BY_QUALITY["1"]
        raise Rejected("the receiver has no fix")


def _coordinates(sentence: Any) -> tuple[float, float]:
    # pynmea2 would turn an empty field into zero.
    fields = f"{sentence.lat},{sentence.lat_dir},{sentence.lon},{sentence.lon_dir}"
    if not re.fullmatch(r"[0-8]\d[0-5]\d\.\d+,[NS],(0\d|1[0-7])\d[0-5]\d\.\d+,[EW]", fields):
        raise Rejected("the position is missing or out of range")
    return sentence.latitude, sentence.longitude
