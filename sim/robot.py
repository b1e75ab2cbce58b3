"""A differential-drive robot with acceleration limits."""

import math

from upwind.controller.kernels import shared
from upwind.controller.perception.frames import Placement, drive_arc
from upwind.controller.samples import STOP, Command
from upwind.controller.settings import RobotSettings


class Robot:
    def __init__(self, settings: RobotSettings, start: Placement) -> None:
        self.pose = start
        self.target = STOP
        self.motion = STOP
        self.path_m = 0.0
        self._settings = settings
        # The wheels are about a radius from the centre, so their limit bounds the turn's too.
        self.max_turn_accel = max(settings.max_accel / max(settings.radius, 1e-3), 2 * settings.max_turn_rate)

    @property
    def velocity(self) -> Placement:
        """World-frame vx, vy and turn rate."""
        yaw = self.pose[2]
        return self.motion.v * math.cos(yaw), self.motion.v * math.sin(yaw), self.motion.w

    def advance(self, dt: float) -> None:
        limits, (v0, w0) = self._settings, self.motion
        v = approach(v0, self.target.v, limits.max_speed, limits.max_accel * dt)
        w = approach(w0, self.target.w, limits.max_turn_rate, self.max_turn_accel * dt)
        self.pose = drive_arc(self.pose, Command((v0 + v) / 2, (w0 + w) / 2), dt)
        self.path_m += abs(v0 + v) / 2 * dt
        self.motion = Command(v, w)


@shared
def approach(value: float, target: float, limit: float, most_change: float) -> float:
    return min(max(target, value - most_change, -limit), value + most_change, limit)
