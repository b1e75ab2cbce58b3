"""The ROS drivers, fed the node's lines. tests/ros has the node itself."""

import math
from types import SimpleNamespace as Message

import pytest

from tests.hil.robots import NOSE, config_of, sensor, write_config
from upwind import Event, InputError, Pose, Wind, load_config
from upwind.controller.perception.frames import compose, drive_arc
from upwind.controller.samples import Command
from upwind.driving.devices import check_drivable, serial_robot
from upwind.hardware.driver import Rejected
from upwind.hardware.rig import Rig
from upwind.hardware.ros import port, topics
from upwind.hardware.ros.wire import line
from upwind.hardware.transport import PortError, open_port

NODE = "ros2://upwind"
GAS = sensor("gas", "ros2", topic="/gas")


@pytest.fixture
def rig(tmp_path):
    def make(sensors=None, base=None, **changes):
        config = config_of(tmp_path, base or {"name": "ros2"}, {"nose": GAS} | (sensors or {}), **changes)
        samples = []
        made = Rig(serial_robot(config, 0.0).plan, lambda *_: None, samples.append)
        made.opened(NODE, 0.0)

        def hear(t, *fields):
            samples.clear()
            made.received(NODE, line(*fields), t)
            made.tick(t)
            return list(samples)

        return made, hear

    return make


def test_odometry_is_counted_from_the_start_whatever_its_own_frame(rig):
    _, hear = rig()
    for step in range(41):
        moved = drive_arc((0, 0, 0), Command(0.4, 0.7), step / 10)
        (pose,) = hear(step / 10, "base", "Reckoning", *compose((100, -50, 2), moved))
    x, y, yaw = compose((3.5, 2, 3.14), moved)
    assert pose[1:4] == pytest.approx((x, y, math.remainder(yaw, math.tau)))


@pytest.mark.parametrize(("t", "jumped"), [(0.1, (9, 1, 0.5)), (0.1, (1, 1, 3)), (5, (0, 0, 0))])
def test_odometry_that_jumps_or_restarts_does_not_move_the_robot(rig, t, jumped):
    _, hear = rig()
    hear(0, "base", "Reckoning", 1, 1, 0.5)
    note, pose = hear(t, "base", "Reckoning", *jumped)
    assert (note.name, pose[1:4]) == ("note", pytest.approx((3.5, 2, 3.14)))


def test_the_worlds_wind_becomes_what_the_moving_robot_feels(rig):
    vane = sensor("wind", "ros2", topic="/wind", direction="toward", frame="world")
    _, hear = rig({"vane": vane}, robot={"max_speed": 0.5, "start": [1, 1, math.pi / 2]})
    assert hear(0, "vane", "WorldWind", "vane", 2, 0) == []  # no heading yet
    for step in range(5):
        hear(step / 10, "base", "Reckoning", 1 + step * 0.05, 0, 0)
    # Driving north in a wind toward the east, the air moves backward and to the right.
    assert hear(0.4, "vane", "WorldWind", "vane", 2, 0) == [
        Wind(0.4, "vane", pytest.approx(-0.5), pytest.approx(-2))
    ]


def test_a_satellite_fix_needs_an_origin(rig):
    made, hear = rig({"gps": sensor("pose", "ros2", topic="/fix")}, arena={"bounds": [0, 0, 6, 4]})
    hear(0, "gps", "GeoFix", "gps", 52.0, 4.3, 2.0, None)
    assert (made.stats()[-1].readings, "arena.origin" in made.stats()[-1].problem) == (0, True)


def test_without_odometry_the_pose_comes_from_a_topic(rig):
    _, hear = rig({"slam": sensor("pose", "ros2", topic="/pose")}, {"name": "ros2", "odometry": None})
    for step in range(4):
        samples = hear(step / 10, "slam", "Fix", "slam", 1, 2, 0.5, 0.05)
        assert hear(step / 10, "base", "Heartbeat") == []
    assert samples == [Pose(0.3, 1, 2, 0.5, "slam", pytest.approx(0.05))]


def test_trouble_with_a_topic_halts_the_base_until_it_clears(rig):
    made, hear = rig()
    assert hear(0, "nose", "trouble", "nothing publishes") == [Event(0, "fault", "/gas", "nothing publishes")]
    assert made.limits().speed == 0
    assert hear(1, "nose", "trouble", "") == [Event(1, "fault_cleared", "/gas")]
    assert made.limits().speed > 0


def test_a_resistance_is_refused_until_the_config_says_which_way_it_goes(tmp_path):
    def decode(**stated):
        plan = serial_robot(config_of(tmp_path, sensors={"nose": GAS | stated}), 0.0).plan.sensors["nose"]
        node = Message(resolve_topic_name=str)
        subscriber = topics.Sensor(node, print, "nose", "gas", plan.driver.options, plan.falls_with_gas)
        return subscriber._decode(Message(raw=4700.0, raw_units=5)).value

    with pytest.raises(Rejected, match=r"sensors\.nose\.falls_with_gas"):
        decode()
    assert decode(falls_with_gas=True) == decode(falls_with_gas=False) == 4700


@pytest.mark.parametrize(
    ("driver", "message"),
    [
        (sensor("wind", "ros2", topic="/wind", frame="sensor"), "driver.direction: 'ros2' needs it"),
        (sensor("gas", "ros2"), "driver.topic: 'ros2' needs it"),
        (sensor("gas", "ros2", topic="/gas sensor"), "driver.topic: should be a topic's name"),
        (sensor("gas", "ros2", "other", topic="/gas"), "driver.port: should be ros2://NODE"),
    ],
)
def test_mistakes_are_named(tmp_path, driver, message):
    with pytest.raises(InputError, match=message):
        config_of(tmp_path, sensors={"nose": NOSE, "other": driver})


def test_sensors_take_the_name_of_the_bases_node(tmp_path):
    config = config_of(tmp_path, {"name": "ros2", "port": "ros2://robot2/sniffer"}, {"nose": GAS})
    assert config.changed().drivers()["nose"].options["port"] == "ros2://robot2/sniffer"


def test_without_rclpy_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setattr(port, "find_spec", lambda name: None)
    with pytest.raises(PortError, match=r"source your ROS 2 setup\.bash"):
        open_port(NODE, 0)


def test_a_rehearsal_never_joins_the_network(run_cli, tmp_path):
    status, _, errors = run_cli("hil", write_config(tmp_path, {"name": "ros2"}))
    assert (status, "'ros2' is on the network" in errors) == (2, True)


@pytest.mark.parametrize("name", ["ros2", "ardurover"])
def test_the_shipped_robots_say_all_that_driving_needs(name):
    assert check_drivable(load_config(name), dry_run=False) is None  # it opens no port
