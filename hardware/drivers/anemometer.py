"""What all anemometers share: units, and the turn from a bearing to a vector."""

import math

from upwind.controller.samples import Wind
from upwind.hardware.driver import Rejected

METERS_PER_SECOND = {"m/s": 1.0, "knots": 1852 / 3600, "km/h": 1 / 3.6, "mph": 0.44704, "ft/min": 0.00508}
MAX_SPEED = 100.0  # m/s; above every instrument's range, and below the nines that fill a failed field
MAX_CALM = 0.5  # m/s; an instrument may give no direction below its own threshold


def speed_unit(letter: str, units: dict[str, str]) -> float:
    """Metres per second in the unit that a protocol's letter stands for."""
    if letter not in units:
        raise Rejected(f"unknown speed unit {letter[:8]!r}")
    return METERS_PER_SECOND[units[letter]]


def wind_along(t: float, sensor: str, u: float, v: float) -> Wind:
    if math.hypot(u, v) > MAX_SPEED:
        raise Rejected(f"a speed of {math.hypot(u, v):g} m/s is out of range")
    return Wind(t, sensor, u, v)


def wind_from(t: float, sensor: str, bearing_deg: float | None, speed: float) -> Wind:
    """Wind that comes from a bearing, clockwise from the north mark, which is the sensor's +x."""
    if speed < 0:
        raise Rejected("the speed is negative")
    if bearing_deg is None:
        if speed > MAX_CALM:
            raise Rejected("a speed without a direction")
        return Wind(t, sensor, 0.0, 0.0)
    if not 0 <= bearing_deg <= 360:
        raise Rejected(f"a direction of {bearing_deg:g} degrees is out of range")
    bearing = math.radians(bearing_deg)
    return wind_along(t, sensor, -speed * math.cos(bearing), speed * math.sin(bearing))
