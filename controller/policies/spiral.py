"""Spiral search, which needs no wind: spiral outward, and start anew on a stronger whiff.

Until there is gas, and whenever a spiral has outgrown the arena, it follows the walk named by `explore`.
"""

import cmath
import math

from pydantic import Field

from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import (
    FIRST_PHASE,
    FirstPhase,
    GoalPolicy,
    TriggerSettings,
    start_walk,
)
from upwind.controller.samples import Command
from upwind.controller.schema import Positive

STEP = math.tau / 8  # between goals


class SpiralSettings(TriggerSettings):
    first_gap: Positive = 1.5
    """Metres between the first turns."""
    widening: Positive = 0.5
    """The share of the radius that is added to the gap."""
    forget_s: Positive = 100.0
    """The best whiff counts half as much after this long."""
    explore: FirstPhase | None = Field(FIRST_PHASE, validate_default=True)
    """The walk that it follows until there is gas. With `null` it spirals from the start."""


class Spiral(GoalPolicy):
    Settings = SpiralSettings
    settings: SpiralSettings

    def __init__(self, settings: SpiralSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._walk = start_walk(settings.explore, seed) if settings.explore else None
        self._centre: complex | None = None
        self._radius = self._angle = 0.0
        self._best, self._best_t = 0.0, 0.0

    def decide(self, now: Situation) -> Command:
        settings = self.settings
        for seen in filter(settings.fires, now.observations):
            amount = seen.strength if settings.detector == "rises" else seen.level
            if amount > self._best * 0.5 ** ((now.t - self._best_t) / settings.forget_s):
                self._best, self._best_t = amount, now.t
                self._begin(now)
        if self._centre is not None and self._radius > 0.7 * now.navigator.arena.diagonal:
            self._centre, self._route = None, []
        if self._centre is None and not self._walk:
            self._begin(now)
        if not self._route:
            self.take_up(now, self._next_goal(now))
        return self.drive(now)

    def _begin(self, now: Situation) -> None:
        self._centre, self._route = complex(*now.pose[:2]), []
        self._radius, self._angle = self.settings.first_gap / 2, now.pose[2] - STEP

    def _next_goal(self, now: Situation) -> Point | None:
        if self._centre is None:
            return self._walk.next_goal(now) if self._walk else None
        self._angle += STEP
        self._radius += (self.settings.first_gap + self.settings.widening * self._radius) * STEP / math.tau
        goal = self._centre + cmath.rect(self._radius, self._angle)
        return goal.real, goal.imag
