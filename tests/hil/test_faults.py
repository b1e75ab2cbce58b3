"""Each fault's stop, as the base hears it. Time is simulated, so the limits hold exactly."""

import math
from itertools import pairwise

import pytest

from tests.hil.robots import (
    BASES,
    CLEAN_AIR,
    MOCAP,
    NOSE,
    VANE,
    config_of,
    fault,
    moves_between,
    sensor,
    stop_after,
)
from upwind import Gas, Pose, Wind

LIMIT_S = 0.5
# Each with its period in seconds.
DEVICES = {
    "lines": ("nose", NOSE, 0.1),
    "sprintir": ("nose", sensor("gas", "sprintir", "nose"), 0.05),
    "minirae": ("nose", sensor("gas", "minirae", "nose"), 0.1),
    "mhz19": ("nose", sensor("gas", "mhz19", "nose", {"warmup_s": 0}), 1.0),
    "bridge pin": ("nose", sensor("gas", "arduino_bridge", "nose", pin=0), 0.05),
    "firmware channel": ("nose", sensor("gas", "upwind", "nose"), 0.02),
    "nmea": ("vane", sensor("wind", "nmea", "vane"), 0.5),
    "windsonic": ("vane", sensor("wind", "windsonic", "vane"), 1.0),
    "trisonica": ("vane", VANE, 0.2),
    "motion capture": ("fix", MOCAP, 0.05),
    "gps": ("fix", sensor("pose", "nmea", "fix", sigma=0.03), 1.0),
}


@pytest.fixture
def circling(stepped, tmp_path):
    def run(seconds, **changes):
        return stepped(config_of(tmp_path, **{"policy": "circles", "world": CLEAN_AIR} | changes), seconds)

    return run


def assert_stops_then_resumes(run, cause_t, limit_s, clears_t):
    assert moves_between(run.chassis, cause_t - 0.3, cause_t)
    stop_t = stop_after(run.chassis, cause_t)
    assert stop_t - cause_t <= limit_s
    assert not moves_between(run.chassis, stop_t, clears_t)
    assert moves_between(run.chassis, clears_t)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rate_hz", [1, 5, 10, 50])
def test_a_silent_sensor_stops_the_base_until_it_is_back(circling, device, rate_hz):
    name, config, period_s = DEVICES[device]
    silence = fault("silence", name, at_s=2.03, for_s=5)
    sensors = {"nose": NOSE, "vane": VANE, name: config}
    run = circling(60 if device == "mhz19" else 20, sensors=sensors, faults=[silence], rate_hz=rate_hz)
    silent_t = run.chassis.first_move_t + silence["at_s"]
    last_good_t = max(t for t in run.deliveries[name] if t <= silent_t)
    assert_stops_then_resumes(run, last_good_t, max(LIMIT_S, 3 * period_s), silent_t + 5)
    assert any(reason.startswith(name) for reason in run.reasons)


@pytest.mark.parametrize("base", BASES)
def test_silent_odometry_stops_the_base_until_it_is_back(circling, base):
    run = circling(10, base=base, faults=[fault("silence")])
    silent_t = run.chassis.first_move_t + 1
    last_good_t = max(s.t for s in run.samples if isinstance(s, Pose) and s.t <= silent_t)
    assert_stops_then_resumes(run, last_good_t, LIMIT_S, silent_t + 2)


@pytest.mark.parametrize(
    ("kind", "more"),
    [("unplug", {}), ("reboot", {}), ("corruption", {"share": 1}), ("latency", {"delay_s": 2})],
)
def test_any_trouble_on_a_sensors_cable_stops_the_base_until_it_passes(circling, kind, more):
    run = circling(12, faults=[fault(kind, "nose", **more)])
    began_t = run.chassis.first_move_t + 1
    last_good_t = max(s.t for s in run.samples if isinstance(s, Gas) and s.t <= began_t + 0.05)
    assert_stops_then_resumes(run, last_good_t, LIMIT_S, began_t + 1.95)
    assert all(140 < s.value < 160 for s in run.samples if isinstance(s, Gas))  # nothing from the banner


def test_a_firmware_channel_that_goes_invalid_stops_the_base_though_frames_still_come(circling):
    world = CLEAN_AIR | {"sensors": {"nose": {"outages": [[6, 8]]}}}
    run = circling(10, base="upwind", sensors={"nose": sensor("gas", "upwind"), "vane": VANE}, world=world)
    assert_stops_then_resumes(run, 6, LIMIT_S, 8)


