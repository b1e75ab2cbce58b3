"""`upwind drive` as its own process, on pseudo-terminals and the wall clock. The base is a Create 2."""

import os
import signal
import sys

import pytest

from tests.hil.live import logged_events
from tests.hil.robots import MOCAP, NOSE, VANE
from upwind import replay
from upwind.logs.reader import MissionLog

FULL_DISK = """
import resource, sys
from upwind.cli import main
from upwind.logs.recorder import Recorder
begin = Recorder.__init__
def begin_and_fill(*arguments):
    begin(*arguments)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))
Recorder.__init__ = begin_and_fill
main()
"""
SLOW_DISK = """
import io, pathlib, sys, time
from upwind.cli import main
from upwind.logs import recorder
class Slow(io.FileIO):
    def write(self, data):
        while not pathlib.Path(self.name).with_name("go").exists():
            time.sleep(0.1)
        return super().write(data)
background = recorder.BackgroundFile
recorder.BackgroundFile = lambda file: background(Slow(file.name, "w"))
main()
"""


def failing(live, tmp_path, how, **changes):
    """Returns the run, and when its policy failed."""
    marker = tmp_path / "failed"
    run = live(policy={"name": "circles", "fails_by": how, "marker": str(marker)}, **changes).start()
    run.until(lambda: marker.exists() and marker.read_text())
    assert run.chassis.first_move_t
    return run, float(marker.read_text()) - run.terminals.epoch


@pytest.mark.parametrize(
    ("how", "named"),
    [("raising", "raised RuntimeError('a bug')"), ("nan", "not finite"), ("spinning", "it hung")],
)
def test_a_policy_that_fails_stops_the_base_and_ends_the_run(live, tmp_path, how, named):
    run, failed_t = failing(live, tmp_path, how, fault_limit_s=3)
    stop_t = run.assert_stops_in_time(failed_t)
    status, result = run.finish()
    run.assert_still_since(stop_t)
    assert (status, result["status"]) == (1, "holding")
    assert named in result["reason"]
    assert any(named in event for event in logged_events(run.log))
    assert replay(run.log).commands_match


def test_ctrl_c_ends_a_policy_that_hangs(live, tmp_path):
    run, failed_t = failing(live, tmp_path, "sleeping", fault_limit_s=1000)
    stop_t = run.assert_stops_in_time(failed_t)
    run.process.send_signal(signal.SIGINT)
    status, result = run.finish()
    run.assert_still_since(stop_t)
    assert (status, "it hung" in result["reason"]) == (1, True)


def test_a_policy_that_stalls_once_is_noted_and_goes_on(live, tmp_path):
    run, failed_t = failing(live, tmp_path, "stalling")
    run.assert_stops_in_time(failed_t)
    assert run.until_moving() > failed_t + 1.5
    run.process.terminate()
    assert run.finish()[0] == 0
    assert any("control loop it stalled" in event for event in logged_events(run.log))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_stops_the_base_and_the_log_replays(live, name):
    run = live(rate_hz=1).start()  # so that neither the next tick nor the command's expiry is soon enough
    moving_t = run.until_moving()
    os.killpg(run.process.pid, getattr(signal, name))
    stop_t = run.assert_stops_in_time(moving_t)
    status, result = run.finish()
    run.assert_still_since(stop_t)
    assert (status, result["status"], result["reason"]) == (0, "not_found", "stopped by the operator")
    assert f"stop {name} " in logged_events(run.log)
    again = replay(run.log)
    assert (again.commands_match, again.reason) == (True, result["reason"])


def test_kill_9_stops_the_base_and_the_log_lacks_at_most_its_last_second(live):
    run = live().start()
    run.until_moving()
    run.wait(2)
    killed_t = run.until_moving()
    os.killpg(run.process.pid, signal.SIGKILL)
    stop_t = run.assert_stops_in_time(killed_t)
    run.wait(1)
    run.assert_still_since(stop_t)
    driven = [tick.t for tick in MissionLog(run.log).ticks() if tick.decided.v]
    assert driven[-1] - driven[0] > killed_t - run.chassis.first_move_t - 1
    assert replay(run.log).commands_match


def test_passing_faults_stop_the_base_and_a_lasting_one_ends_the_run(live):
    run = live(sensors={"nose": NOSE, "vane": VANE, "mocap": MOCAP}, fault_limit_s=5).start()
    for kind, device in [("silence", "nose"), ("silence", "mocap"), ("unplug", "vane"), ("reboot", "nose")]:
        run.until_moving()
        run.wait(0.5)
        began_t = run.until_moving()
        run.inject(kind, device, for_s=1.5)
        run.wait(0.02)
        run.assert_stops_in_time(min(run.bench.cables[run.bench.ports[device]].delivered_t, began_t))
        run.until(lambda: run.now > began_t + 1.5)  # noqa: B023
    began_t = run.until_moving()
    run.inject("silence", "base", for_s=600)
    run.assert_stops_in_time(began_t)
    status, result = run.finish()
    run.assert_still_since(run.now - 4)
    assert (status, result["status"]) == (1, "holding")
    events = "\n".join(logged_events(run.log))
    for named in (
        "nose is silent",
        "fault mocap",
        "fault_cleared mocap",
        "connection was lost",
        "fault base link",
    ):
        assert named in events
    assert replay(run.log).commands_match


def test_a_bump_stops_the_base_and_it_backs_off(live):
    run = live().start()
    moving_t = run.until_moving()
    run.inject("bump")
    run.assert_stops_in_time(moving_t)
    run.until(lambda: run.chassis.heard[-1].left < 0 > run.chassis.heard[-1].right)
    run.process.terminate()
    run.finish()
    assert "bump base " in logged_events(run.log)


def test_a_full_disk_does_not_hold_up_the_mission_but_is_a_fault(live):
    run = live(time_limit_s=4).start(program=[sys.executable, "-c", FULL_DISK])
    status, result = run.finish()
    assert (status, result["reason"], result["log_error"]) == (1, "time limit", "File too large")
    assert result["path_m"] > 0.3
    run.assert_still_since(run.now)


def test_a_disk_that_takes_nothing_for_the_whole_drive_loses_nothing(live, tmp_path):
    run = live().start(program=[sys.executable, "-c", SLOW_DISK])
    run.until(lambda: run.bench.world.robot.path_m > 0.4)
    asked_t = run.until_moving()
    run.process.terminate()
    run.assert_stops_in_time(asked_t)
    assert run.log.stat().st_size == 0
    (tmp_path / "go").touch()
    status, result = run.finish()
    again = replay(run.log)
    assert (status, again.commands_match, again.ticks) == (0, True, result["timing"]["ticks"])


def test_a_dry_run_decides_but_never_moves(live):
    run = live(time_limit_s=1).start("drive", "--dry-run")
    status, result = run.finish()
    assert (status, result["reason"]) == (0, "time limit")
    assert any(tick.decided.v for tick in MissionLog(run.log).ticks())
    assert run.chassis.heard
    assert run.chassis.first_move_t is None


def test_a_dry_run_needs_no_base(live):
    status, result = live(base=None, time_limit_s=1).start("drive", "--dry-run").finish()
    assert (status, result["reason"], result["path_m"]) == (0, "time limit", 0)
