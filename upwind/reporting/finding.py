"""What a mission concluded, and where on Earth that is."""

import math

from pydantic import BaseModel, ConfigDict

from upwind.controller.loop import Timing
from upwind.controller.samples import Estimate, Status, WayHome
from upwind.hardware.pose.geodesy import EQUATORIAL_RADIUS, east_north
from upwind.missions.result import Position

SMELT = "gas smelt but not located"


class Finding(BaseModel):
    """The fields of a log's `/result` that a report uses."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    status: Status
    reason: str | None = None
    time_s: float
    path_m: float
    covered: float = 0.0
    estimate: Estimate | None = None
    way_home: WayHome | None = None
    timing: Timing | None = None
    source: Position | None = None  # the truth, in simulation
    error_m: float | None = None
    rows_skipped: int = 0
    notes: tuple[str, ...] = ()


def latitude_longitude(x: float, y: float, origin: tuple[float, float]) -> tuple[float, float]:
    """The inverse of `east_north`, in degrees."""
    latitude, longitude = origin
    for _ in range(5):  # a step on a sphere leaves under a hundredth of the error
        east, north = east_north(latitude, longitude, origin)
        latitude += math.degrees((y - north) / EQUATORIAL_RADIUS)
        longitude += math.degrees((x - east) / EQUATORIAL_RADIUS / math.cos(math.radians(latitude)))
    return latitude, math.remainder(longitude, 360)
