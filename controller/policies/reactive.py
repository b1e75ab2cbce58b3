"""What the baseline policies share: their notion of a detection, and how they get to a point."""

import math
from typing import Literal

from upwind.controller.navigation import Point
from upwind.controller.perception import Observation
from upwind.controller.policies.base import Policy, Situation
from upwind.controller.samples import Command
from upwind.controller.schema import NonNegative, Settings


class TriggerSettings(Settings):
    detector: Literal["rises", "threshold"] = "rises"
    # In multiples of the least detectable amount: of the rise, or of the plain reading above its baseline.
    threshold: NonNegative = 3.0

    def fires(self, seen: Observation) -> bool:
        return (seen.rise if self.detector == "rises" else seen.level) > self.threshold


class GoalPolicy(Policy):
    """A policy that moves from goal to goal, round any obstacles."""

    def __init__(self, settings: TriggerSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._route: list[Point] = []

    def head_for(self, now: Situation, goal: Point) -> bool:
        """Returns whether the goal can be approached at all."""
        self._route = now.navigator.route(now.pose[:2], goal)
        return (
            bool(self._route)
            and math.dist(self._route[-1], now.pose[:2]) > 0.35 * now.navigator.robot.max_speed
        )

    def drive(self, now: Situation) -> Command:
        return now.navigator.follow(now.pose, self._route)
