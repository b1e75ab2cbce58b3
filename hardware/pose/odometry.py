"""Wheel counts, or a base's own odometry, into distance and turn, through wraps, reboots and corruption."""

import math
from typing import NamedTuple

from upwind.controller.perception.frames import rotate, wrap
from upwind.controller.settings import RobotSettings
from upwind.firmware_interface.counters import signed
from upwind.hardware.driver import Wheels
from upwind.hardware.readings import Encoders, Reckoning

TIMING_SLACK_S = 0.1  # counts can arrive bunched together
NETWORK_SLACK_S = 0.3  # messages more so, and some are lost
PUSHED_SPEED = 1.0  # m/s; a robot may be pushed faster than it drives
PUSHED_TURN_RATE = 3.0  # rad/s
AT_ZERO = 0.001  # m and rad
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


class ReckonedOdometry:
    """For a base that counts its own pose. Only the changes are used, so its frame does not matter."""

    def __init__(self, robot: RobotSettings) -> None:
        self._top_speed = max(1.5 * robot.max_speed, PUSHED_SPEED)
        self._top_turn_rate = max(1.5 * robot.max_turn_rate, PUSHED_TURN_RATE)
        self._last: Reckoning | None = None
        self._speed = 0.0

    def update(self, now: Reckoning) -> Travel:
        last, self._last = self._last or now, now
        elapsed, turn = now.t - last.t, wrap(now.yaw - last.yaw)
        ahead, aside = rotate(now.x - last.x, now.y - last.y, -last.yaw - turn / 2)
        chord = math.hypot(ahead, aside)
        needed_s = max(chord / self._top_speed, abs(turn) / self._top_turn_rate)
        zeroed = max(map(abs, now[1:])) < AT_ZERO and max(chord, abs(turn)) > 5 * SURPRISE_M
        if zeroed or needed_s > elapsed + NETWORK_SLACK_S:
            unseen, self._speed = self._speed * min(elapsed, MAX_UNSEEN_S), 0.0
            return Travel(0.0, 0.0, unseen)
        if elapsed > 0:
            self._speed = min(chord / elapsed, self._top_speed)
        return Travel(ahead * (turn / 2 / math.sin(turn / 2) if turn else 1.0), turn)
