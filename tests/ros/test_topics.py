"""`drive` and `check` against a real rclpy node."""

import math
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.hil.robots import CLEAN_AIR, NEAR_ENOUGH_M, NOSE, ROBOT, STEADY_PLUME, sensor
from upwind import replay

GAS = sensor("gas", "ros2", topic="/gas")
WIND = sensor("wind", "ros2", topic="wind", direction="from", frame="sensor")
MAPPED = sensor("pose", "ros2", topic="/map_pose")
QUICK_SITE = {
    "arena": {"bounds": [-1, 0, 4.5, 4]},
    "robot": ROBOT | {"start": [3, 2, 3.14], "max_speed": 0.7, "max_accel": 3, "max_turn_rate": 4},
    "world": STEADY_PLUME,
}
PILOT = [sys.executable, "-m", "tests.ros.pilot"]


def child_of(pid, module="io_process"):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = " ".join(path.read_text() for path in lists).split()
    matching = [child for child in children if f".{module}\0" in Path(f"/proc/{child}/cmdline").read_text()]
    return int(matching[-1])


def test_a_mission_over_topics_finds_the_source(ros_robot):
    run = ros_robot({"nose": GAS, "vane": WIND}, **QUICK_SITE, fault_limit_s=60).start()
    status, result = run.finish()
    assert (status, result["status"]) == (0, "found"), result
    found = result["estimate"]["x"], result["estimate"]["y"]
    print(f"found after {result['time_s']} s, {math.dist(found, (1.5, 2)):.2f} m off")
    assert math.dist(found, (1.5, 2)) < NEAR_ENOUGH_M
    run.until(lambda: run.statuses[-1] == "found" and not run.chassis.heard[-1].moving)
    run.wait(0.2)
    published = run.estimates[-1]
    assert (published.pose.pose.position.x, published.pose.pose.position.y) == pytest.approx(found, abs=1e-3)
    assert 2.448 * math.sqrt(published.pose.covariance[7]) == pytest.approx(
        result["estimate"]["radius95"], 0.01
    )
    assert published.header.frame_id == "arena"
    assert not run.bench.referee.collided
    assert replay(run.log).commands_match


def test_the_base_is_stopped_whatever_fails(ros_robot):
    run = ros_robot({"nose": GAS, "vane": WIND}, stamped=True, world=CLEAN_AIR).start(program=PILOT)

    def assert_stopped_by(cause, *arguments):
        cause_t = run.until_moving()
        cause(*arguments)
        return run.assert_stops_in_time(cause_t)

    def assert_stopped_by_a_hang(pid):
        try:
            assert_stopped_by(os.kill, pid, signal.SIGSTOP)
        finally:
            os.kill(pid, signal.SIGCONT)

    run.until_moving()
    controller, io_process = run.process.pid, child_of(run.process.pid)
    assert_stopped_by_a_hang(controller)
    assert_stopped_by(run.muted.add, "odom")
    run.muted.clear()
    run.until_moving()
    subprocess.run(["ip", "link", "set", "lo", "down"], check=True)  # of this test's own network
    run.wait(1.5)
    run.muted.add("odom")  # so that it is still holding when the link returns
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    linked_t = run.now
    run.until(lambda: run.chassis.heard[-1].t > linked_t)
    run.assert_still_since(linked_t)
    run.muted.clear()
    assert_stopped_by(os.kill, child_of(io_process, "node"), signal.SIGTERM)
    assert_stopped_by_a_hang(io_process)
    with suppress(ProcessLookupError):  # on a busy machine the controller may have given it up already
        os.kill(io_process, signal.SIGKILL)
    run.until(lambda: "the base was told to stop" in run.stderr)
    assert not run.chassis.heard[-1].moving
    run.process.kill()
    run.process.wait()
    run.wait(0.5)
    run.start(program=PILOT).until_moving()
    both = child_of(run.process.pid), run.process.pid
    run.assert_still_since(assert_stopped_by(lambda: [os.kill(pid, signal.SIGKILL) for pid in both]))


@pytest.mark.parametrize(
    "failures",
    [
        {"node": signal.SIGKILL},
        {"node": signal.SIGSTOP},
        {"guard": signal.SIGKILL},
        {"node": signal.SIGSTOP, "controller": signal.SIGKILL},
        {"node": signal.SIGKILL, "io_process": signal.SIGKILL, "controller": signal.SIGKILL},
    ],
    ids=lambda failures: "-".join(f"{name}-{number.name}" for name, number in failures.items()),
)
def test_the_node_and_its_guard_cover_for_each_other(ros_robot, failures):
    run = ros_robot({"nose": GAS, "vane": WIND}, world=CLEAN_AIR).start(program=PILOT)
    run.until(lambda: run.node.count_publishers("/cmd_vel") == 2)
    run.wait(0.5)
    failed_t = run.until_moving()
    pids = {"controller": run.process.pid, "io_process": child_of(run.process.pid)}
    pids |= {name: child_of(pids["io_process"], name) for name in ("node", "guard")}
    for name, number in failures.items():
        os.kill(pids[name], number)
    stop_t = run.assert_stops_in_time(failed_t)
    if "controller" in failures:
        run.assert_still_since(stop_t)
    else:
        run.until_moving()


def test_check_names_what_is_wrong_beside_a_serial_sensor(ros_robot):
    sensors = {
        "nose": NOSE,
        "vane": WIND,
        "slam": MAPPED,
        "misspelt": sensor("gas", "ros2", topic="/gaz"),
        "mistyped": sensor("gas", "ros2", topic="/odom"),
    }
    run = ros_robot(sensors, world=CLEAN_AIR).start("check", "--seconds", "2", "--set", "base.stamped=true")
    status, report = run.finish()
    found = {finding["device"]: finding for finding in report["findings"]}
    assert (status, {name for name in found if found[name]["ok"]}) == (1, {"nose", "vane", "slam"}), report
    assert found["slam"]["words"] == "x 3.50 m, y 2.00 m, facing 180 deg"
    assert found["vane"]["figures"]["u"] < -0.3  # the robot faces the wind
    assert found["misspelt"]["words"] == "nothing publishes /gaz; topics of a fitting type: /gas"
    assert "nav_msgs/msg/Odometry holds no gas" in found["mistyped"]["words"]
    assert "/cmd_vel is read as geometry_msgs/msg/Twist, not" in found["base"]["words"]
    assert not run.chassis.heard


def test_a_dry_run_publishes_its_estimate_and_no_velocity(ros_robot):
    run = ros_robot({"nose": GAS, "vane": WIND, "slam": MAPPED}, world=CLEAN_AIR).start("drive", "--dry-run")
    run.until(lambda: "searching" in run.statuses)
    run.wait(0.6)
    assert run.estimates[-1].header.frame_id == "map"
    assert not run.node.count_publishers("/cmd_vel")
    assert not run.chassis.heard
