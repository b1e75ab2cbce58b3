"""What drivers decode besides the controller's own samples. Most become one `Pose` stream."""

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
    """Where an antenna is on the WGS 84 ellipsoid. `sigma` is in metres, and `yaw` counts from east."""

    t: float
    sensor: str
    latitude_deg: float
    longitude_deg: float
    sigma: float
    yaw: float | None = None

    @property
    def is_on_earth(self) -> bool:
        return abs(self.latitude_deg) <= 90 and abs(self.longitude_deg) <= 180


class Encoders(NamedTuple):
    """A base's cumulative wheel counts. They may wrap, and restart from zero."""

    t: float
    left: int
    right: int


class Reckoning(NamedTuple):
    """Where a base's own odometry puts it, in a frame of the base's choosing."""

    t: float
    x: float
    y: float
    yaw: float


class Heartbeat(NamedTuple):
    """A base without odometry has answered."""

    t: float


class WorldWind(NamedTuple):
    """The true wind in the world frame, free of the robot's own motion."""

    t: float
    sensor: str
    u: float
    v: float


Reading = Gas | Wind | WorldWind | Event | Fix | GeoFix | Encoders | Reckoning | Heartbeat
