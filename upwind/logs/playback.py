"""Recorded ticks as the loop's clock, sensor and base."""

import time
from collections.abc import Iterable, Iterator, Sequence

from upwind.controller.samples import STOP, Command, Event, Sample

Batch = tuple[float, Sequence[Sample]]  # a tick's time and samples
LONGEST_WAIT_S = 2.0  # of wall time, across a gap in a log


class Playback:
    def __init__(self, batches: Iterable[Batch], speed: float | None = None) -> None:
        """With `speed`, ticks come at that multiple of their recorded pace; otherwise flat out."""
        self.played = 0  # ticks
        self.readings = 0
        self._batches = _paced(batches, speed) if speed else batches
        self._arrived: list[Sample] = []

    def ticks(self) -> Iterator[float]:
        for t, samples in self._batches:
            self._arrived += samples
            self.played += 1
            self.readings += sum(not isinstance(sample, Event) for sample in samples)
            yield t

    def poll(self, t: float) -> Sequence[Sample]:
        arrived, self._arrived = self._arrived, []
        return arrived

    def send(self, t: float, command: Command) -> Command:
        """Nothing moves: the recorded robot went its own way."""
        return STOP


def _paced(batches: Iterable[Batch], speed: float) -> Iterator[Batch]:
    due, before = 0.0, None
    for batch in batches:
        due = time.monotonic() if before is None else due + min((batch[0] - before) / speed, LONGEST_WAIT_S)
        time.sleep(max(due - time.monotonic(), 0.0))
        before = batch[0]
        yield batch
