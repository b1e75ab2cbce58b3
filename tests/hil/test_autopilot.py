"""ArduPilot Rover: the driver against a pymavlink peer, in simulated time and on a pseudo-terminal."""

import math

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from tests.hil.robots import (
    CLEAN_AIR,
    EASY_SITE,
    NEAR_ENOUGH_M,
    NOSE,
    VANE,
    config_of,
    fault,
    moves_between,
    sensor,
    stop_after,
)
from upwind import InputError, Pose, replay
from upwind.emulation.cable import Cable

BASE = {"name": "mavlink", "port": "/dev/pilot"}


def rover(frame="global"):
    pilot = sensor("pose", "mavlink", frame=frame, sigma=0.03)
    return {"base": BASE, "sensors": {"nose": NOSE, "vane": VANE, "pilot": pilot}}


@pytest.fixture
def asked(monkeypatch):
    """Gives every kind of message and command that has gone down a cable."""
    sent, carry = bytearray(), Cable.from_host

    def tap(cable, data, t):
        sent.extend(data)
        carry(cable, data, t)

    monkeypatch.setattr(Cable, "from_host", tap)
    return lambda: {getattr(m, "command", m.get_type()) for m in mav.MAVLink(None).parse_buffer(sent)}


LISTENING = {"HEARTBEAT", mav.MAV_CMD_SET_MESSAGE_INTERVAL}
DRIVING = LISTENING | {"SET_POSITION_TARGET_LOCAL_NED"}


@pytest.mark.parametrize("frame", ["global", "local"])
def test_a_mission_finds_the_source(stepped, tmp_path, frame):
    run = stepped(config_of(tmp_path, **rover(frame), **EASY_SITE), out=tmp_path)
    assert (run.result.status, run.result.collided, run.reasons) == ("found", False, set())
    assert run.result.error_m < NEAR_ENOUGH_M
    pose = [sample for sample in run.samples if isinstance(sample, Pose)][-1]
    assert math.dist(pose[1:3], run.world.robot.pose[:2]) < 0.2
    assert replay(run.result.log).commands_match


def circling(tmp_path, *faults):
    return config_of(tmp_path, **rover(), faults=faults, policy="circles", world=CLEAN_AIR, fault_limit_s=4)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("disarm", "base: it is disarmed"),
        ("mode", "base: it is in HOLD mode, not GUIDED"),
        ("silence", "it has stopped giving good frames"),
    ],
)
def test_it_holds_for_a_named_fault_and_goes_on_when_that_clears(stepped, tmp_path, asked, kind, reason):
    run = stepped(circling(tmp_path, fault(kind)), seconds=14)
    began_t = run.chassis.first_move_t + 1
    assert any(reason in given for given in run.reasons), run.reasons
    assert stop_after(run.chassis, began_t) - began_t <= 0.5
    assert not moves_between(run.chassis, began_t + 0.5, began_t + 2)
    assert moves_between(run.chassis, began_t + 2)
    assert asked() == DRIVING


def test_after_a_reboot_it_is_not_armed_again(stepped, tmp_path, asked):
    run = stepped(circling(tmp_path, fault("reboot", for_s=1)), seconds=30)
    assert (run.result.status, run.result.reason) == (
        "holding",
        "base: it is disarmed and in HOLD mode, not GUIDED",
    )
    assert not moves_between(run.chassis, run.chassis.first_move_t + 1.5)
    assert asked() == DRIVING


def test_an_autopilot_that_never_answers_is_a_fault_beside_another_pose_sensor(stepped, tmp_path):
    sensors = {"nose": NOSE, "mocap": sensor("pose", "lines", "mocap", yaw=2)}
    silent = [{"kind": "silence", "for_s": 100}]
    run = stepped(config_of(tmp_path, BASE, sensors, CLEAN_AIR, silent, policy="circles"), seconds=11)
    assert run.reasons == {"base link: it does not answer"}
    assert run.chassis.first_move_t is None


def test_only_an_autopilot_can_be_disarmed(stepped, tmp_path):
    with pytest.raises(InputError, match="'base' is not an autopilot"):
        stepped(config_of(tmp_path, faults=[fault("disarm")]))


def test_on_a_terminal_a_killed_controller_leaves_it_stopped(live, asked):
    run = live(**rover()).start()
    run.until_moving()
    run.process.kill()
    run.assert_still_since(run.assert_stops_in_time(run.now))
    assert asked() == DRIVING


def test_on_a_terminal_check_hears_a_disarmed_rover_but_will_not_move_it(live, asked):
    run = live(**rover(), faults=[{"kind": "disarm", "for_s": 1000}]).start("check", "--seconds", "2")
    status, report = run.finish()
    words = {finding["device"]: finding["words"] for finding in report["findings"]}
    assert (status, words["base"]) == (0, "it answers; it is disarmed"), report
    assert report["findings"][-1]["figures"]["x"] == pytest.approx(3.5, abs=0.2)
    assert asked() == LISTENING
    status, report = run.start("check", "--seconds", "2", "--move").finish()
    assert (status, report["findings"][-1]["words"]) == (1, "it cannot move: base: it is disarmed")
    assert run.chassis.first_move_t is None
