"""TriSonica Mini (LI-550): tagged, untagged and mixed lines."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from upwind.controller.samples import Wind
from upwind.hardware.driver import Baud, Framing, PortSettings, Rejected
from upwind.hardware.drivers.anemometer import METERS_PER_SECOND, wind_along, wind_from
from upwind.hardware.framing import LineDriver
from upwind.hardware.readings import Reading

ERROR_VALUE = -99.0  # the decimals vary
WIND_TAGS = ("S", "S2", "D", "DV", "U", "V", "W")
ROUNDING = 0.2  # m/s that fields printed to one decimal may disagree by
_FIELD = re.compile(
    r" *(?:([A-Z][A-Za-z0-9]*)(?:: *| +|(?=-)))?([+-]?[0-9]{1,9}(?:\.[0-9]+)?)(?: *[,;\t]| |$)"
)


def parse_fields(line: str, columns: Sequence[str]) -> dict[str, float]:
    """Each field by its tag. An untagged field takes the tag of its column."""
    found = list(_FIELD.finditer(line))
    if sum(len(field[0]) for field in found) != len(line):
        raise Rejected(f"not a TriSonica line: {line[:40]!r}")
    if len(found) != len(columns) and not all(field[1] for field in found):
        raise Rejected(f"the line has {len(found)} fields, not all tagged; list their tags in 'columns'")
    fields = {field[1] or columns[place]: float(field[2]) for place, field in enumerate(found)}
    if len(fields) != len(found):
        raise Rejected("two lines ran together")
    return fields


def _vectors(u: float, v: float) -> dict[str, tuple[float, float]]:
    """The air's motion toward the north mark and to its left, under each setting of `orientuv`."""
    return {"std": (v, -u), "ati": (-u, -v), "otsm": (-u, v)}


def _horizontal_speed(fields: dict[str, float]) -> float:
    match fields:
        case {"S2": speed}:
            return speed
        case {"U": u, "V": v}:
            return math.hypot(u, v)
        case {"S": speed, "W": upward}:
            return math.sqrt(max(0.0, speed**2 - upward**2))
        case {"S": speed, "DV": elevation_deg}:
            return speed * math.cos(math.radians(elevation_deg))
    raise Rejected("no horizontal speed; turn on the S2 field, or U and V")


class TriSonica(LineDriver):
    measures = "wind"

    class Settings(PortSettings):
        baud: Baud = 115200
        columns: list[str] = []
        """Every field's tag in order, as in `[S, D, U, V, W, T]`. Needed if any is untagged."""
        axes: Literal["std", "ati", "otsm"] | None = None
        """The instrument's `orientuv`. Needed if it does not send `D`."""
        unit: Literal["m/s", "knots", "km/h", "mph", "ft/min"] = "m/s"
        """Of its speeds."""

        def framing(self) -> Framing:
            return "bare" if self.columns else "tagged"

    def decode(self, line: str, t: float) -> list[Reading]:
        fields = parse_fields(line, self.settings.columns)
        if any(fields.get(tag, 0.0) <= ERROR_VALUE for tag in WIND_TAGS):
            raise Rejected("the instrument reports an error; is a sound path blocked?")
        for tag in fields.keys() & {"S", "S2", "U", "V", "W"}:
            fields[tag] *= METERS_PER_SECOND[self.settings.unit]
        if "D" in fields:
            wind = wind_from(t, self.name, fields["D"], _horizontal_speed(fields))
        elif self.settings.axes and fields.keys() >= {"U", "V"}:
            wind = wind_along(t, self.name, *_vectors(fields["U"], fields["V"])[self.settings.axes])
        else:
            raise Rejected("no direction; turn on the D field, or send U and V and set 'axes'")
        _cross_check(fields, wind)
        return [wind]


def _cross_check(fields: dict[str, float], wind: Wind) -> None:
    """There is no checksum, but the fields repeat one another."""
    allowed = ROUNDING + 0.05 * math.hypot(wind.u, wind.v)
    if fields.keys() >= {"U", "V"}:
        vectors = _vectors(fields["U"], fields["V"]).values()
        if min(math.dist(vector, (wind.u, wind.v)) for vector in vectors) > allowed:
            raise Rejected("D disagrees with U and V")
    if fields.keys() >= {"S", "W"} and abs(fields["S"] - math.hypot(wind.u, wind.v, fields["W"])) > allowed:
        raise Rejected("S disagrees with U, V and W")
