"""Spiral search, which needs no wind: spiral outward, and start anew on a stronger whiff."""

import cmath
import math

from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import GoalPolicy, TriggerSettings
from upwind.controller.samples import Command
from upwind.controller.schema import Positive

STEP = math.tau / 8  # between goals


class SpiralSettings(TriggerSettings):
    first_gap: Positive = 1.5  # m between the first turns
    widening: Positive = 0.5  # share of the radius that is added to the gap
    forget_s: Positive = 100.0  # the best whiff counts half as much after this long


class Spiral(GoalPolicy):
    Settings = SpiralSettings
    settings: SpiralSettings

    def __init__(self, settings: SpiralSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._centre: complex | None = None
        self._radius = self._angle = 0.0
        self._best, self._best_t = 0.0, 0.0

    def decide(self, now: Situation) -> Command:
        settings = self.settings
        for seen in filter(settings.fires, now.observations):
            amount = seen.strength if settings.detector == "rises" else seen.level
            if amount > self._best * 0.5 ** ((now.t - self._best_t) / settings.forget_s):
                self._best, self._best_t, self._centre = amount, now.t, None
        if self._centre is None or self._radius > 0.7 * now.navigator.arena.diagonal:
            self._centre, self._route = complex(*now.pose[:2]), []
            self._radius, self._angle = settings.first_gap / 2, now.pose[2] - STEP
        if not self._route:
            self._angle += STEP
            self._radius += (settings.first_gap + settings.widening * self._radius) * STEP / math.tau
            goal = self._centre + cmath.rect(self._radius, self._angle)
            if not self.head_for(now, (goal.real, goal.imag)):
                self._route = []
        return self.drive(now)
