"""What the loop is handed. Simulated, serial and logged devices all look like this."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from upwind.controller.samples import Command, Sample


class Sensor(Protocol):
    def poll(self, t: float) -> Sequence[Sample]:
        """The samples that have arrived by time `t`, oldest first, each given once. Never blocks."""


class Base(Protocol):
    def send(self, t: float, command: Command) -> Command:
        """Drive at `command` from time `t`, and return what was passed on to the motors. Never blocks."""


class Clock(Protocol):
    def ticks(self) -> Iterator[float]:
        """Yield each tick's time in seconds when it is due."""
