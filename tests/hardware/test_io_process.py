"""The real I/O process on pseudo-terminals. A stop counts only when it is seen on the wire."""

import errno
import os
import re
import signal
import socket
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest
import serial

from upwind.controller.errors import InputError
from upwind.controller.samples import STOP, Command, Event, Gas, Pose
from upwind.controller.schema import Named
from upwind.controller.settings import RobotSettings, SensorSettings
from upwind.hardware import transport
from upwind.hardware.robot import SerialRobot
from upwind.hardware.transport import PortError, open_port

AHEAD = Command(0.2, 0.0)
# A Create 2 never stops by itself.
DRIVING, STOPPED, CLOSING = bytes([145, 0, 200, 0, 200]), bytes([145, 0, 0, 0, 0]), bytes([150, 0, 128])
LIMIT_S = 0.5
PLACED = RobotSettings(start=(0, 0, 0))

CONTROLLER = """
import signal, sys, time
from upwind.controller.samples import Command
from upwind.controller.schema import Named
from upwind.controller.settings import RobotSettings
from upwind.hardware.robot import SerialRobot

# Under nohup or in a shell's background these are ignored, and this controller would live on.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
base, placed = Named(name="create2", port=sys.argv[1]), RobotSettings(start=(0, 0, 0))
# At this rate a command would live for 1.3 s, so it is not expiry that stops the base.
with SerialRobot({}, {}, base, placed, rate_hz=1, epoch=time.monotonic()) as robot:
    while True:
        robot.send(robot.now(), Command(0.2, 0.0))
        time.sleep(0.05)
"""


def serial_robot(base_port=None, nose=None, **options):
    sensors = {"nose": SensorSettings(measures="gas")} if nose else {}
    drivers = {"nose": Named(**nose)} if nose else {}
    base = Named(name="create2", port=base_port) if base_port else None
    options = {"rate_hz": 10, "epoch": time.monotonic() - 100, "dry_run": base is None, **options}
    return SerialRobot(sensors, drivers, base, PLACED, **options)


def lines(port):
    return {"name": "lines", "port": port}


def drive(robot, wheels):
    """Command motion until it shows on the wire, and return when it was last commanded."""
    for _ in range(1000):
        commanded_at = time.monotonic()
        robot.poll(robot.now())
        robot.send(robot.now(), AHEAD)
        if wheels.read(0.02).endswith(DRIVING):
            return commanded_at
    pytest.fail("the base was never driven")


def await_sample(robot, wanted):
    for _ in range(1500):
        for sample in robot.poll(robot.now()):
            if wanted(sample):
                return sample
        time.sleep(0.01)
    pytest.fail("the sample never came")


def await_event(robot, name):
    return await_sample(robot, lambda sample: isinstance(sample, Event) and sample.name == name)


def test_samples_are_stamped_on_arrival_and_given_once(wire):
    nose = wire()
    with serial_robot(nose=lines(nose.port)) as robot:
        assert robot.stats["nose"].port_problem == ""
        before = robot.now()
        nose.write(b"12\nhello\n412\n")
        while robot.stats["nose"].good == 0:
            assert robot.poll(before) == []  # it had not arrived by then
            time.sleep(0.01)
        (gas,) = robot.poll(robot.now())
        assert (gas.sensor, gas.value) == ("nose", 412)
        assert 100 < before < gas.t < robot.now()
        assert robot.poll(robot.now()) == []
        assert robot.stats["nose"][:7] == ("nose", nose.port, "", 13, 1, 1, 1)


