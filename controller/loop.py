"""The one loop behind driving, simulation and replay, and the clocks that pace it."""

import gc
import itertools
import math
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple, Protocol

from upwind.controller.interfaces import Base, Clock, Sensor
from upwind.controller.samples import STOP, Command, Sample


class Stepper(Protocol):
    def step(self, t: float, samples: Sequence[Sample]) -> Command: ...


class Tick(NamedTuple):
    t: float
    samples: list[Sample]
    decided: Command
    sent: Command


def run_loop(
    controller: Stepper, sensors: Sequence[Sensor], base: Base, clock: Clock
) -> Generator[Tick, None, None]:
    """Yield each tick once its command is sent. However it ends or is closed, the base is told to stop."""
    t = 0.0
    try:
        for t in clock.ticks():
            samples = [sample for sensor in sensors for sample in sensor.poll(t)]
            decided = controller.step(t, samples)
            yield Tick(t, samples, decided, base.send(t, decided))
    finally:
        base.send(t, STOP)


class SteppedClock:
    """Runs flat out."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz

    def ticks(self) -> Iterator[float]:
        return (index / self._rate_hz for index in itertools.count())


class Timing(NamedTuple):
    ticks: int
    overruns: int  # ticks that were still at work when the next was due
    late_p99_ms: float  # how late ticks began


class WallClock:
    """Ticks are due at whole periods from `epoch` on the monotonic clock, so errors never add up.

    A tick that cannot begin on time is left out, never made up in a burst.
    """

    def __init__(
        self,
        rate_hz: float,
        epoch: float | None = None,
        now: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._rate_hz = rate_hz
        self._epoch = epoch
        self._now = now
        self._sleep = sleep
        self._overruns = 0
        self._late_ms: Counter[float] = Counter()

    def ticks(self) -> Iterator[float]:
        gc.freeze()  # a full collection over the imported libraries would take many ticks
        try:
            now = self._now()
            epoch = now if self._epoch is None else self._epoch
            index = math.ceil((now - epoch) * self._rate_hz)
            while True:
                due = epoch + index / self._rate_hz
                self._sleep(max(due - self._now(), 0.0))
                late_s = self._now() - due
                self._late_ms[round(1000 * late_s, 2)] += 1
                yield (index + max(int(late_s * self._rate_hz), 0)) / self._rate_hz
                upcoming = max(math.ceil((self._now() - epoch) * self._rate_hz), index + 1)
                self._overruns += upcoming > index + 1
                index = upcoming
        finally:
            gc.unfreeze()

    @property
    def timing(self) -> Timing:
        ticks = self._late_ms.total()
        values = sorted(self._late_ms)
        counted = itertools.accumulate(self._late_ms[value] for value in values)
        p99 = next(
            (value for value, count in zip(values, counted, strict=True) if count >= 0.99 * ticks), 0.0
        )
        return Timing(ticks, self._overruns, p99)
