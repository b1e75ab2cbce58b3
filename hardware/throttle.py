"""Which velocity belongs on the wire, and when."""

import math

from upwind.controller.samples import STOP, Command
from upwind.hardware.messages import Limits, Order

GRACE_S = 0.3  # how late the next command may be
REPEAT_S = 0.1  # a base with a timeout of its own must hear from a slow loop too
STOP_REPEATS = 5  # a base's commands may have no checksum or acknowledgement
STOP_SPACING_S = 0.02


class Throttle:
    """A command lives until the next is overdue, so a loop of any rate drives smoothly."""

    def __init__(self, rate_hz: float, command_period_s: float) -> None:
        self._lifetime = 1 / rate_hz + GRACE_S
        self._command_period = command_period_s
        self._wanted = STOP
        self._expires = -math.inf
        self._sent_at = -math.inf
        self.sent = STOP

    def order(self, order: Order, t: float) -> None:
        # Counted from its tick, so that a policy that comes back from a hang cannot act on old samples.
        self._wanted, self._expires = Command(order.v, order.w), min(order.t, t) + self._lifetime

    def cancel(self) -> None:
        self._wanted = STOP

    def due(self, t: float, limits: Limits) -> Command | None:
        """What to send now, if anything. A stop never waits."""
        command = limits.apply(self._wanted) if t < self._expires else STOP
        wait = REPEAT_S if command == self.sent else 0.0 if command == STOP else self._command_period
        if t - self._sent_at < wait:
            return None
        self.sent, self._sent_at = command, t
        return command
