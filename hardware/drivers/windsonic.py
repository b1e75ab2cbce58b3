"""Gill WindSonic, in its polar and UV formats."""

import re

import pynmea2

from upwind.hardware.driver import Baud, PortSettings, Rejected
from upwind.hardware.drivers.anemometer import speed_unit, wind_along, wind_from
from upwind.hardware.framing import LineDriver, number
from upwind.hardware.readings import Reading

UNITS = {"M": "m/s", "N": "knots", "P": "mph", "K": "km/h", "F": "ft/min"}
CALM = 0.05  # m/s; below it the direction is empty, or frozen at its last value
_FRAME = re.compile(r"\x02([A-Z],(?:[^,\x02]*,){4})\x03([0-9A-Fa-f]{2})$")


class WindSonic(LineDriver):
    measures = "wind"
    trusts_first_line = True

    class Settings(PortSettings):
        baud: Baud = 9600

    def decode(self, line: str, t: float) -> list[Reading]:
        frame = _FRAME.search(line)
        if not frame:
            raise Rejected(f"not a WindSonic frame: {line[:40]!r}")
        if pynmea2.NMEASentence.checksum(frame[1]) != int(frame[2], 16):
            raise Rejected("bad checksum")
        _node, first, second, unit, status, _ = frame[1].split(",")
        if status != "00":
            raise Rejected(f"the instrument reports status {status}")
        scale = speed_unit(unit, UNITS)
        if first.startswith(("+", "-")):
            return [wind_along(t, self.name, number(first, "U") * scale, number(second, "V") * scale)]
        speed = number(second, "the speed") * scale
        bearing = number(first, "the direction") if first and speed >= CALM else None
        return [wind_from(t, self.name, bearing, speed)]
