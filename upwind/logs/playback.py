"""Recorded ticks as the loop's clock, sensor and base."""

from collections.abc import Iterable, Iterator, Sequence

from upwind.controller.samples import STOP, Command, Event, Sample


class Playback:
    def __init__(self, batches: Iterable[tuple[float, list[Sample]]]) -> None:
        self.played = 0  # ticks
        self.readings = 0
        self._batches = batches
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
