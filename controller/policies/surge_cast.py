"""Surge-cast, as moths do it: go upwind while there is gas, and cast ever wider across the wind without.

A moth starts in the plume and a robot seldom does. So until there is gas, and whenever casting has failed,
this follows the walk named by `explore`.
"""

import math
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, model_validator

from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import (
    FIRST_PHASE,
    FirstPhase,
    GoalPolicy,
    TriggerSettings,
    named_walk,
    start_walk,
)
from upwind.controller.samples import Command
from upwind.controller.schema import NonNegative, Positive


class SurgeCastSettings(TriggerSettings):
    surge: Positive = 2.0
    """Metres upwind after each detection."""
    first_cast: Positive = 1.5
    """Metres to either side."""
    widening: Annotated[Positive, Field(gt=1)] = 1.8
    """Each cast over the one before."""
    casts: Annotated[int, Field(ge=0, le=100)] = 5
    """Before the plume is given up."""
    retreat: NonNegative = 0.4
    """Metres downwind for each metre of a cast, since the source may have been passed."""
    explore: FirstPhase = Field(FIRST_PHASE, validate_default=True)
    """The walk that it follows until there is gas. `lanes` is short for `explore.lanes`."""

    @model_validator(mode="before")
    @classmethod
    def _give_lanes_to_the_lawnmower(cls, given: Any) -> Any:
        """`lanes` is short for `explore.lanes`."""
        if not (isinstance(given, dict) and "lanes" in given):
            return given
        walk = named_walk(given.get("explore", "lawnmower"))
        if not (isinstance(walk, dict) and walk["name"] == "lawnmower"):
            raise ValueError("lanes is a setting of the lawnmower, but explore is another walk")
        rest = {key: value for key, value in given.items() if key != "lanes"}
        return rest | {"explore": walk | {"lanes": given["lanes"]}}


class SurgeCast(GoalPolicy):
    Settings = SurgeCastSettings
    settings: SurgeCastSettings

    def __init__(self, settings: SurgeCastSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._tracking: Iterator[Point] = iter(())
        self._walk = start_walk(settings.explore, seed)

    def decide(self, now: Situation) -> Command:
        if any(map(self.settings.fires, now.observations)):
            self._tracking, self._route = self._surge_then_cast(now), []
        if not self._route:
            self.take_up(now, next(self._tracking, None) or self._walk.next_goal(now))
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