def test_a_controller_that_hangs_with_its_pipe_full_cannot_keep_the_base_moving(wire):
    wheels, nose = wire(), wire()
    with serial_robot(wheels.port, lines(nose.port)) as robot:
        for _ in range(8):  # more samples than a pipe holds
            nose.write(b"1\n" * 400)
            time.sleep(0.05)
        wheels.read()
        commanded_at = time.monotonic()
        robot.send(robot.now(), AHEAD)
        wheels.read_until(DRIVING + STOPPED)
        assert time.monotonic() - commanded_at < 0.1 + LIMIT_S  # it hangs in the tick after
        assert robot.send(robot.now(), AHEAD) == AHEAD
        wheels.read_until(DRIVING)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_to_the_controllers_whole_group_stops_the_base(wire, name):
    wheels = wire()
    command = [sys.executable, "-c", CONTROLLER, wheels.port]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.DEVNULL, start_new_session=True) as controller:
        try:
            wheels.read_until(DRIVING)
            os.killpg(controller.pid, getattr(signal, name))
            signalled_at = time.monotonic()
            sent = wheels.read_until(STOPPED)
            assert time.monotonic() - signalled_at < LIMIT_S
            sent += b"" if CLOSING in sent else wheels.read_until(CLOSING)
            assert sent.endswith(STOPPED * 5 + CLOSING)
        finally:
            controller.kill()


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP", "SIGINT", "SIGTERM", "SIGHUP"])
def test_the_loss_of_the_io_process_stops_the_base_and_is_a_fault(wire, name):
    wheels = wire()
    with serial_robot(wheels.port, rate_hz=1) as robot:
        drive(robot, wheels)
        robot._process.send_signal(getattr(signal, name))
        assert "the base was told to stop" in await_event(robot, "fault").detail
        assert wheels.read_until(CLOSING).endswith(STOPPED * 5 + CLOSING)
        assert (robot.send(robot.now(), AHEAD), robot.poll(robot.now())) == (STOP, [])


def test_not_a_number_stops_the_base_and_so_does_closing(wire):
    wheels = wire()
    with serial_robot(wheels.port, rate_hz=1) as robot:
        commanded_at = drive(robot, wheels)
        assert robot.send(robot.now(), Command(float("nan"), 0.0)) == STOP
        wheels.read_until(STOPPED)
        assert time.monotonic() - commanded_at < LIMIT_S
        drive(robot, wheels)
    assert wheels.read_until(CLOSING).endswith(STOPPED * 5 + CLOSING)
    open_port(wheels.port, 9600).close()


def test_a_dry_run_never_drives(wire):
    wheels = wire()
    with serial_robot(wheels.port, dry_run=True) as robot:
        assert robot.send(robot.now(), AHEAD) == STOP
        time.sleep(0.2)
    sent = wheels.read_until(CLOSING)
    assert sent.count(bytes([145])) == sent.count(STOPPED) > 5


def test_an_unplugged_base_is_a_fault_and_comes_back_stopped(wire):
    wheels = wire()
    with serial_robot(wheels.port, rate_hz=1) as robot:
        drive(robot, wheels)
        wheels.unplug()
        assert await_event(robot, "fault").source == wheels.port
        wheels.plug()
        assert await_event(robot, "fault_cleared").source == wheels.port
        assert DRIVING not in wheels.read_until(STOPPED * 3)
        drive(robot, wheels)


def test_a_port_that_takes_no_bytes_does_not_delay_the_stop(wire):
    wheels, nose = wire(), wire()
    with serial_robot(wheels.port, {"name": "minirae", "port": nose.port}, rate_hz=1) as robot:
        drive(robot, wheels)
        termios.tcflow(nose._slave, termios.TCOOFF)
        blocked_at = time.monotonic()
        wheels.read_until(STOPPED)
        assert time.monotonic() - blocked_at < 0.1 + 0.25 + LIMIT_S  # the next poll, and its timeout
        assert await_event(robot, "fault")[2:] == (nose.port, "the device takes no more bytes")


def test_a_url_serves_as_a_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"socket://127.0.0.1:{server.getsockname()[1]}"
        with serial_robot(nose=lines(url)) as robot, server.accept()[0] as device:
            device.sendall(b"\n412\n")
            assert await_sample(robot, lambda sample: isinstance(sample, Gas)).value == 412


