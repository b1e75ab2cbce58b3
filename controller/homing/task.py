"""Homing itself: a policy, the estimate of the way home beside it, and the decision to declare."""

import math

from upwind.controller.arena import Arena
from upwind.controller.errors import InputError
from upwind.controller.homing.estimator import Fix, HomeEstimator
from upwind.controller.homing.sniffing import Sniffer
from upwind.controller.navigation import Navigator
from upwind.controller.perception.frames import Placement
from upwind.controller.policies import POLICIES
from upwind.controller.policies.base import HomingPolicy, HomingSituation
from upwind.controller.samples import STOP, Command, Gas, WayHome
from upwind.controller.settings import ControllerSettings
from upwind.controller.task import Task

# In multiples of the wanted precision. A long memory averages noise away; a short one follows a curved field.
MEMORIES = (40.0, 8.0)
DOUBT_AGAIN = 2.0  # gradients that were trusted stay so until the doubt is this large
CONFIRM = 2.0  # multiples of the wanted precision
DECLARE = 0.9  # less than 1, since the test is repeated until it passes
# Gradients learnt on the way may be too steep here, so more is asked for as long as it comes cheaply.
DECLARE_AT_FIRST = 0.45
PATIENCE_S = 150.0
NEGLIGIBLE = 0.5  # of the radius due to drift; a perfect match would then narrow the whole by a tenth


def home_precision(settings: ControllerSettings, arena: Arena) -> float:
    """How near to home the robot must get: a metre, or less on a tiny site."""
    return settings.declare.within or min(1.0, 0.15 * arena.diagonal)


class HomeTask(Task):
    goal = "home"
    perception: Sniffer
    policy: HomingPolicy

    def __init__(self, settings: ControllerSettings, arena: Arena, seed: int) -> None:
        options = POLICIES.settings(settings.policy)
        if options.home is None:
            raise InputError("policy.home: is missing; measure it with 'upwind learn-home'")
        self.perception = Sniffer(settings, [*options.home])
        self.navigator = Navigator(arena, settings.robot, settings.rate_hz)
        self.policy = POLICIES.load(settings.policy.name)(options, seed)  # type: ignore[assignment]
        self.now = HomingSituation(self.navigator, home_precision(settings, arena))
        self._arrived_t: float | None = None
        precision = self.now.precision
        memories = [options.memory_m] if options.memory_m else [share * precision for share in MEMORIES]
        self._estimators = [HomeEstimator(options, precision, memory_m) for memory_m in memories]

    @property
    def _trusted(self) -> Fix | None:
        return self.now.fix if self.now.oriented else None

    @property
    def way_home(self) -> WayHome | None:
        fix, pose = self._trusted, self.perception.track.latest
        if fix is None or pose is None:
            return None
        x, y = (fix.place + fix.way).tolist()
        return WayHome(x, y, fix.radius95, x - pose.x, y - pose.y, fix.drift95)

    @property
    def located(self) -> bool:
        return (fix := self._trusted) is not None and fix.match95 <= DECLARE * self.now.precision

    def why_not(self, ran_out: str) -> str:
        fix, way = self.now.fix, self.way_home
        if fix is None:
            return ran_out
        if way is None:
            return "the odours showed no two independent gradients"
        if fix.mismatch > DECLARE * self.now.precision:
            return "no place smells like home"
        if self.navigator.arena.clearance(way.x, way.y) < -fix.match95:
            return "home seems to lie outside the arena's free space"
        return ran_out

    def add_gas(self, sample: Gas) -> None:
        if sniff := self.perception.sniff(sample):
            now = self.now
            fixes = [fix for estimator in self._estimators if (fix := estimator.add(sniff))]
            now.fix = min(fixes, key=lambda fix: fix.doubt, default=None)
            now.levels, now.fresh = sniff.levels - self._estimators[0].home, True
            now.oriented = now.fix is not None and now.fix.doubt < (DOUBT_AGAIN if now.oriented else 1.0)

    def decide(self, t: float, pose: Placement) -> Command:
        now = self.now
        now.t, now.pose = t, pose
        if now.fresh:
            self._review()
        command = STOP if self.found else self.policy.decide(now)
        now.fresh = False
        return command

    def _review(self) -> None:
        fix, way, precision = self._trusted, self.way_home, self.now.precision
        self.confirming = (
            way is not None and way.distance < (2 if self.confirming else 1) * CONFIRM * precision
        )
        if fix and way and fix.measured_here and self.confirming:
            if self._arrived_t is None:
                self._arrived_t = self.now.t
            waited = min((self.now.t - self._arrived_t) / PATIENCE_S, 1.0)
            share = DECLARE_AT_FIRST + waited * (DECLARE - DECLARE_AT_FIRST)
            # Waiting only adds to drift, so the test is of the best match, which is all that can be reached.
            futile = waited == 1 and fix.match95 <= NEGLIGIBLE * fix.drift95 and not fix.mismatch
            # This bounds the 95 % point of the distance from the robot to that place.
            self.found = math.hypot(0.0 if futile else fix.match95, 2 * way.distance) <= share * precision
