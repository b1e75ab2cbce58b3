"""What an emulator is: the device's end of a protocol, without I/O. None of them uses a driver's code."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import reduce
from operator import xor
from random import Random
from typing import Any, ClassVar

from upwind.controller.interfaces import Sensor
from upwind.controller.settings import SensorSettings
from upwind.emulation.chassis import Chassis

STALE_PERIODS = 2.5


@dataclass
class Probe:
    """A simulated sensor inside a device."""

    sensor: SensorSettings
    driver: Any  # the driver's settings, which say how the device has been set up
    source: Sensor
    rate_hz: float
    fresh: list[Any] = field(default_factory=list)  # the samples of the latest step
    latest: Any = None  # None during an outage

    def advance_to(self, t: float) -> None:
        self.fresh = list(self.source.poll(t))
        if self.fresh:
            self.latest = self.fresh[-1]
        elif self.latest and t - self.latest.t > STALE_PERIODS / self.rate_hz:
            self.latest = None


class Device(ABC):
    """One box on a cable, with its sensors by name and, if it is the base, the chassis."""

    banner: ClassVar[bytes] = b""
    has_bumper: ClassVar[bool] = False
    has_modes: ClassVar[bool] = False  # it can be disarmed, or switched to another mode
    # Set by the bench:
    origin = (0.0, 0.0)  # latitude and longitude of (0, 0), in degrees
    rng: Random
    faults: Collection[str] = ()  # the kinds in force on its cable

    def __init__(self, probes: dict[str, Probe], chassis: Chassis | None) -> None:
        self.probes = probes
        self.chassis = chassis

    @property
    def probe(self) -> Probe:
        """The sensor of a device that has only one."""
        return next(iter(self.probes.values()))

    def boot(self, t: float) -> bytes:
        """Begin afresh, as at power-up, and return what is printed then."""
        return self.banner

    @abstractmethod
    def step(self, heard: bytes, t: float) -> bytes:
        """Take the host's bytes, and return all that the device has to say by time `t`."""


class Metronome:
    """A beat that was missed is left out."""

    def __init__(self, period_s: float, t: float) -> None:
        self._period_s = period_s
        self._due = t

    def beats(self, t: float) -> bool:
        if t < self._due:
            return False
        self._due += self._period_s * (1 + (t - self._due) // self._period_s)
        return True


class Lines:
    """Cuts the host's bytes into commands."""

    MAX_BYTES = 64

    def __init__(self, end: bytes) -> None:
        self._end = end
        self._partial = b""

    def feed(self, data: bytes) -> list[str]:
        *lines, partial = (self._partial + data).split(self._end)
        self._partial = partial[-self.MAX_BYTES :]
        return [line.decode("ascii", "replace").strip() for line in lines]


def xor_checksum(text: str) -> str:
    return f"{reduce(xor, text.encode()):02X}"


def nmea_sentence(body: str) -> bytes:
    return f"${body}*{xor_checksum(body)}\r\n".encode()


def counts(value: float, most: int) -> int:
    return min(max(round(value), 0), most)
