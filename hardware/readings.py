"""What drivers decode besides the controller's own samples. These become one `Pose` stream."""

from typing import NamedTuple

from upwind.controller.samples import Event, Gas, Wind


class Fix(NamedTuple):
    """Where a pose sensor is in the world, in metres. `sigma` is the standard deviation of x and of y."""

    t: float
    sensor: str
    x: float
    y: float
    yaw: float | None
    sigma: float


class GeoFix(NamedTuple):
    """Where an antenna is on the WGS 84 ellipsoid. `sigma` is in metres."""

    t: float
    sensor: str
    latitude_deg: float
    longitude_deg: float
    sigma: float


class Encoders(NamedTuple):
    """A base's cumulative wheel counts. They may wrap, and restart from zero."""

    t: float
    left: int
    right: int


Reading = Gas | Wind | Event | Fix | GeoFix | Encoders
