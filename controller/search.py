"""The search itself: a policy, the source estimate beside it, and the decision to declare."""

import math

from upwind.controller.airflow import Airflow
from upwind.controller.arena import Arena
from upwind.controller.belief import Belief
from upwind.controller.confirm import Confirmation
from upwind.controller.navigation import Navigator
from upwind.controller.perception import Observation
from upwind.controller.policies import POLICIES
from upwind.controller.policies.base import Situation
from upwind.controller.samples import STOP, Command, Estimate
from upwind.controller.settings import ControllerSettings

SURE_OF_LEAK = 0.999
SMELT = 0.9
CLEAN = 0.03  # the chance of a leak below which the site counts as covered


def default_precision(diagonal: float) -> float:
    """How small `radius95` must get: 0.75 m on a usual site, in proportion on a large or a tiny one."""
    return max(0.025 * diagonal, min(0.75, 0.2 * diagonal))


class Search:
    def __init__(self, settings: ControllerSettings, arena: Arena, airflow: Airflow, seed: int) -> None:
        self.belief = Belief(arena, noses=len(settings.measuring("gas")))
        self.now = Situation(airflow, self.belief, Navigator(arena, settings.robot, settings.rate_hz))
        self.precision = settings.declare.within or default_precision(arena.diagonal)
        self.found = False
        self.policy = POLICIES.load(settings.policy.name)(POLICIES.settings(settings.policy), seed)
        self._confirmation: Confirmation | None = None
        self._confirm_after_t = -math.inf
        self._estimate: Estimate | None = None

    @property
    def confirming(self) -> bool:
        return self._confirmation is not None

    @property
    def estimate(self) -> Estimate:
        """In the pose's frame, as if the pose were exact."""
        if self._estimate is None:
            self._estimate = self.belief.estimate()
        return self._estimate

    @property
    def located(self) -> bool:
        """Whether the belief alone would place a source."""
        return self.belief.leak_probability > SURE_OF_LEAK and self.estimate.radius95 <= self.precision

    @property
    def smelt(self) -> bool:
        return self.belief.leak_probability > SMELT

    @property
    def covered(self) -> bool:
        return self.belief.leak_probability < CLEAN

    def observe(self, seen: Observation) -> None:
        self.belief.update(seen, self.now.airflow)
        self.now.observations.append(seen)
        self._estimate = None

    def decide(self) -> Command:
        now = self.now
        if now.observations:
            self._review()
        if self.found:
            return STOP
        if self._confirmation:
            return self._confirmation.drive(now, self.estimate)
        return self.policy.decide(now)

    def _review(self) -> None:
        now = self.now
        if self._confirmation is None:
            if now.t >= self._confirm_after_t and self.belief.leak_probability > SMELT:
                near = math.dist(now.pose[:2], self.estimate[:2]) < 3 * self.precision
                if near and self.estimate.radius95 <= 1.3 * self.precision:
                    self._confirmation = Confirmation(now, self.estimate, 0.9 * self.precision)
        elif self._confirmation.passed(now, self.estimate) and self.located:
            self.found = True
        elif self.estimate.radius95 > 2 * self.precision:
            self._confirmation = None
        elif now.t > self._confirmation.deadline_t:
            self._confirmation = None
            self._confirm_after_t = now.t + 10.0
