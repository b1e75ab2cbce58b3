"""Noticing that a stream has gone silent."""

import math
from collections import deque
from statistics import median_low

# The robot must stop within 0.5 s or three periods, whichever is longer. The rest is for the wire.
SILENT_S = 0.4
SILENT_PERIODS = 2.5
SLOWEST_PERIOD_S = 1.0  # assumed until a period has been measured


class Watchdog:
    """Learns a stream's period. It barks at one that has not begun only after `expect_by`."""

    def __init__(self) -> None:
        self.deadline = math.inf
        self._fed_at: float | None = None
        self._periods: deque[float] = deque(maxlen=9)

    @property
    def knows_period(self) -> bool:
        return bool(self._periods)

    @property
    def was_fed(self) -> bool:
        return self._fed_at is not None

    def expect_by(self, t: float) -> None:
        self.deadline = min(self.deadline, t)

    def feed(self, t: float) -> None:
        if self._fed_at is not None and t > self._fed_at:
            self._periods.append(t - self._fed_at)
        self._fed_at = t
        period = median_low(self._periods or [SLOWEST_PERIOD_S])
        self.deadline = t + max(SILENT_S, SILENT_PERIODS * period)
