"""A saturated nose tells nothing until it has recovered, so the robot waits for that in clean air."""

import cmath
import math

from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.samples import Command

BLIND_S = 1.5  # a shorter spell is driven through
WAIT_S = 15.0  # before moving further off
WAYS_OUT = (2.1, -2.1, math.pi)  # rad from downwind


class Retreat:
    def __init__(self) -> None:
        self._route: list[Point] = []
        self._move_on_t = -math.inf

    def drive(self, now: Situation, blind_s: float) -> Command | None:
        """None while a nose can smell."""
        if blind_s < BLIND_S:
            self._move_on_t = -math.inf
            return None
        if now.t >= self._move_on_t:
            self._move_on_t = now.t + WAIT_S
            (x, y, _), distance = now.pose, 2 * now.precision
            headings = [now.airflow.toward + turn for turn in WAYS_OUT]
            heading = max(headings, key=lambda way: min(now.navigator.run(x, y, way), distance))
            goal = complex(x, y) + cmath.rect(distance, heading)
            self._route = now.navigator.route((x, y), (goal.real, goal.imag))
        return now.navigator.follow(now.pose, self._route)
