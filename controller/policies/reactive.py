"""What the simple policies share: a detection, how they get to a point, and a walk until there is gas."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from upwind.controller.errors import suggest
from upwind.controller.navigation import Point
from upwind.controller.perception.pipeline import Observation
from upwind.controller.policies import POLICIES
from upwind.controller.policies.base import Policy, Situation
from upwind.controller.samples import Command
from upwind.controller.schema import Named, NonNegative, Settings

WALKS = ("lawnmower", "levy", "corridor", "forage")
FIRST_PHASE = Named(name="lawnmower")


class TriggerSettings(Settings):
    detector: Literal["rises", "threshold"] = "rises"
    """What counts as gas: a rise, or the plain reading above its baseline."""
    threshold: NonNegative = 3.0
    """For that, in multiples of the least detectable amount."""

    def fires(self, seen: Observation) -> bool:
        return (seen.rise if self.detector == "rises" else seen.level) > self.threshold


class GoalPolicy(Policy):
    """A policy that moves from goal to goal, round any obstacles."""

    def __init__(self, settings: Settings, seed: int) -> None:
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

    def take_up(self, now: Situation, goal: Point | None) -> None:
        """Head for a goal, or stay for this tick if there is none or it cannot be approached."""
        if goal is None or not self.head_for(now, goal):
            self._route = []


class Walk(GoalPolicy):
    """A search that needs no scent. It runs alone, or hands its goals to a reactive policy."""

    _goals: Iterator[Point | None] | None = None

    @abstractmethod
    def goals(self, now: Situation) -> Iterator[Point | None]:
        """For ever, while `now` stays current. None puts the rest of some long work off to the next tick."""

    def next_goal(self, now: Situation) -> Point | None:
        # Goals that raised an error begin anew, so that the same error is reported on every tick.
        goals, self._goals = self._goals or self.goals(now), None
        goal, self._goals = next(goals), goals
        return goal

    def decide(self, now: Situation) -> Command:
        if not self._route:
            self.take_up(now, self.next_goal(now))
        return self.drive(now)


def named_walk(given: Any) -> Any:
    """A bare name, or settings without one, in full."""
    if isinstance(given, dict):
        return {"name": FIRST_PHASE.name} | given
    return {"name": given} if isinstance(given, str) else given


def _resolve_walk(choice: Named) -> Named:
    if choice.name not in WALKS:
        raise ValueError(f"unknown walk '{choice.name}'; {suggest(choice.name, WALKS)}")
    return POLICIES.resolve(choice)


FirstPhase = Annotated[Named, BeforeValidator(named_walk), AfterValidator(_resolve_walk)]


def start_walk(choice: Named, seed: int) -> Walk:
    walk = POLICIES.load(choice.name)(POLICIES.settings(choice), seed)
    assert isinstance(walk, Walk)
    return walk
