"""`upwind check`: its judgements on simulated data, and the command on pseudo-terminals."""

import math
import subprocess

import pytest

from tests.hil.robots import CLEAN_AIR, NOSE, VANE, sensor
from upwind import Command, Gas, Pose, Wind
from upwind.checking.moving import LEG_S, Leg, judge_leg, judge_mount
from upwind.checking.puff import judge_puff
from upwind.controller.perception.frames import apparent_wind, drive_arc
from upwind.hardware.transport import open_port

AHEAD, BACK, LEFT = Command(0.25, 0), Command(-0.25, 0), Command(0, 0.6)


def findings(run, test="listen"):
    status, result = run.finish()
    assert status == (0 if result["ok"] else 1)
    return {finding["device"]: finding for finding in result["findings"] if finding["test"] == test}


def test_it_shows_rates_values_and_noise_and_never_moves(live):
    run = live().start("check")
    found = findings(run)
    assert all(finding["ok"] for finding in found.values())
    nose, vane = found["nose"]["figures"], found["vane"]["figures"]
    assert (nose["rate_hz"], vane["rate_hz"]) == pytest.approx((10, 5), rel=0.3)
    assert (nose["mean"], nose["noise"]) == (pytest.approx(150, abs=10), pytest.approx(1, abs=0.6))
    assert vane["u"] == pytest.approx(-0.8, abs=0.5)
    assert run.chassis.heard
    assert run.chassis.first_move_t is None


def test_it_explains_the_usual_mistakes_and_then_does_not_move(live):
    sensors = {name: sensor("gas", "lines", name) for name in ("absent", "busy", "mute", "garbled", "noisy")}
    faults = [
        {"kind": "unplug", "device": "absent", "for_s": 600},
        {"kind": "silence", "device": "mute", "for_s": 600},
        {"kind": "corruption", "device": "garbled", "for_s": 600, "share": 1},
        {"kind": "corruption", "device": "noisy", "for_s": 600, "share": 0.2},
    ]
    run = live(sensors=sensors | {"vane": sensor("wind", "windsonic", "vane")}, faults=faults)
    run.wait(0.05)
    with open_port(run.links["/dev/busy"], 9600):
        found = findings(run.start("check", "--move", "--set", "sensors.vane.driver.name=nmea"))
    assert {name for name, finding in found.items() if finding["ok"]} == {"base"}
    assert "ports present" in found["absent"]["words"]
    assert "is busy" in found["busy"]["words"]
    assert "no bytes arrive" in found["mute"]["words"]
    assert "none parse as 'lines' at 9600 baud" in found["garbled"]["words"]
    assert "none parse as 'nmea'" in found["vane"]["words"]
    assert "were rejected" in found["noisy"]["words"]
    assert run.chassis.first_move_t is None


def test_a_puff_shows_a_wrong_sign(live):
    run = live(world={}, robot={"max_speed": 0.3, "start": [0.5, 0.5, 0]})
    wrong = "sensors.nose.falls_with_gas=true"
    run.start("check", "--puff", "--seconds", "2", "--set", wrong, stdin=subprocess.PIPE)
    run.until(lambda: "Press Enter" in run.stderr)
    run.process.stdin.close()
    run.until(lambda: "Watching" in run.stderr)
    run.bench.world.robot.pose = (1.7, 2, 0)  # just below the source
    nose = findings(run, "puff")["nose"]
    assert not nose["ok"]
    assert "Set sensors.nose.falls_with_gas to false" in nose["words"]


def test_a_move_confirms_the_wheels_and_finds_the_anemometers_angle(live):
    sensors = {"nose": NOSE, "vane": VANE | {"mount": [0, 0, 1.57]}}
    run = live(base="upwind", sensors=sensors, world=CLEAN_AIR | {"wind": {"speed": 0.2}})
    found = findings(
        run.start("check", "--move", "--seconds", "2", "--set", "sensors.vane.mount.2=0"), "move"
    )
    assert found["base"]["ok"], found
    assert not found["vane"]["ok"]
    assert found["vane"]["figures"]["mount_yaw"] == pytest.approx(1.57, abs=0.4)
    assert math.dist(run.bench.world.robot.pose[:2], (3.5, 2)) < 0.4
    run.assert_still_since(run.now)


def test_a_bump_cuts_the_move_short(live):
    run = live().start("check", "--move", "--seconds", "2")
    moving_t = run.until_moving()
    run.inject("bump")
    run.assert_stops_in_time(moving_t)
    assert "cut short: base: bump" in findings(run, "move")["base"]["words"]
    assert run.bench.world.robot.path_m < 0.3


def readings(begin, end, value):
    return [Gas(step / 10, "nose", value(step / 10) + step % 2) for step in range(10 * begin, 10 * end)]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_puff_gives_the_sign_and_the_lag(sign):
    puffed = readings(5, 20, lambda t: 300 + sign * 200 * (1 - math.exp(-max(t - 5.5, 0) / 2)))
    found = judge_puff("nose", sign < 0, readings(0, 4, lambda t: 300), puffed, 5)
    assert found.ok
    assert (found.figures["onset_s"], found.figures["lag_s"]) == pytest.approx((0.5, 2.5), abs=0.15)


def test_neither_drift_nor_one_wild_reading_is_a_puff():
    puffed = readings(5, 12, lambda t: 300 + 0.3 * t + 500 * (t == 8))
    assert (
        "no response" in judge_puff("nose", False, readings(0, 4, lambda t: 300 + 0.3 * t), puffed, 5).words
    )


@pytest.mark.parametrize(
    ("command", "counted", "cause"),
    [
        (AHEAD, AHEAD, None),
        (BACK, BACK, None),
        (LEFT, LEFT, None),
        (AHEAD, BACK, "both motors or both encoders are reversed"),
        (AHEAD, Command(0, 2), "the left motor"),
        (AHEAD, Command(0.12, -1), "the right motor"),
        (AHEAD, Command(0, 0), "check motor power"),
        (LEFT, Command(0, -0.6), "left and right are swapped"),
    ],
)
def test_wheel_counts_show_a_wiring_mistake(command, counted, cause):
    poses = [Pose(step / 10, *drive_arc((1, 2, 3), counted, step / 10)) for step in range(round(10 * LEG_S))]
    wrong = judge_leg(Leg(command, 0, poses))
    assert cause in wrong if cause else wrong is None


def legs(mount_yaw, room_winds):
    return [
        Leg(command, 0, [Wind(1, "vane", *apparent_wind(*wind, 0, (command.v, 0, 0), (0, 0, mount_yaw)))])
        for command, wind in zip([AHEAD, BACK] * 3, room_winds, strict=True)
    ]


@pytest.mark.parametrize("yaw", [0, 0.8, -1.57, 3.1])
def test_a_steady_wind_does_not_hide_the_mounting_angle(yaw):
    found = judge_mount("vane", yaw, legs(yaw, [(0.7, -1.1)] * 6))
    assert (found.ok, found.figures["mount_yaw"]) == (True, pytest.approx(yaw))
    assert not judge_mount("vane", yaw + 0.8, legs(yaw, [(0.7, -1.1)] * 6)).ok


def test_gusts_give_no_verdict_on_the_mounting_angle():
    gusts = [(1, 0), (0, 1), (-1, 1), (1, -1), (0, 0), (-1, -1)]
    assert "stiller air" in judge_mount("vane", 0, legs(0, gusts)).words
