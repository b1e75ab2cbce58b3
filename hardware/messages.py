"""What passes between the controller's process and the I/O process: one JSON array a line."""

import json
import math
from typing import Any, NamedTuple

from upwind.controller.samples import STOP, Command, Event, Gas, Pose, Wind
from upwind.controller.schema import Named, Number, Placement, Settings
from upwind.controller.settings import RobotSettings


class SensorPlan(Settings):
    measures: str
    mount: Placement
    driver: Named
    falls_with_gas: bool | None = None  # None unless the config states it


class Plan(Settings):
    """All that the I/O process is told. The choices have been through `resolve_devices`."""

    sensors: dict[str, SensorPlan]
    base: Named | None = None
    robot: RobotSettings = RobotSettings()
    origin: tuple[float, float] | None = None
    rate_hz: Number = 10.0
    epoch: float = 0.0
    dry_run: bool = False
    require_ports: bool = True


class Order(NamedTuple):
    """A command, with the time of the tick that decided it."""

    t: float
    v: float
    w: float


class Finding(NamedTuple):
    """How the mission stands, for devices that pass it on."""

    status: str
    estimate: tuple[float, float, float] | None  # x, y and radius95


class Limits(NamedTuple):
    """The most that the base may do at present."""

    speed: float
    turn_rate: float

    def apply(self, command: Command) -> Command:
        """Slow down along the same arc."""
        if not (self.speed and math.isfinite(command.v) and math.isfinite(command.w)):
            return STOP
        excess = max(1.0, abs(command.v) / self.speed, abs(command.w) / self.turn_rate)
        return Command(command.v / excess, command.w / excess)


STANDSTILL = Limits(0.0, 0.0)


class DeviceStats(NamedTuple):
    """Totals since the start for a sensor or the base. Channels of one device share its frame counts."""

    name: str
    port: str
    port_problem: str  # empty while the port is open
    bytes_received: int
    good: int  # frames
    rejected: int  # frames
    readings: int  # gas or wind samples, fixes, or wheel counts
    problem: str  # why the latest rejected frame was rejected


class Started(NamedTuple):
    error: str  # empty if every port that must open did


Message = Gas | Wind | Pose | Event | Order | Finding | Limits | DeviceStats | Started
_TYPES: dict[str, Any] = {kind.__name__: kind for kind in Message.__args__}


def encode(message: Message) -> bytes:
    return json.dumps([type(message).__name__, *message], separators=(",", ":")).encode() + b"\n"


def decode(line: bytes) -> Message:
    kind, *fields = json.loads(line)
    message: Message = _TYPES[kind](*fields)
    return message
