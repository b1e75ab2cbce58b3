"""Anemometers. Each gives the bearing that the wind comes from, clockwise from its north mark."""

import math

from upwind.controller.samples import Wind
from upwind.emulation.device import Device, Lines, nmea_sentence, xor_checksum

PER_METER_PER_SECOND = {"m/s": 1.0, "knots": 1.943844, "km/h": 3.6, "mph": 2.236936, "ft/min": 196.8504}


def _polar(wind: Wind) -> tuple[float, float]:
    """Degrees and m/s. Air that moves to the sensor's left comes from its east."""
    return math.degrees(math.atan2(wind.v, -wind.u)) % 360, math.hypot(wind.u, wind.v)


class NmeaVane(Device):
    """Speaks knots, and streams unless the config has a `request` for it."""

    banner = b"$WITXT,01,01,02,wind sensor ready\r\n"

    def boot(self, t: float) -> bytes:
        self._requests = Lines(b"\n")
        return self.banner

    def step(self, heard: bytes, t: float) -> bytes:
        probe, winds = self.probe, self.probe.fresh
        if probe.driver.request:
            asked = self._requests.feed(heard).count(probe.driver.request)
            winds = [probe.latest] * asked if probe.latest else []
        return b"".join(
            nmea_sentence(f"WIMWV,{bearing:05.1f},R,{speed * PER_METER_PER_SECOND['knots']:.2f},N,A")
            for bearing, speed in map(_polar, winds)
        )


class WindSonic(Device):
    """In its polar format, as it leaves the factory."""

    CALM = 0.05  # m/s; below it the direction is left empty
    banner = b"WINDSONIC (Gill Instruments Ltd)\r\n\r\nRS232 (CFG)\r\nCHECKSUM ROM:7D15 7D15 *PASS*\r\n"

    def step(self, heard: bytes, t: float) -> bytes:
        frames = ""
        for bearing, speed in map(_polar, self.probe.fresh):
            direction = f"{round(bearing) % 360:03d}" if speed >= self.CALM else ""
            body = f"Q,{direction},{speed:06.2f},M,00,"
            frames += f"\x02{body}\x03{xor_checksum(body)}\r\n"
        return frames.encode()


class TriSonica(Device):
    """Tagged, or untagged if the config lists `columns`."""

    TAGGED = ("S", "D", "U", "V", "W", "T")
    CONSTANT = {"T": 21.5, "H": 40.0, "P": 1013.0}
    banner = b"TriSonica Mini\r\nPress Ctrl-C for the command line\r\n"

    def step(self, heard: bytes, t: float) -> bytes:
        return "".join(map(self._line, self.probe.fresh)).encode()

    def _line(self, wind: Wind) -> str:
        setup = self.probe.driver
        bearing, speed = _polar(wind)
        speed *= PER_METER_PER_SECOND[setup.unit]
        north, east = speed * math.cos(math.radians(bearing)), speed * math.sin(math.radians(bearing))
        # These are the parts that come from the north and the east.
        u, v = {"std": (-east, -north), "ati": (north, -east), "otsm": (north, east)}[setup.axes or "std"]
        values = self.CONSTANT | {"S": speed, "S2": speed, "U": u, "V": v}
        texts = {tag: f"{values.get(tag, 0.0):05.2f}" for tag in setup.columns or self.TAGGED}
        if "D" in texts:
            texts["D"] = f"{round(bearing) % 360:03d}"
        fields = [f"{text:>6}" if setup.columns else f"{tag} {text:>6}" for tag, text in texts.items()]
        return " ".join(fields) + "\r\n"