def test_a_calm_wind_frame_is_a_good_frame(circling):
    world = CLEAN_AIR | {"wind": {"speed": 0, "stirring": 0}, "sensors": {"vane": {"noise": 0}}}
    sensors = {"nose": NOSE | {"warmup_s": 20}, "vane": sensor("wind", "windsonic", "vane")}
    run = circling(22, sensors=sensors, world=world)
    assert [s[2:] for s in run.samples if isinstance(s, Wind)][:18] == [(0, 0)] * 18
    assert not run.reasons
    assert run.chassis.first_move_t


@pytest.mark.parametrize("base", BASES)
def test_a_base_that_reboots_is_held_and_its_pose_does_not_jump(circling, base):
    run = circling(16, base=base, faults=[fault("reboot", at_s=4)])
    poses = [sample for sample in run.samples if isinstance(sample, Pose)]
    assert max(math.dist(a[1:3], b[1:3]) for a, b in pairwise(poses)) < 0.05
    assert math.dist(poses[-1][1:3], run.world.robot.pose[:2]) < 0.2
    assert any("rebooted" in event.detail for event in run.events)
    back = [heard for heard in run.chassis.heard if heard.t > run.chassis.first_move_t + 6]
    assert not back[0].moving
    assert any(heard.moving for heard in back)


@pytest.mark.parametrize(("base", "drives_on_s"), [("upwind", 0.3), ("arduino_bridge", 2), ("create2", 6)])
def test_an_unplugged_base_does_what_the_real_one_would(circling, base, drives_on_s):
    before = circling(7, base=base).result.path_m
    unplugged = circling(13, base=base, faults=[{"kind": "unplug", "at_s": 7, "for_s": 60}])
    assert unplugged.result.path_m - before == pytest.approx(0.2 * drives_on_s, abs=0.05)


def test_a_lasting_fault_ends_the_run(circling):
    run = circling(60, faults=[fault("silence", "vane", for_s=600)])
    assert (run.result.status, run.result.reason, run.result.faulted) == ("holding", "vane is silent", True)
    assert run.result.time_s == pytest.approx(run.chassis.first_move_t + 1 + 15, abs=1)
    assert not run.chassis.heard[-1].moving


@pytest.mark.parametrize(("how", "reason"), [("raising", "raised RuntimeError"), ("nan", "not finite")])
def test_a_failing_policy_stops_the_base_in_the_same_tick(circling, how, reason):
    run = circling(60, policy={"name": "circles", "fails_by": how})
    assert not moves_between(run.chassis, run.chassis.first_move_t + 1.05)
    assert not run.chassis.heard[-1].moving
    assert run.result.faulted
    assert reason in run.result.reason


def test_repeated_bumps_end_the_run(circling):
    run = circling(60, faults=[fault("bump", at_s=1 + 2.5 * number) for number in range(5)])
    assert (run.result.reason, run.result.faulted) == ("repeated bumps", True)
    bumps = [event.t for event in run.events if event.name == "bump"]
    assert all(stop_after(run.chassis, t) - t < 0.05 for t in bumps)
    assert not moves_between(run.chassis, bumps[-1] + 0.05)


def test_a_reading_above_the_ceiling_stops_it_for_good(stepped, tmp_path):
    beside_the_plume = {"max_speed": 0.4, "start": [2.2, 3.2, -1.57]}
    sensors = {"nose": NOSE | {"stop_above": 200}, "vane": VANE}
    run = stepped(config_of(tmp_path, sensors=sensors, robot=beside_the_plume))
    over_t = next(sample.t for sample in run.samples if isinstance(sample, Gas) and sample.value > 200)
    assert run.chassis.first_move_t < over_t
    assert stop_after(run.chassis, over_t) - over_t < 0.15
    assert not moves_between(run.chassis, over_t + 0.15)
    assert run.result.faulted
    assert "stop_above" in run.result.reason


@pytest.mark.parametrize("device", ["nose", "vane", "base"])
def test_nothing_moves_until_every_device_is_alive(circling, device):
    run = circling(20, faults=[{"kind": "silence", "device": device, "for_s": 10}])
    assert run.chassis.first_move_t > 10


def test_nothing_moves_until_every_nose_is_warm(circling):
    sensors = {"nose": NOSE, "co2": sensor("gas", "mhz19", "co2"), "vane": VANE}
    assert 180 < circling(240, sensors=sensors).chassis.first_move_t < 240


def test_the_fence_holds_at_full_speed_over_a_slow_link(circling):
    lag = {"kind": "latency", "for_s": 600, "delay_s": 0.05}
    run = circling(60, base="arduino_bridge", policy="laps", faults=[lag], time_limit_s=50)
    assert run.result.path_m > 10
    assert not run.result.collided
