import math
import sys

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from upwind import Event, InputError
from upwind.controller.samples import STOP, Command
from upwind.controller.schema import Named
from upwind.controller.settings import SensorSettings
from upwind.hardware.catalog import resolve_devices
from upwind.hardware.readings import Fix, GeoFix

LINK = mav.MAVLink(None, 1, 1)
GOOD_FILTER = LINK.ekf_status_report_encode(831, 0, 0, 0, 0, 0)
AT_HOME = LINK.global_position_int_encode(0, 521_234_567, -43_000_000, 0, 0, 0, 0, 0, 3000)


def wire(*messages, system=1, component=1):
    return b"".join(message.pack(mav.MAVLink(None, system, component)) for message in messages)


def heartbeat(armed=True, mode=15, vehicle=10, autopilot=3):
    return LINK.heartbeat_encode(vehicle, autopilot, 1 + 128 * armed, mode, 4)


def parsed(data):
    return mav.MAVLink(None).parse_buffer(data) or []


def events(readings):
    return [(reading.name, reading.detail) for reading in readings if isinstance(reading, Event)]


def test_velocities_have_the_payload_of_the_example_frames(driver, example):
    base = driver("base", "mavlink")
    base.feed(wire(heartbeat()), 0.0)
    for command, name in [(Command(0.5, -0.25), "mavlink_forward_turn_right"), (STOP, "mavlink_stop")]:
        assert base.drive(command)[7:-2] == example(name)[7:-2]
    (reversing,) = parsed(base.drive(Command(-0.25, 1.0)))
    assert (reversing.vx, reversing.vy, reversing.yaw_rate) == (-0.25, 0, -1)


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"armed": False}, "it is disarmed"),
        ({"mode": 4}, "it is in HOLD mode, not GUIDED"),
        ({"armed": False, "mode": 0}, "it is disarmed and in MANUAL mode, not GUIDED"),
        ({"mode": 99}, "it is in 99 mode, not GUIDED"),
    ],
)
def test_a_rover_that_will_not_obey_is_a_fault_and_gets_only_zeros(driver, state, reason):
    base = driver("base", "mavlink")
    assert parsed(base.drive(Command(1, 1)))[0].vx == 0  # not heard yet
    assert events(base.feed(wire(heartbeat(**state), heartbeat(**state)), 0.0)) == [("fault", reason)]
    assert parsed(base.drive(Command(1, 1)))[0].vx == 0
    assert events(base.feed(wire(heartbeat()), 1.0)) == [("fault_cleared", "")]
    assert parsed(base.drive(Command(1, 1)))[0].vx == 1


@pytest.mark.parametrize(
    "other", [{"vehicle": 1}, {"vehicle": 2}, {"autopilot": 12}]
)  # 15 guides a plane too
def test_another_kind_of_vehicle_is_sent_no_velocity(driver, other):
    base = driver("base", "mavlink")
    assert events(base.feed(wire(heartbeat(**other)), 0.0)) == [("fault", "it is not an ArduPilot Rover")]
    assert base.drive(STOP) == b""


def test_other_systems_and_components_on_the_link_are_ignored(driver):
    base = driver("base", "mavlink", system=2)
    others = wire(heartbeat(), system=1) + wire(heartbeat(autopilot=8), system=2, component=100)
    assert (base.feed(others, 0.0), base.good) == ([], 0)
    assert base.problem == "the autopilot heard is system 1, not 2"
    assert parsed(base.drive(STOP))[0].target_system == 2


def test_north_east_down_becomes_east_north_up(driver):
    local = driver("pose", "mavlink", frame="local", sigma=0.1)
    facing_north_north_east = LINK.attitude_encode(0, 0, 0, math.radians(30), 0, 0, 0)
    north_3_east_4 = LINK.local_position_ned_encode(0, 3, 4, -1, 0, 0, 0)
    readings = local.feed(wire(GOOD_FILTER, facing_north_north_east, north_3_east_4), 1.0)
    assert readings == [Fix(1.0, "pose", 4, 3, pytest.approx(math.radians(60)), 0.1)]
    readings = driver("pose", "mavlink").feed(wire(GOOD_FILTER, AT_HOME), 1.0)
    assert readings == [GeoFix(1.0, "pose", 52.1234567, -4.3, 2.0, pytest.approx(math.radians(60)))]


@pytest.mark.parametrize(
    ("fix", "h_acc_mm", "sigma"), [(6, 14, 0.03), (5, 800, 0.8), (3, 0, 2), (1, 2**32 - 1, 2)]
)
def test_the_uncertainty_follows_the_satellite_fix(driver, fix, h_acc_mm, sigma):
    gps = LINK.gps_raw_int_encode(0, fix, 0, 0, 0, 90, 90, 0, 0, 12, h_acc=h_acc_mm)
    assert driver("pose", "mavlink").feed(wire(gps, GOOD_FILTER, AT_HOME), 0.0)[0].sigma == sigma


def test_a_position_counts_only_while_the_filter_vouches_for_it(driver):
    pose = driver("pose", "mavlink")
    assert pose.feed(wire(AT_HOME), 0.0) == []
    assert pose.feed(wire(LINK.ekf_status_report_encode(167, 0, 0, 0, 0, 0), AT_HOME), 0.0) == []
    assert pose.problem == "the autopilot has no position estimate"
    assert pose.feed(wire(GOOD_FILTER, AT_HOME), 0.0)
    assert pose.feed(wire(AT_HOME), 5.0) == []


def test_it_asks_again_only_for_what_is_too_slow(driver):
    pose = driver("pose", "mavlink")
    pose.feed(wire(*[heartbeat(), GOOD_FILTER] * 5, AT_HOME, AT_HOME), 0.0)
    asked = {(m.command, m.param1, m.param2) for m in parsed(pose.polling(1.0))[1:]}
    assert asked == {(511, 33, 100_000), (511, 24, 1_000_000)}


def test_the_pose_takes_the_base_link_and_needs_an_origin_unless_it_is_local():
    sensors = {"pilot": SensorSettings(measures="pose")}
    base = Named(name="mavlink", port="loop://", system=7)
    with pytest.raises(InputError, match=r"arena\.origin"):
        resolve_devices(sensors, {"pilot": Named(name="mavlink")}, base)
    devices = resolve_devices(sensors, {"pilot": Named(name="mavlink", frame="local")}, base)
    assert devices.drivers["pilot"].options["system"] == 7


def test_without_pymavlink_the_message_names_the_extra(driver, monkeypatch):
    monkeypatch.setitem(sys.modules, mav.__name__, None)
    with pytest.raises(InputError, match=r"upwind\[mavlink\]"):
        driver("base", "mavlink")
