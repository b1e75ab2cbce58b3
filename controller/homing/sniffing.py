"""Raw readings of every channel, gathered into sniffs of about a second."""

from collections import deque
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from upwind.controller.kernels import Vector
from upwind.controller.perception.frames import compose
from upwind.controller.perception.pipeline import MAX_POSE_GAP_S, Perception
from upwind.controller.samples import Gas
from upwind.controller.settings import ControllerSettings

SNIFF_S = 1.0
GLITCH = 20.0  # usual ranges of a sniff; a reading this far from its neighbours is a garbled one


class Sniff(NamedTuple):
    t: float
    place: Vector  # of the noses, in the pose's frame
    levels: Vector  # each channel's mean reading
    counts: Vector  # of the readings in each mean
    mission_s: float  # since the first reading, warm or not


class _Channel:
    def __init__(self) -> None:
        self.readings: list[Gas] = []
        self._ranges: deque[float] = deque(maxlen=15)

    def close(self) -> tuple[float, float, int]:
        """The mean time and value of the readings so far, and their number."""
        values = [reading.value for reading in self.readings]
        self._ranges.append(max(values) - min(values))
        if limit := GLITCH * median(self._ranges):
            middle = sorted(values)[len(values) // 2]
            values = [value for value in values if abs(value - middle) <= limit]
        t = fmean([reading.t for reading in self.readings])
        self.readings = []
        return t, fmean(values), len(values)


class Sniffer(Perception):
    """Perception with no detectors, since homing needs the levels that they subtract."""

    def __init__(self, settings: ControllerSettings, channels: Sequence[str]) -> None:
        super().__init__(settings.model_copy(update={"sensors": settings.measuring("wind")}))
        self._gas = settings.measuring("gas")
        self._channels = {name: _Channel() for name in channels}
        x, y, _ = np.mean([self._gas[name].mount for name in channels], axis=0).tolist()
        self._mount = (x, y, 0.0)
        self._first_t: dict[str, float] = {}
        self._warm: set[str] = set()

    @property
    def warm(self) -> bool:
        return len(self._warm) == len(self._gas)

    def is_warm(self, nose: str) -> bool:
        return nose in self._warm

    def sniff(self, sample: Gas) -> Sniff | None:
        """Take a reading. A sniff ends once it has lasted its time and every channel has spoken."""
        name = sample.sensor
        if sample.t - self._first_t.setdefault(name, sample.t) >= self._gas[name].warmup_s:
            self._warm.add(name)
        if name not in self._channels or not self.warm:
            return None
        ended, own, channels = None, self._channels[name].readings, self._channels.values()
        if own and sample.t - own[0].t > SNIFF_S - 1e-6:
            if all(channel.readings for channel in channels):
                times, levels, counts = np.array([channel.close() for channel in channels]).T.copy()
                t = float(times.mean())
                if self.track.knows(t, MAX_POSE_GAP_S):
                    place = np.array(compose(self.track.at(t), self._mount)[:2])
                    ended = Sniff(t, place, levels, counts, max(t - min(self._first_t.values()), 0.0))
            else:
                del own[0]  # a slower channel is awaited, and all should describe the same place
        self._channels[name].readings.append(sample)
        return ended
