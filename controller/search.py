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
DECLARE = 1.0
ENTER = 3.0
LEAVE = 4.0
RETRY_S = 10.0
PATIENCE = 15.0
CLEAN = 0.01  # the chance of a leak below which the site counts as covered


def default_precision(diagonal: float) -> float:
    """How small `radius95` must get: 0.75 m on a usual site, in proportion on a large or a tiny one."""
    return max(0.025 * diagonal, min(0.75, 0.2 * diagonal))


class Search:
    def __init__(self, settings: ControllerSettings, arena: Arena, airflow: Airflow, seed: int) -> None:
        self.belief = Belief(arena, len(settings.measuring("gas")), settings.declare.exclude)
        self.precision = settings.declare.within or default_precision(arena.diagonal)
        navigator = Navigator(arena, settings.robot, settings.rate_hz)
        self.now = Situation(airflow, self.belief, navigator, self.precision)
        self.found = False
        self.policy = POLICIES.load(settings.policy.name)(POLICIES.settings(settings.policy), seed)
        self.confirming = False
        self._confirmation = Confirmation()
        self._give_up_t = self._retry_t = -math.inf
        self._estimate: Estimate | None = None

    @property
    def estimate(self) -> Estimate:
        """In the pose's frame, as if the pose were exact."""
        if self._estimate is None:
            self._estimate = self.belief.estimate()
        return self._estimate

    @property
    def located(self) -> bool:
        """Whether the belief alone would place a source."""
        sure = self.belief.leak_probability > SURE_OF_LEAK and self.belief.share_inside > 0.9
        return sure and self.estimate.radius95 <= DECLARE * self.precision

    @property
    def smelt(self) -> bool:
        return self.belief.leak_probability > SMELT

    @property
    def covered(self) -> bool:
        return (
            self.belief.leak_probability < 0.1
            and self.belief.leak_probability * self.belief.share_inside < CLEAN
        )

    def observe(self, seen: Observation) -> None:
        self.belief.update(seen, self.now.airflow)
        self.now.observations.append(seen)
        self._confirmation.remember(seen)
        self._estimate = None

    def decide(self) -> Command:
        now = self.now
        if now.observations:
            self._review()
        if self.found:
            return STOP
        if self.confirming:
            return self._confirmation.drive(now, self.estimate)
        return self.policy.decide(now)

    def _review(self) -> None:
        now, estimate = self.now, self.estimate
        if not self.smelt or estimate.radius95 > (LEAVE if self.confirming else ENTER) * self.precision:
            self.confirming = False
            return
        self.found = self._confirmation.passed(now, estimate) and self.located
        if now.t > self._give_up_t and self.confirming:
            self.confirming, self._retry_t = False, now.t + RETRY_S
        elif not self.confirming and now.t >= self._retry_t and self.belief.share_inside > 0.5:
            robot = now.navigator.robot
            way_s = (math.dist(now.pose[:2], estimate[:2]) + PATIENCE * self.precision) / robot.max_speed
            self.confirming, self._give_up_t = True, now.t + way_s + 2 * math.tau / robot.max_turn_rate
            self._confirmation.begin()
