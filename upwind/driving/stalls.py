"""Naming a loop that stalls or hangs. The I/O process has stopped the base long before."""

import signal
import time
from collections.abc import Callable
from typing import Any, Self

from upwind.controller.samples import Event
from upwind.hardware.throttle import GRACE_S

LOOP = "control loop"  # the source of these events
ALARM_PERIOD_S = 0.5
LEAST_PATIENCE_S = 2.0


class Hung(BaseException):
    """Not an `Exception`, which the controller would catch on a policy's behalf."""


class Stalls:
    """A `Sensor` that notes a late tick. Inside `with`, it raises `Hung` in a tick that does not end.

    It waits for `limit_s`, or only briefly once `hurried()` says that the operator wants to stop.
    """

    def __init__(self, rate_hz: float, limit_s: float, hurried: Callable[[], bool]) -> None:
        self._period_s = 1 / rate_hz
        self._limit_s = max(limit_s, LEAST_PATIENCE_S)
        self._hurried = hurried
        self._polled_at: float | None = None
        self._handler_before: Any = None

    def __enter__(self) -> Self:
        self._handler_before = signal.signal(signal.SIGALRM, self._check)
        signal.setitimer(signal.ITIMER_REAL, ALARM_PERIOD_S, ALARM_PERIOD_S)
        return self

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, self._handler_before)

    def poll(self, t: float) -> list[Event]:
        late_s, self._polled_at = self._late_s(), time.monotonic()
        if late_s > GRACE_S:
            return [Event(t, "note", LOOP, f"it stalled for {late_s:.1f} s, so the base was stopped")]
        return []

    def _late_s(self) -> float:
        return 0.0 if self._polled_at is None else time.monotonic() - self._polled_at - self._period_s

    def _check(self, *_: object) -> None:
        if (late_s := self._late_s()) > (LEAST_PATIENCE_S if self._hurried() else self._limit_s):
            self._polled_at = None
            raise Hung(f"it hung for {late_s:.0f} s, probably in the policy")
