"""Whole missions through every driver's real bytes, in simulated time."""

import math

import pytest
from mcap.reader import make_reader

from tests.hil.robots import (
    BASES,
    CLEAN_AIR,
    EASY_SITE,
    MOCAP,
    NEAR_ENOUGH_M,
    NOSE,
    STEADY_PLUME,
    VANE,
    config_of,
    fault,
    moves_between,
    sensor,
)
from upwind import Pose, load_config, replay
from upwind.logs import recorder

PID = {"kind": "pid"}
ROBOTS = {
    "lines, nmea, arduino_bridge": {
        "base": "arduino_bridge",
        "sensors": {"nose": NOSE, "vane": sensor("wind", "nmea", "vane", {"mount": [0, 0, 2.0]})},
    },
    "sprintir, windsonic, create2": {
        "sensors": {"nose": sensor("gas", "sprintir", "nose"), "vane": sensor("wind", "windsonic", "vane")},
    },
    "minirae, trisonica, motion capture, firmware without encoders": {
        "base": BASES["upwind"] | {"encoders": False},
        "sensors": {"nose": sensor("gas", "minirae", "nose", PID), "vane": VANE, "mocap": MOCAP},
    },
    "firmware channel, untagged trisonica, RTK": {
        "base": "upwind",
        "sensors": {
            "nose": sensor("gas", "upwind", settings={"falls_with_gas": True}),
            "vane": sensor("wind", "trisonica", "vane", columns=["U", "V", "W"], axes="ati", unit="knots"),
            "gps": sensor("pose", "nmea", "gps", {"mount": [-0.1, 0.05, 0]}, sigma=0.03),
        },
    },
    "bridge pin, polled nmea, UWB in named columns": {
        "base": "arduino_bridge",
        "sensors": {
            "nose": sensor("gas", "arduino_bridge", pin=2),
            "vane": sensor("wind", "nmea", "vane", request="$ULPI*00"),
            "uwb": sensor("pose", "lines", "uwb", x="east", y="north", scale=0.001),
        },
    },
    "two noses and a vane on one port": {
        "sensors": {
            "left": sensor("gas", "lines", "board", {"mount": [0.1, 0.1, 0]}, column=1),
            "right": sensor("gas", "lines", "board", {"mount": [0.1, -0.1, 0]}, column=3),
            "vane": sensor("wind", "nmea", "board", baud=9600),
        },
    },
}


def assert_found(result):
    assert result.status == "found", result
    assert result.error_m < NEAR_ENOUGH_M, result


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_mission_finds_the_source_and_replays_exactly(stepped, tmp_path, robot):
    run = stepped(config_of(tmp_path, **ROBOTS[robot], **EASY_SITE), out=tmp_path)
    assert_found(run.result)
    assert not run.result.collided
    assert not run.reasons
    assert not run.chassis.heard[-1].moving
    again = replay(run.result.log)
    assert (again.commands_match, again.ticks, again.estimate) == (True, len(run.ticks), run.result.estimate)


@pytest.mark.parametrize("name", ["uno-rover", "create2"])
def test_a_shipped_robot_finds_the_source_on_drifting_odometry_alone(stepped, name):
    runs = [stepped(load_config(name), seed=seed) for seed in range(3)]
    assert [(run.result.status, run.result.collided) for run in runs] == [("found", False)] * 3
    assert sum(run.result.correct for run in runs) >= 2  # how often it is right is for the benchmarks
    assert all(run.chassis.first_move_t > 60 for run in runs)


def test_gps_without_a_start_crawls_until_it_knows_its_heading_and_then_finds_the_source(stepped, tmp_path):
    sensors = {"nose": NOSE, "vane": VANE, "gps": sensor("pose", "nmea", "gps", sigma=0.03)}
    field = {"arena": {"bounds": [-1, -1, 7, 5], "origin": [-33.9, 151.2]}, "robot": {"max_speed": 0.5}}
    run = stepped(config_of(tmp_path, "upwind", sensors, world=STEADY_PLUME, **field))
    found_t = min(event.t for event in run.events if event.detail == "heading found")
    crawl = [abs(heard.left + heard.right) / 2 for heard in moves_between(run.chassis, 0, found_t)]
    assert 0.1 < max(crawl) < 0.151
    pose = [sample for sample in run.samples if isinstance(sample, Pose)][-1]
    assert abs(math.remainder(pose.yaw - run.world.robot.pose[2], math.tau)) < 0.35
    assert_found(run.result)


def test_odometry_that_has_grown_too_uncertain_ends_the_mission_and_says_so(stepped, tmp_path):
    corridor = {"arena": {"bounds": [0, 1, 60, 3]}, "policy": "laps", "world": CLEAN_AIR}
    run = stepped(config_of(tmp_path, **corridor))
    assert run.result.status == "not_found"
    assert run.result.reason == "the pose is too uncertain to stay inside the fence"
    assert run.result.path_m > 15
    assert not run.result.collided


@pytest.mark.parametrize("base", ["create2", "upwind"])
def test_after_a_bump_it_backs_off_and_goes_round(stepped, tmp_path, base):
    run = stepped(config_of(tmp_path, base, faults=[fault("bump", at_s=1.5)], **EASY_SITE))
    bump_t = next(event.t for event in run.events if event.name == "bump")
    assert not moves_between(run.chassis, bump_t + 0.05, bump_t + 0.45)
    assert all(
        heard.left < 0 > heard.right for heard in moves_between(run.chassis, bump_t + 0.05, bump_t + 1.5)
    )
    assert moves_between(run.chassis, bump_t + 0.05, bump_t + 1.5)
    assert_found(run.result)


def test_a_mission_survives_one_of_each_passing_fault(stepped, tmp_path):
    faults = [
        fault("corruption", "vane", 0, for_s=600, share=0.003),
        fault("latency", "nose", 1, for_s=600),
        fault("silence", "nose", 2),
        fault("unplug", "vane", 6),
        fault("reboot", "base", 10),
    ]
    run = stepped(config_of(tmp_path, "upwind", faults=faults, **EASY_SITE), out=tmp_path)
    assert_found(run.result)
    assert run.stats["vane"].rejected > 5
    assert replay(run.result.log).commands_match


def test_a_long_log_drops_its_index_and_still_reads_whole(stepped, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "FLUSH_S", 0)
    monkeypatch.setattr(recorder, "MAX_INDEXED_CHUNKS", 20)
    run = stepped(config_of(tmp_path), seconds=5, out=tmp_path)
    with run.result.log.open("rb") as file:
        reader = make_reader(file)
        assert not reader.get_summary().chunk_indexes
        assert len(list(reader.iter_messages("/command"))) == len(run.ticks) == replay(run.result.log).ticks
