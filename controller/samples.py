"""What goes into the controller and what comes out.

Times are seconds on the clock that the controller is stepped with. The world frame is x east, y north;
the body frame is x forward, y left; angles are counter-clockwise radians (ROS REP 103).
"""

import math
from typing import Literal, NamedTuple


class Gas(NamedTuple):
    """A gas reading in the sensor's own units."""

    t: float
    sensor: str
    value: float


class Wind(NamedTuple):
    """The vector that the air moves along, in m/s, in the frame of a sensor on the moving robot."""

    t: float
    sensor: str
    u: float
    v: float


class Pose(NamedTuple):
    """The robot in the world. `sigma` is the standard deviation of x and of y, in metres."""

    t: float
    x: float
    y: float
    yaw: float
    sensor: str = "pose"
    sigma: float = 0.0


EventName = Literal["bump", "fault", "fault_cleared", "pause", "resume", "stop", "note"]


class Event(NamedTuple):
    """Something that happened to the robot.

    bump            the bumper closed
    fault           `source` (a port, a base) cannot be used; the robot holds until `fault_cleared`
    pause, resume   the operator's keys
    stop            the operator ends the mission
    note            for the log only, such as a device that rebooted
    """

    t: float
    name: EventName
    source: str = ""
    detail: str = ""


Sample = Gas | Wind | Pose | Event


class Command(NamedTuple):
    """Forward speed in m/s and turn rate in rad/s."""

    v: float
    w: float


STOP = Command(0.0, 0.0)


class Estimate(NamedTuple):
    """Where the source is, and the radius in metres that holds it with 95 % probability."""

    x: float
    y: float
    radius95: float


class WayHome(NamedTuple):
    """Home in the pose's frame, the radius that holds it with 95 % probability, and the way there."""

    x: float
    y: float
    radius95: float
    dx: float  # from the robot
    dy: float
    drift95: float = 0.0  # the radius that drift and the error of the learnt levels would give alone

    @property
    def distance(self) -> float:
        return math.hypot(self.dx, self.dy)


Goal = Literal["source", "home"]
Status = Literal["warming_up", "searching", "confirming", "holding", "found", "not_found"]
