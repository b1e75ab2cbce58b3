"""What a driver is: a device's protocol, without I/O. Bytes go in with their arrival time."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from upwind.controller.samples import Command, Event
from upwind.controller.schema import Positive, Settings
from upwind.hardware.messages import Finding
from upwind.hardware.readings import Reading

BASE = "base"  # the base's name in events and statistics

Baud = Annotated[int, Field(ge=50, le=12_000_000)]
PollRate = Annotated[Positive, Field(le=100)]  # Hz
Framing = Literal["tagged", "bare", "binary"]


class PortSettings(Settings):
    """Every driver's settings derive from these, and give `baud` the device's default."""

    link_keys: ClassVar[tuple[str, ...]] = ("port", "baud")  # what a channel of the base takes from the base

    port: Annotated[str, Field(min_length=1)]
    """A device path or a pyserial URL. A channel of a base of the same name takes the base's."""
    baud: Baud
    """Of the port."""

    def framing(self) -> Framing:
        """What can share the port: text that names itself, and one source of bare numbers."""
        return "tagged"

    def needs_origin(self) -> bool:
        """Whether these settings make the driver give `GeoFix`, for one that does not always."""
        return False


class Rejected(ValueError):
    """A frame that is damaged, or that says it holds no valid reading. The message is for the user."""


class Driver(ABC):
    """Decodes one device for the sensor called `name`."""

    Settings: ClassVar[type[PortSettings]]
    measures: ClassVar[str] = "gas"
    needs_origin: ClassVar[bool] = False  # true if it gives `GeoFix`
    is_fused: ClassVar[bool] = False  # true if its fixes already allow for the robot's motion
    warmup_s: ClassVar[float] = 0.0  # the sensor's `warmup_s` where the config gives none
    poll_period_s = 1.0
    # Set before the port opens:
    dry_run = False
    falls_with_gas: bool | None = None  # the sensor's, if the config states it

    def __init__(self, name: str, settings: Any) -> None:
        self.name = name
        self.settings = settings
        self.good = 0
        self.rejected = 0
        self.problem = ""  # why the latest rejected frame was rejected
        self._fault = ""

    @abstractmethod
    def feed(self, data: bytes, t: float) -> list[Reading]:
        """The readings completed by `data`, however the stream is cut up. Never raises on bad bytes."""

    def opening(self, t: float) -> bytes:
        """Called each time the port opens: forget partial frames, and return what to send."""
        return b""

    def polling(self, t: float) -> bytes:
        """What to send every `poll_period_s`."""
        return b""

    def closing(self) -> bytes:
        return b""

    def announce(self, finding: Finding) -> bytes:
        """What tells the other end how the mission stands. Only a port's first driver is asked."""
        return b""

    def set_fault(self, t: float, detail: str, source: str | None = None) -> list[Reading]:
        """The event, if any, that changes the standing fault to this one. An empty `detail` clears it."""
        before, self._fault = self._fault, detail
        event = Event(t, "fault" if detail else "fault_cleared", source or self.name, detail)
        return [] if detail == before else [event]

    def adopt(self, sensor: str, settings: PortSettings) -> bool:
        """Take on another sensor of the same port, if it is a channel of this device."""
        return False

    def reject(self, problem: str) -> None:
        self.rejected += 1
        self.problem = problem


class Wheels(NamedTuple):
    wheel_base: float  # m
    ticks_per_meter: float
    counter_bits: int

    def speeds(self, command: Command) -> tuple[float, float]:
        """Left and right rim speed in m/s."""
        turn = command.w * self.wheel_base / 2
        return command.v - turn, command.v + turn


class BaseDriver(Driver):
    """A differential-drive base."""

    wheels: Wheels | None = None  # set by a base that gives `Encoders`
    reckons = False  # set by a base that gives `Reckoning`
    must_answer: ClassVar[bool] = False  # true if it moves only once heard, though no pose may come from it
    command_period_s: ClassVar[float] = 0.02  # faster commands would queue on the wire ahead of a stop

    @abstractmethod
    def drive(self, command: Command) -> bytes:
        """The bytes that set a finite velocity."""
