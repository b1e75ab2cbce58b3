"""Are the inputs alive and sane? Names each fault that must stop the robot."""

import math
from collections import deque

from upwind.controller.samples import Event

STOP_WITHIN_S = 0.5  # of a stream's last good sample,
STOP_WITHIN_PERIODS = 3  # or this many of its periods if that is longer
SENDING_S = 0.05  # allowance for getting the stop onto the wire
MAX_DELAY_S = 3.0  # a sample stamped further than this from the tick says nothing about now
FIRST_SAMPLE_S = 15.0


class _Stream:
    def __init__(self, name: str) -> None:
        self.name = name
        self.stamp = -math.inf
        self.good_t = -math.inf
        self.problem = ""
        self.gaps: deque[float] = deque(maxlen=15)

    def period(self) -> float:
        """A high quantile of the gaps, since samples may come in bursts and one outage is no guide."""
        return sorted(self.gaps)[len(self.gaps) * 3 // 4] if self.gaps else MAX_DELAY_S


class Health:
    def __init__(self, sensors: list[str], rate_hz: float) -> None:
        self._streams = {name: _Stream(name) for name in sensors}
        self._tick_s = 1 / rate_hz
        self._reported: dict[str, str] = {}
        self._first_t: float | None = None

    @property
    def all_heard(self) -> bool:
        return all(stream.gaps for stream in self._streams.values())

    def accept(self, t: float, name: str, stamp: float, finite: bool) -> bool:
        """Note a sample that arrived by time `t`, and say whether it can be used."""
        stream = self._streams[name]
        if not (finite and math.isfinite(stamp)):
            stream.problem = "gave a value that is not a finite number"
            return False
        if stamp - t > MAX_DELAY_S:
            stream.problem = f"is stamped {stamp - t:.0f} s in the future"
            return False
        if stamp < stream.stamp:
            return False
        if stamp > stream.stamp:
            if stream.stamp > -math.inf:
                stream.gaps.append(stamp - stream.stamp)
            stream.stamp = stamp
            stream.good_t = min(max(stamp, t - self._tick_s), t)
            stream.problem = f"is stamped {t - stamp:.0f} s in the past" if t - stamp > MAX_DELAY_S else ""
        return True

    def report(self, event: Event) -> None:
        if event.name == "fault":
            self._reported[event.source] = f"{event.source}: {event.detail or 'fault'}"
        elif event.name == "fault_cleared":
            self._reported.pop(event.source, None)

    def fault(self, t: float) -> str | None:
        if self._first_t is None:
            self._first_t = t
        for reported in self._reported.values():
            return reported
        for stream in self._streams.values():
            if stream.problem:
                return f"{stream.name} {stream.problem}"
            if stream.good_t == -math.inf:
                if t - self._first_t > FIRST_SAMPLE_S:
                    return f"{stream.name} has sent nothing"
            elif self._is_stale(stream, t - stream.good_t):
                return f"{stream.name} is silent"
        return None

    def _is_stale(self, stream: _Stream, age: float) -> bool:
        """Whether waiting for one more tick would be too late."""
        by_next_tick = age + self._tick_s + SENDING_S
        if by_next_tick <= STOP_WITHIN_S:
            return False
        period = stream.period()
        return by_next_tick > STOP_WITHIN_PERIODS * period and age > max(1.5 * period, 0.99 * self._tick_s)
