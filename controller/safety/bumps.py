"""After a bump: back off, and mark the spot so that routes go round it."""

import math
from collections import deque

import shapely

from upwind.controller.navigation import Navigator
from upwind.controller.perception.frames import Placement, compose
from upwind.controller.samples import STOP, Command

TOO_MANY = 5  # bumps within
TOO_MANY_S = 120.0
HALT_S = 0.5
OVERLAP_M = 0.02  # of the mark with the body, so that the fence halts the robot before it touches again
BACK_OFF_M = 0.2
BACK_OFF_SPEED = 0.15  # m/s


class Bumps:
    def __init__(self, navigator: Navigator) -> None:
        self._navigator = navigator
        self._speed = min(BACK_OFF_SPEED, navigator.robot.max_speed)
        self._times: deque[float] = deque([-math.inf], maxlen=TOO_MANY)
        self._unmarked: Placement | None = None

    @property
    def repeated(self) -> bool:
        return len(self._times) == TOO_MANY and self._times[-1] - self._times[0] < TOO_MANY_S

    def add(self, t: float, pose: Placement) -> None:
        if t - self._times[-1] > HALT_S:  # a switch bounces
            self._times.append(t)
            self._unmarked = pose

    def escape(self, t: float) -> Command | None:
        """The command while the robot is getting clear, else None."""
        since_s = t - self._times[-1]
        if since_s < HALT_S:
            return STOP
        if self._unmarked:  # marking takes time, so it waits until the robot stands still
            self._mark(self._unmarked)
            self._unmarked = None
        return Command(-self._speed, 0.0) if since_s < HALT_S + BACK_OFF_M / self._speed else None

    def _mark(self, pose: Placement) -> None:
        """A bumper does not say where it was touched, so the whole front is blocked."""
        radius = max(self._navigator.robot.radius, 0.05)
        outline = [(1.0, -1.0), (2.0, -1.0), (2.0, 1.0), (1.0, 1.0)]
        corners = [
            compose(pose, (ahead * radius - OVERLAP_M, left * radius, 0.0))[:2] for ahead, left in outline
        ]
        self._navigator.arena.block(shapely.Polygon(corners))
        self._navigator.survey()