def test_a_bridge_gives_gas_and_pose_over_one_port(wire):
    board, unread, ticks = wire(), b"", 0
    base = Named(name="arduino_bridge", port=board.port, wheel_base=0.3, ticks_per_meter=3000)
    nose = {"nose": SensorSettings(measures="gas")}, {"nose": Named(name="arduino_bridge", pin=3)}
    samples = []
    with SerialRobot(*nose, base, PLACED, rate_hz=10, epoch=time.monotonic()) as robot:
        while not any(isinstance(sample, Pose) and sample.x > 0.1 for sample in samples):
            assert robot.now() < 20
            robot.send(robot.now(), AHEAD)
            *requests, unread = (unread + board.read(0.02)).split(b"\r")
            for request in requests:
                ticks += 20 * (request == b"m 20 20")
                board.write({b"e": b"%d %d" % (ticks, ticks), b"a 3": b"412"}.get(request, b"OK") + b"\r\n")
            samples += robot.poll(robot.now())
    assert {sample.value for sample in samples if isinstance(sample, Gas)} == {412}
    assert {(sample.y, sample.yaw) for sample in samples if isinstance(sample, Pose)} == {(0, 0)}


def test_the_manuals_own_driver_works_as_a_plug_in(wire, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/devices.md").read_text().split("## Adding a driver")[1]
    (tmp_path / "my_drivers.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    metadata = tmp_path / "my_drivers-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: my-drivers\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[upwind.drivers]\ndgs = my_drivers:Dgs\n")
    monkeypatch.syspath_prepend(tmp_path)
    nose = wire()
    with serial_robot(nose={"name": "dgs", "port": nose.port}) as robot:
        nose.read_until(b"\r")
        nose.write(b"071421030446, 875, 23, 19, 2111737, 23956, 19605\r\n" * 2)
        assert await_sample(robot, lambda sample: isinstance(sample, Gas)).value == 875


def test_a_missing_port_is_refused_at_the_start_unless_it_may_come_later(wire):
    wheels, nose = wire(), wire()
    nose.unplug()
    with (
        pytest.raises(PortError, match=f"no such port {nose.port}"),
        serial_robot(wheels.port, lines(nose.port)),
    ):
        pytest.fail("it started")
    assert wheels.read_until(CLOSING).endswith(STOPPED + CLOSING)
    with serial_robot(nose=lines(nose.port), require_ports=False) as robot:
        assert "no such port" in await_event(robot, "fault").detail
        nose.plug()
        await_event(robot, "fault_cleared")


def test_a_missing_port_lists_those_present(tmp_path, monkeypatch):
    monkeypatch.setattr(
        transport, "comports", lambda: [serial.tools.list_ports_common.ListPortInfo("/dev/x")]
    )
    with pytest.raises(PortError, match="ports present: /dev/x"):
        open_port(str(tmp_path / "none"), 9600)


def test_a_busy_port_is_explained(wire):
    port = wire().port
    with open_port(port, 9600), pytest.raises(PortError, match="is busy"):
        open_port(port, 9600)


def test_a_forbidden_port_is_explained(wire, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")  # file modes would not stop root

    port = wire().port
    with monkeypatch.context() as patch, pytest.raises(PortError, match=r"no permission.*dialout"):  # noqa: PT012
        patch.setattr(os, "open", refuse)
        open_port(port, 9600)


@pytest.mark.parametrize(
    ("sensors", "base", "message"),
    [
        ({"nose": SensorSettings(measures="gas")}, None, "sensors.nose.driver"),
        ({}, None, "base: there is none"),
        ({}, Named(name="create2", port="p"), "robot.start"),
        ({}, Named(name="upwind", port="p", wheel_base=1, ticks_per_meter=1, encoders=False), "no odometry"),
    ],
)
def test_a_robot_that_cannot_be_driven_is_refused(sensors, base, message):
    with pytest.raises(InputError, match=message):
        SerialRobot(sensors, {}, base, RobotSettings(), rate_hz=10, epoch=0.0)
