"""Infotaxis as published (Vergassola, Villermaux and Shraiman 2007), with one fixed plume model.

It keeps a belief of its own, counts hits as Poisson events, and takes whichever short step is expected to
leave the least entropy.
"""

import math

import numpy as np
from numpy.typing import NDArray

from upwind.controller.estimation.foresight import information
from upwind.controller.fastmath import exp32, f32
from upwind.controller.kernels import Matrix32, Vector32, kernel
from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import GoalPolicy, TriggerSettings
from upwind.controller.samples import Command
from upwind.controller.schema import Positive
from upwind.controller.vergassola import information_gain, inlined_correlation_length, inlined_log_attenuation

MOVES = 8


class ClassicSettings(TriggerSettings):
    emission: Positive = 1.0
    """R: hits a second, about a metre downwind."""
    diffusivity: Positive = 0.15
    """D over the wind speed V, in metres."""
    lifetime: Positive = 100.0
    """Tau times V: how far gas gets, in metres."""
    step: Positive = 1.0
    """In metres."""


class ClassicInfotaxis(GoalPolicy):
    Settings = ClassicSettings
    settings: ClassicSettings

    def __init__(self, settings: ClassicSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._belief = self._chances = np.empty(0, np.float32)

    def decide(self, now: Situation) -> Command:
        if not self._belief.size:
            self._belief = now.belief.prior.astype(np.float32)
            self._chances = np.empty_like(self._belief)
        for seen in now.observations:
            self._foresee(now, seen.x, seen.y, seen.duration_s)
            self._belief *= self._chances if self.settings.fires(seen) else 1 - self._chances
            np.maximum(self._belief / self._belief.sum(), 1e-20, out=self._belief)
        if not self._route:
            self._choose_step(now)
        return self.drive(now)

    def _foresee(self, now: Situation, x: float, y: float, seconds: float) -> float:
        """Fill in each cell's chance of a hit at a place, and return the information in the outcome."""
        settings, origin = self.settings, now.belief.origin
        model = (settings.emission * seconds, settings.diffusivity, settings.lifetime, now.belief.cell / 2)
        return _hit_chances(
            now.belief.cells,
            self._belief,
            x - origin[0],
            y - origin[1],
            now.airflow.toward,
            *model,
            self._chances,
        )

    def _choose_step(self, now: Situation) -> None:
        (x, y, yaw), navigator = now.pose, now.navigator
        best = -math.inf
        entropy = -float(self._belief @ np.log(self._belief))
        for move in range(MOVES):
            heading = math.tau * (round(yaw / math.tau * MOVES) + move) / MOVES
            length = min(self.settings.step, navigator.run(x, y, heading))
            if length > min(0.5 * self.settings.step, navigator.robot.max_speed):
                goal = x + length * math.cos(heading), y + length * math.sin(heading)
                gain = self._foresee(now, *goal, self.settings.step / navigator.robot.max_speed)
                # Their first term: the chance of landing on the source, which would leave no entropy at all.
                on_source = float(self._belief[_cells_at(now, goal)].sum())
                gain = on_source * entropy + (1 - on_source) * gain
                if gain > best:
                    best, self._route = gain, [goal]
        # The published searcher knows when it stands on the source; this one knows that it has not declared.
        self._belief[_cells_at(now, (x, y))] *= 0.1


def _cells_at(now: Situation, point: Point) -> NDArray[np.bool_]:
    offsets = now.belief.cells - np.subtract(point, now.belief.origin).astype(np.float32)[:, None]
    return np.asarray((offsets**2).sum(axis=0) < now.precision**2)


@kernel
def _hit_chances(
    cells: Matrix32,
    belief: Vector32,
    x: float,
    y: float,
    wind: float,
    emitted: float,
    diffusivity: float,
    lifetime: float,
    size: float,
    chances: Vector32,
) -> float:
    """Their three-dimensional rate: R a / r exp(V downwind / 2D) exp(-r / lambda)."""
    length = inlined_correlation_length(diffusivity, lifetime, 1.0)
    per_downwind, per_distance = f32(1 / (2 * diffusivity)), f32(1 / length)
    cos, sin = f32(math.cos(wind)), f32(math.sin(wind))
    total = hits = doubt = f32(0)
    for cell in range(len(belief)):
        dx, dy = f32(x) - cells[0, cell], f32(y) - cells[1, cell]
        distance = np.sqrt(dx * dx + dy * dy)
        carried = exp32(inlined_log_attenuation(dx * cos + dy * sin, distance, per_downwind, per_distance))
        chance = f32(1) - exp32(-f32(emitted) * (carried / max(distance, f32(size)) + f32(1e-4)))
        chances[cell] = min(chance, f32(0.999))
        total += belief[cell]
        hits += belief[cell] * chance
        doubt += belief[cell] * information(chance)
    hit = np.float64(hits / total)
    return float(information_gain((hit, 1 - hit), doubt / total))
