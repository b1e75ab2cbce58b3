"""The controller's side of the I/O process: every sensor and the base as one object."""

import os
import select
import time
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Self

from upwind.controller.errors import InputError
from upwind.controller.samples import STOP, Command, Event, Gas, Pose, Sample, Wind
from upwind.controller.schema import Named
from upwind.controller.settings import RobotSettings, SensorSettings
from upwind.hardware.catalog import resolve_devices
from upwind.hardware.messages import (
    STANDSTILL,
    DeviceStats,
    Finding,
    Limits,
    Order,
    Plan,
    SensorPlan,
    Started,
    decode,
    encode,
)
from upwind.hardware.processes import end_process, piped_process
from upwind.hardware.rig import UNTRIED, Rig
from upwind.hardware.throttle import STOP_REPEATS
from upwind.hardware.transport import PORT_FAILURES, PortError, open_port

IO_PROCESS = "I/O process"  # the source of the fault when it dies
START_TIMEOUT_S = 30.0
HUNG_S = 1.0
EXIT_TIMEOUT_S = 3.0
PIPE_BYTES = 1 << 16


class SerialRobot:
    """A `Sensor` and a `Base`, inside a `with` block. Times are `time.monotonic()` less `epoch`.

    Bad settings raise `InputError` at once. Entering waits for the ports to open, and raises `PortError` if
    one does not, unless `require_ports` is false: then that port is a `fault` like one lost later.
    `rate_hz` is how often `send` will be called. With `dry_run` the base is only ever told to stop.
    """

    def __init__(
        self,
        sensors: Mapping[str, SensorSettings],
        drivers: Mapping[str, Named],
        base: Named | None,
        robot: RobotSettings,
        origin: tuple[float, float] | None = None,
        *,
        rate_hz: float,
        epoch: float,
        dry_run: bool = False,
        require_ports: bool = True,
    ) -> None:
        for name in sorted(sensors.keys() - drivers.keys()):
            raise InputError(f"sensors.{name}.driver: a real sensor needs one")
        devices = resolve_devices(sensors, drivers, base, origin)
        self.plan = Plan(
            sensors={
                name: SensorPlan(
                    measures=sensor.measures,
                    mount=sensor.mount,
                    driver=devices.drivers[name],
                    falls_with_gas=sensor.falls_with_gas
                    if "falls_with_gas" in sensor.model_fields_set
                    else None,
                )
                for name, sensor in sensors.items()
            },
            base=devices.base,
            robot=robot,
            origin=origin,
            rate_hz=rate_hz,
            epoch=epoch,
            dry_run=dry_run,
            require_ports=require_ports,
        )
        rig = Rig(self.plan, write=lambda port, data: None, emit=lambda sample: None)
        if not dry_run:
            _check_it_can_drive(rig, robot)
        self._base = rig.base
        self.has_odometry = rig.has_odometry
        self.has_pose = self.has_odometry or rig.has_fixes
        self.stats: dict[str, DeviceStats] = {stats.name: stats for stats in rig.stats()}  # as of `poll`
        self._limits = STANDSTILL
        self._started: Started | None = None
        self._samples: list[Sample] = []
        self._partial = b""
        self._running = False

    def now(self) -> float:
        return time.monotonic() - self.plan.epoch

    def __enter__(self) -> Self:
        self._process, self._orders, self._news = piped_process("upwind.hardware.io_process")
        self._running = True
        try:
            self._await_start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def poll(self, t: float) -> list[Sample]:
        if self._running and (not self._receive() or self.now() - self._heard_at > HUNG_S):
            self._process.kill()
            outcome = self._finish()
            self._samples.append(Event(t, "fault", IO_PROCESS, f"it died or hung; {outcome}"))
        self._samples.sort(key=attrgetter("t"))
        arrived = bisect_right(self._samples, t, key=attrgetter("t"))
        batch, self._samples = self._samples[:arrived], self._samples[arrived:]
        return batch

    def send(self, t: float, command: Command) -> Command:
        if not (self._running and self._started):
            return STOP
        try:
            os.write(self._orders, encode(Order(float(t), float(command.v), float(command.w))))
        except (BlockingIOError, BrokenPipeError):  # the next `poll` deals with it
            return STOP
        return self._limits.apply(command)

    def announce(self, finding: Finding) -> None:
        """Pass the mission's state on to the devices that publish it."""
        if self._running:
            with suppress(BlockingIOError, BrokenPipeError):
                os.write(self._orders, encode(finding))

    def close(self) -> None:
        """Stop the base and free the ports."""
        if self._running:
            self._finish()

    def _await_start(self) -> None:
        os.write(self._orders, self.plan.model_dump_json().encode() + b"\n")
        os.set_blocking(self._orders, False)
        os.set_blocking(self._news, False)
        deadline = self.now() + START_TIMEOUT_S
        # The stats come just after the start, and until then would make every port look lost.
        while self._started is None or any(each.port_problem == UNTRIED for each in self.stats.values()):
            readable, _, _ = select.select([self._news], [], [], max(0.0, deadline - self.now()))
            if not readable or not self._receive() or self.now() > deadline:
                raise PortError("the I/O process did not start")
        if self._started.error:
            raise PortError(self._started.error)

    def _receive(self) -> bool:
        """Take in what has come. False once the other end has closed."""
        try:
            data = os.read(self._news, PIPE_BYTES)
        except BlockingIOError:
            return True
        self._heard_at = self.now()
        *lines, self._partial = (self._partial + data).split(b"\n")
        for message in map(decode, lines):
            if isinstance(message, Gas | Wind | Pose | Event):
                self._samples.append(message)
            elif isinstance(message, DeviceStats):
                self.stats[message.name] = message
            elif isinstance(message, Limits):
                self._limits = message
            elif isinstance(message, Started):
                self._started = message
        # At a slow rate, data that the process wrote before it died must not hide its death for a tick.
        return bool(data) and self._process.poll() is None

    def _finish(self) -> str:
        """End the process, and say what became of the base."""
        self._running = False
        os.close(self._orders)
        os.close(self._news)
        exited_in_order = end_process(self._process, EXIT_TIMEOUT_S) == 0
        if self._base is None:
            return "there is no base to stop"
        if not exited_in_order:
            try:
                with open_port(self._base.settings.port, self._base.settings.baud) as port:
                    for _ in range(STOP_REPEATS):
                        port.write(self._base.drive(STOP))
                    port.write(self._base.closing())
            except (PortError, *PORT_FAILURES) as error:
                return f"the base could not be told to stop: {error}"
        return "the base was told to stop"


def _check_it_can_drive(rig: Rig, robot: RobotSettings) -> None:
    if rig.base is None:
        raise InputError("base: there is none to drive; add one, or make this a dry run")
    if not rig.has_fixes and not rig.has_odometry:
        raise InputError("base: it has no odometry, so add a sensor with 'measures: pose'")
    if not rig.has_fixes and robot.start is None:
        raise InputError("robot.start: odometry needs the x, y and yaw at which the robot begins")
