"""Surge-cast, as moths do it: go upwind while there is gas, and cast ever wider across the wind without.

A moth starts in the plume and a robot seldom does. So until there is gas, and whenever casting has failed,
this sweeps the arena across the wind, beginning at its downwind side.
"""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import GoalPolicy, TriggerSettings
from upwind.controller.samples import Command
from upwind.controller.schema import NonNegative, Positive


class SurgeCastSettings(TriggerSettings):
    surge: Positive = 2.0  # m upwind after each detection
    first_cast: Positive = 1.5  # m to either side
    widening: Annotated[Positive, Field(gt=1)] = 1.8
    casts: Annotated[int, Field(ge=0, le=100)] = 5  # before the plume is given up
    retreat: NonNegative = 0.4  # m downwind for each m of a cast, since the source may have been passed
    lanes: Annotated[int, Field(ge=1, le=1000)] = 5  # of the first sweep; later ones fall between them


class SurgeCast(GoalPolicy):
    Settings = SurgeCastSettings
    settings: SurgeCastSettings

    def __init__(self, settings: SurgeCastSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._tracking: Iterator[Point] = iter(())
        self._sweep: Iterator[Point] | None = None

    def decide(self, now: Situation) -> Command:
        if any(map(self.settings.fires, now.observations)):
            self._tracking, self._route = self._surge_then_cast(now), []
        self._sweep = self._sweep or sweep_across_wind(now, self.settings.lanes)
        if not self._route and not self.head_for(now, next(self._tracking, None) or next(self._sweep)):
            self._route = []
        return self.drive(now)

    def _surge_then_cast(self, now: Situation) -> Iterator[Point]:
        settings = self.settings
        upwind = -complex(*now.airflow.recent) / (math.hypot(*now.airflow.recent) + 1e-9)
        lost_at = complex(*now.pose[:2]) + settings.surge * upwind
        yield lost_at.real, lost_at.imag
        # The plume has swung to the side that the wind has turned to.
        side = -1j if (complex(*now.airflow.recent) * complex(*now.airflow.mean).conjugate()).imag > 0 else 1j
        for cast in range(settings.casts):
            width = settings.first_cast * settings.widening**cast
            goal = lost_at + upwind * width * (side * (-1) ** cast - settings.retreat)
            yield goal.real, goal.imag


def sweep_across_wind(now: Situation, lanes: int) -> Iterator[Point]:
    """Lanes from the downwind side up, for ever; each pass falls between the lanes of those before."""
    arena = now.navigator.arena
    outline = np.asarray(arena.outline.exterior.coords) @ [1, 1j]
    for sweep in range(10**9):
        for lane in range(lanes) if sweep % 2 == 0 else reversed(range(lanes)):
            wind = np.exp(1j * now.airflow.toward)
            along = (outline / wind).real
            level = along.max() - np.ptp(along) * (lane + (0.25 + 0.618 * sweep) % 1) / lanes
            crossing = (along[:-1] < level) != (along[1:] < level)
            share = (level - along[:-1][crossing]) / np.diff(along)[crossing]
            ends = outline[:-1][crossing] + share * np.diff(outline)[crossing]
            ends = ends[np.argsort((ends / wind).imag)][[0, -1]]
            for end in sorted(ends.tolist(), key=lambda end: abs(end - complex(*now.pose[:2]))):
                yield end.real, end.imag
