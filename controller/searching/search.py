"""The search itself: a policy, the source estimate beside it, and the decision to declare."""

import math

from upwind.controller.arena import Arena, signed_distance
from upwind.controller.estimation.belief import Belief
from upwind.controller.kernels import Vector
from upwind.controller.navigation import Navigator
from upwind.controller.perception.airflow import Airflow
from upwind.controller.perception.pipeline import Observation
from upwind.controller.policies import POLICIES
from upwind.controller.policies.base import Situation
from upwind.controller.samples import STOP, Command, Estimate
from upwind.controller.searching.confirm import Confirmation
from upwind.controller.searching.saturation import Retreat
from upwind.controller.settings import ControllerSettings

# Chances of a leak
SURE_OF_LEAK, SURE_INSIDE = 0.999, 0.998  # to declare, since the robot can go on until it is this sure
LIKELY_LEAK, LIKELY_INSIDE = 0.99, 0.9  # to conclude from a log
SMELT = 0.9
CLEAN = 0.08  # below this, the site counts as clean once this share of it is ruled out:
COVERED = 0.97
STRAY_RATE = 0.04  # of observations

# In multiples of the precision: the radius95 at which confirming begins and ends, and the path it may take.
BEGIN_CONFIRMING = 3.0
END_CONFIRMING = 4.0
CONFIRMING_PATH = 28.0
BARREN_S = 25.0  # without gas for this long, confirming has shown the estimate wrong
RETRY_S = 10.0  # for the policy, after confirming has come to nothing
FASTEST = 1.5  # usual precisions a second; any faster, and a window's gas is smeared too far
NOOK_M = 1.1  # added to radius95 beside a wall, fading out by this distance from it


def default_precision(diagonal: float) -> float:
    """How small `radius95` must get: 0.75 m on a usual site, in proportion on a large or a tiny one."""
    return max(0.025 * diagonal, min(0.75, 0.2 * diagonal))


def search_speed(settings: ControllerSettings, diagonal: float) -> float:
    return min(
        settings.robot.max_speed, FASTEST * max(settings.declare.within or 0, default_precision(diagonal))
    )


class Search:
    def __init__(self, settings: ControllerSettings, arena: Arena, airflow: Airflow, seed: int) -> None:
        self.belief = Belief(arena, len(settings.measuring("gas")), settings.declare.exclude)
        self.precision = settings.declare.within or default_precision(arena.diagonal)
        speed = search_speed(settings, arena.diagonal)
        navigator = Navigator(arena, settings.robot.model_copy(update={"max_speed": speed}), settings.rate_hz)
        self.now = Situation(airflow, self.belief, navigator, self.precision)
        self.found = False
        self.policy = POLICIES.load(settings.policy.name)(POLICIES.settings(settings.policy), seed)
        self.confirming = False
        self._confirmation = Confirmation()
        self._give_up_t = self._retry_t = -math.inf
        self._retreat = Retreat()
        self._estimate: Estimate | None = None

    @property
    def estimate(self) -> Estimate:
        """In the pose's frame, as if the pose were exact.

        Beside a wall, the belief finds where the gas joins the draught, and the leak may be in a nook behind.
        """
        x, y, radius95 = self._believed
        walls = self.now.navigator.arena.walls
        nearness = min(max(2 + 2 * signed_distance(walls, x, y) / NOOK_M, 0.0), 1.0) if walls.size else 0.0
        return Estimate(x, y, math.hypot(radius95, nearness * NOOK_M))

    @property
    def _believed(self) -> Estimate:
        if self._estimate is None:
            self._estimate = self.belief.estimate(self.now.airflow)
        return self._estimate

    @property
    def located(self) -> bool:
        """Whether the belief alone would place a source."""
        return self._is_placed(LIKELY_LEAK, LIKELY_INSIDE)

    @property
    def smelt(self) -> bool:
        return self.belief.leak_probability > SMELT

    @property
    def stray_gas(self) -> bool:
        """Whether there is much gas about that fits no one source. Such a site is not clean."""
        return self.belief.leak_probability < SMELT and self.belief.stray_rate > STRAY_RATE

    @property
    def covered(self) -> bool:
        belief = self.belief
        return belief.leak_probability < CLEAN and not self.stray_gas and belief.ruled_out() > COVERED

    def observe(self, seen: Observation) -> None:
        self.belief.update(seen, self.now.airflow)
        self.now.observations.append(seen)
        self._confirmation.remember(seen)
        self._estimate = None

    def replace_belief(self, chances: Vector, leak_log_odds: float, bias: float) -> None:
        self.belief.replace(chances, leak_log_odds, bias)
        self._estimate = None

    def decide(self, blind_s: float) -> Command:
        now = self.now
        if now.observations:
            self._review()
        if self.found:
            return STOP
        if retreat := self._retreat.drive(now, blind_s):
            return retreat
        if self.confirming:
            return self._confirmation.drive(now)
        return self.policy.decide(now)

    def _is_placed(self, leak: float, inside: float) -> bool:
        sure = self.belief.leak_probability > leak and self.belief.share_inside > inside
        return sure and self._believed.radius95 <= self.precision

    def _review(self) -> None:
        now, robot = self.now, self.now.navigator.robot
        widest = (END_CONFIRMING if self.confirming else BEGIN_CONFIRMING) * self.precision
        if not self.smelt or self._believed.radius95 > widest:
            self.confirming = False
            return
        self.found = self._confirmation.passed(now, self._believed) and self._is_placed(
            SURE_OF_LEAK, SURE_INSIDE
        )
        distance = math.dist(now.pose[:2], self._believed[:2])
        if self.confirming:
            if now.t > self._give_up_t:
                self.confirming, self._retry_t = False, now.t + RETRY_S
                if self.belief.since_whiff_s > BARREN_S:
                    self.belief.doubt(*self._believed[:2], 1.5 * self.precision)
                    self._estimate = None
        elif (
            now.t >= self._retry_t and self.belief.share_inside > 0.5 and (distance < widest or self.located)
        ):
            driving_s = (distance + CONFIRMING_PATH * self.precision) / robot.max_speed
            self.confirming, self._give_up_t = True, now.t + driving_s + 2 * math.tau / robot.max_turn_rate
            self._confirmation.begin()
