"""Wheel counts into distance and turn, through wraps, reboots and corrupt counts."""

from typing import NamedTuple

from upwind.controller.settings import RobotSettings
from upwind.firmware_interface.counters import signed
from upwind.hardware.driver import Wheels
from upwind.hardware.readings import Encoders

TIMING_SLACK_S = 0.1  # counts can arrive bunched together
PUSHED_SPEED = 1.0  # m/s; a robot may be pushed faster than it drives
SURPRISE_M = 0.01  # wheels do not change their step by this much from one count to the next
MAX_UNSEEN_S = 2.0  # for how long a base that was cut off may have driven on


class Travel(NamedTuple):
    """Motion since the previous counts."""

    distance: float  # m
    turn: float  # rad
    unseen: float | None = None  # after a restart of the counters, the metres that may have gone uncounted


class WheelOdometry:
    def __init__(self, wheels: Wheels, robot: RobotSettings) -> None:
        self._wheels = wheels
        fastest_rim = robot.max_speed + robot.max_turn_rate * wheels.wheel_base / 2
        self._top_speed = max(1.5 * fastest_rim, PUSHED_SPEED)
        self._last: Encoders | None = None
        self._suspect: Encoders | None = None
        self._last_step = (0.0, 0.0)
        self._speed = 0.0

    def update(self, counts: Encoders) -> Travel | None:
        """None for counts that cannot be believed yet."""
        last, suspect, self._suspect = self._last, self._suspect, None
        if last is None:
            self._last = counts
            return Travel(0.0, 0.0)
        left, right = self._step(last, counts)
        if self._was_zeroed(counts, left, right):
            return self._restart(last, counts)
        if not self._is_possible(last, counts):
            # One wild count is corruption. Two that agree are a counter that has started anew.
            if suspect and self._is_possible(suspect, counts):
                return self._restart(last, counts)
            self._suspect = counts
            return None
        self._last, self._last_step = counts, (left, right)
        if counts.t > last.t:
            self._speed = min(abs(left + right) / 2 / (counts.t - last.t), self._top_speed)
        return Travel((left + right) / 2, (right - left) / self._wheels.wheel_base)

    def _meters(self, ticks: int) -> float:
        return signed(ticks, self._wheels.counter_bits) / self._wheels.ticks_per_meter

    def _step(self, old: Encoders, new: Encoders) -> tuple[float, float]:
        return self._meters(new.left - old.left), self._meters(new.right - old.right)

    def _is_possible(self, old: Encoders, new: Encoders) -> bool:
        return max(map(abs, self._step(old, new))) <= self._top_speed * (new.t - old.t + TIMING_SLACK_S)

    def _was_zeroed(self, counts: Encoders, left: float, right: float) -> bool:
        """Speed cannot tell: during a reboot's silence the robot could have driven back to zero."""
        surprise = abs(left - self._last_step[0]) + abs(right - self._last_step[1])
        from_zero = abs(self._meters(counts.left)) + abs(self._meters(counts.right))
        return surprise > max(SURPRISE_M, 4 * from_zero)

    def _restart(self, last: Encoders, counts: Encoders) -> Travel:
        unseen = self._speed * min(counts.t - last.t, MAX_UNSEEN_S)
        self._last, self._last_step, self._speed = counts, (0.0, 0.0), 0.0
        return Travel(0.0, 0.0, unseen)
