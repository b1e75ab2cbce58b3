import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from upwind.hardware import ros_messages as ros
from upwind.hardware.driver import Rejected
from upwind.hardware.readings import Fix, GeoFix


def pose(x=1.0, y=2.0, quaternion=(0, 0, 0, 1)):
    orientation = Message(**dict(zip("xyzw", quaternion, strict=True)))
    return Message(position=Message(x=x, y=y, z=0.0), orientation=orientation)


def satellite(status=0, latitude=48.0, kind=2):
    covariance = np.diag([4.0, 9.0, 100.0]).ravel()
    return Message(
        status=Message(status=status),
        latitude=latitude,
        longitude=11.0,
        position_covariance=covariance,
        position_covariance_type=kind,
    )


def test_type_names_of_both_generations():
    assert ros.type_name("olfaction_msgs/msg/gas_sensor") == "olfaction_msgs/msg/GasSensor"
    assert ros.type_name("nav_msgs/Odometry") == "nav_msgs/msg/Odometry"
    ros.check_type("std_msgs/UInt16", "gas")
    with pytest.raises(Rejected, match="holds no wind; use olfaction_msgs/Anemometer"):
        ros.check_type("std_msgs/msg/Float32", "wind")


def test_a_stamp_left_at_zero_is_no_stamp():
    assert ros.stamp(Message(header=Message(stamp=Message(sec=3, nanosec=250_000_000)))) == 3.25
    assert ros.stamp(Message(header=Message(stamp=Message(sec=0, nanosec=0)))) is None
    assert ros.stamp(Message(data=1.0)) is None


def test_gas_from_numbers_sensors_and_arrays():
    ohms, ppm = Message(raw=4700.0, raw_units=5), Message(raw=2.5, raw_units=3)
    assert ros.gas(Message(data=412), 1.0, "nose") == (1.0, "nose", 412.0)
    assert ros.gas(Message(data=np.array([1, 7], np.uint16)), 0, "nose", 1).value == 7
    assert ros.gas(ohms, 0, "nose").value == 4700
    assert ros.gas(Message(sensors=[ohms, ppm]), 0, "nose", 1).value == 2.5
    assert [ros.in_ohms(message) for message in (ohms, ppm, Message(data=1.0))] == [True, False, False]


@pytest.mark.parametrize(
    ("message", "index", "reason"),
    [
        (Message(data=math.nan), None, "is nan"),
        (Message(raw=1.0, raw_units=255), None, "not valid"),
        (Message(data=[1.0, 2.0]), None, "choose one with 'index'"),
        (Message(data=[]), None, "none has index 0"),
        (Message(data=1.0), 1, "none has index 1"),
    ],
)
def test_bad_gas_is_rejected(message, index, reason):
    with pytest.raises(Rejected, match=reason):
        ros.gas(message, 0, "nose", index)


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ({"direction": "toward"}, (0, 4)),
        ({"direction": "from"}, (0, -4)),
        ({"direction": "from", "speed_squared": True}, (0, -2)),
    ],
)
def test_wind_conventions(convention, expected):
    convention = ros.WindConvention(frame="sensor", **convention)
    vector = Message(x=0.0, y=4.0, z=1.0)
    for message in (Message(wind_speed=4.0, wind_direction=math.pi / 2), vector, Message(vector=vector)):
        assert ros.wind(message, 0, "vane", convention)[2:] == pytest.approx(expected)


def test_wind_is_never_guessed():
    with pytest.raises(ValidationError):
        ros.WindConvention(frame="sensor")
    with pytest.raises(Rejected, match="radians"):
        ros.wind(
            Message(wind_speed=1.0, wind_direction=270.0),
            0,
            "vane",
            ros.WindConvention(direction="from", frame="sensor"),
        )


@pytest.mark.parametrize("yaw", [-3.0, -1.0, 0.0, 2.0])
def test_yaw_of_a_tilted_body_and_an_unnormalised_quaternion(yaw):
    quaternion = 3 * Rotation.from_euler("ZYX", [yaw, 0.3, -0.2]).as_quat()
    fix = ros.position(Message(pose=pose(quaternion=quaternion)), 5.0, "slam")
    assert fix == Fix(5.0, "slam", 1.0, 2.0, pytest.approx(yaw), ros.POSE_SIGMA)


def test_pose_uncertainty_and_missing_parts():
    def odometry(variance, **fields):
        return Message(pose=Message(pose=pose(**fields), covariance=np.eye(6).ravel() * variance))

    assert ros.position(odometry(0.04), 0, "odom").sigma == pytest.approx(0.2)
    assert ros.position(odometry(0.04), 0, "odom", sigma=1.0).sigma == 1.0
    assert ros.position(odometry(-1), 0, "odom").sigma == ros.POSE_SIGMA
    assert ros.position(odometry(0, quaternion=(0, 0, 0, 0)), 0, "odom").yaw is None
    with pytest.raises(Rejected, match="x is inf"):
        ros.position(odometry(0, x=math.inf), 0, "odom")


def test_satellite_fixes():
    assert ros.position(satellite(), 1.0, "gps") == GeoFix(1.0, "gps", 48.0, 11.0, 3.0)
    assert ros.position(satellite(kind=0), 1.0, "gps").sigma == ros.SATELLITE_SIGMA
    for bad in (satellite(status=-1), satellite(latitude=math.nan)):
        with pytest.raises(Rejected):
            ros.position(bad, 1.0, "gps")
