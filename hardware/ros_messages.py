"""ROS messages as readings, for live topics and bags alike.

A message is any object with the fields of its type, as `rclpy` and `rosbags` give them. Check the type with
`check_type` first. The decoders raise `Rejected` for a message that holds no valid reading.
"""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from upwind.controller.samples import Gas, Wind
from upwind.controller.schema import Settings
from upwind.hardware.driver import Rejected
from upwind.hardware.drivers.anemometer import wind_along
from upwind.hardware.readings import Fix, GeoFix

_NUMBERS = ["Float32", "Float64", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))]
TYPES = {
    "gas": (
        "olfaction_msgs/msg/GasSensor",
        "olfaction_msgs/msg/GasSensorArray",
        *(f"std_msgs/msg/{name}{shape}" for shape in ("", "MultiArray") for name in _NUMBERS),
    ),
    "wind": (
        "olfaction_msgs/msg/Anemometer",
        "geometry_msgs/msg/Vector3",
        "geometry_msgs/msg/Vector3Stamped",
    ),
    "pose": (
        "nav_msgs/msg/Odometry",
        "geometry_msgs/msg/PoseStamped",
        "geometry_msgs/msg/PoseWithCovarianceStamped",
        "sensor_msgs/msg/NavSatFix",
    ),
}
_ROS1_NAMES = {"gas_sensor": "GasSensor", "gas_sensor_array": "GasSensorArray", "anemometer": "Anemometer"}

UNITS_OHM = 5  # of olfaction_msgs/GasSensor
UNITS_NOT_VALID = 255
POSE_SIGMA = 0.05  # m, where a message states none
SATELLITE_SIGMA = 2.0  # m, likewise
MAX_VALUE = 1e12

Index = Annotated[int, Field(ge=0, strict=True)]


class WindConvention(Settings):
    """What a wind message means. Its type does not say and its producers disagree, so nothing is assumed."""

    direction: Literal["from", "toward"]
    """Angles are radians, counter-clockwise from the frame's +x."""
    frame: Literal["sensor", "world"]
    """As felt on the moving robot, turned by `mount`; or the true wind in the arena's frame."""
    speed_squared: bool = False
    """True if the speed lacks its square root, as from GADEN for ROS 2."""


def type_name(written: str) -> str:
    """`package/msg/Type`, also from `package/Type` and from the names that ROS 1 has for olfaction_msgs."""
    package, name = written.partition("/")[0], written.rpartition("/")[2]
    return f"{package}/msg/{_ROS1_NAMES.get(name, name)}"


def check_type(written: str, quantity: str) -> None:
    """Raises `Rejected` unless messages of this type can give the quantity: gas, wind or pose."""
    if type_name(written) not in TYPES[quantity]:
        known = [name.replace("/msg/", "/") for name in TYPES[quantity] if not name.startswith("std_msgs")]
        numbers = ", or a std_msgs number or array of numbers" if quantity == "gas" else ""
        raise Rejected(f"{written} holds no {quantity}; use {', '.join(known)}{numbers}")


def stamp(message: Any) -> float | None:
    """The header's time in seconds, or None where there is no header or its time was left at zero."""
    if not hasattr(message, "header"):
        return None
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9) or None


def gas(message: Any, t: float, sensor: str, index: int | None = None) -> Gas:
    """`index` chooses from an array, and may be left out if that has one element."""
    element = _element(message, index)
    if getattr(element, "raw_units", None) == UNITS_NOT_VALID:
        raise Rejected("the sensor marks its reading as not valid")
    return Gas(t, sensor, _finite(getattr(element, "raw", element), "the reading"))


def in_ohms(message: Any, index: int | None = None) -> bool:
    """Whether a gas message says that it is a resistance, which for most gases falls as they rise."""
    return bool(getattr(_element(message, index), "raw_units", None) == UNITS_OHM)


def wind(message: Any, t: float, sensor: str, convention: WindConvention) -> Wind:
    """The vector that the air moves along, in `convention.frame`: the caller turns a world wind round."""
    if hasattr(message, "wind_speed"):
        speed = _finite(message.wind_speed, "the speed")
        if speed < 0:
            raise Rejected("the speed is negative")
        angle = _finite(message.wind_direction, "the direction") if speed else 0.0
        if abs(angle) > 2 * math.tau:
            raise Rejected(f"a direction of {angle:g} is out of range; it must be in radians")
    else:
        vector = getattr(message, "vector", message)
        u, v = _finite(vector.x, "x"), _finite(vector.y, "y")
        speed, angle = math.hypot(u, v), math.atan2(v, u)
    if convention.speed_squared:
        speed = math.sqrt(speed)
    if convention.direction == "from":
        speed = -speed
    return wind_along(t, sensor, speed * math.cos(angle), speed * math.sin(angle))


def position(message: Any, t: float, sensor: str, sigma: float | None = None) -> Fix | GeoFix:
    """A pose in the message's own frame, or a satellite fix. `sigma` overrides the message's covariance."""
    if hasattr(message, "latitude"):
        return _satellite_fix(message, t, sensor, sigma)
    pose, stated = message.pose, None
    if hasattr(pose, "covariance"):
        pose, stated = pose.pose, _sigma(pose.covariance[0], pose.covariance[7])
    x, y = _finite(pose.position.x, "x"), _finite(pose.position.y, "y")
    return Fix(t, sensor, x, y, _yaw(pose.orientation), sigma or stated or POSE_SIGMA)


def _satellite_fix(message: Any, t: float, sensor: str, sigma: float | None) -> GeoFix:
    if message.status.status < 0:
        raise Rejected("the receiver has no fix")
    latitude, longitude = float(message.latitude), float(message.longitude)
    covariance = message.position_covariance
    stated = _sigma(covariance[0], covariance[4]) if message.position_covariance_type else None
    fix = GeoFix(t, sensor, latitude, longitude, sigma or stated or SATELLITE_SIGMA)
    if not fix.is_on_earth or latitude == longitude == 0:
        raise Rejected("the position is missing or out of range")
    return fix


def _element(message: Any, index: int | None) -> Any:
    """One GasSensor, or one number."""
    held = message.sensors if hasattr(message, "sensors") else getattr(message, "data", message)
    elements = held if hasattr(held, "__len__") else [held]
    if index is None and len(elements) > 1:
        raise Rejected(f"the message holds {len(elements)} readings; choose one with 'index', counted from 0")
    if (index or 0) >= len(elements):
        raise Rejected(f"the message holds {len(elements)} readings, so none has index {index or 0}")
    return elements[index or 0]


def _finite(value: float, what: str) -> float:
    if not abs(value := float(value)) <= MAX_VALUE:
        raise Rejected(f"{what} is {value:g}")
    return value


def _sigma(variance_x: float, variance_y: float) -> float | None:
    """Zero and -1 both stand for an unknown covariance."""
    variance = float(max(variance_x, variance_y))
    return math.sqrt(variance) if 0 < variance < math.inf else None


def _yaw(quaternion: Any) -> float | None:
    """The heading of the body's x axis. A source without one leaves the quaternion at zero."""
    x, y, z, w = (_finite(getattr(quaternion, axis), "the orientation") for axis in "xyzw")
    if not (x or y or z or w):
        return None
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
