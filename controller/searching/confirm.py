"""The check before a source is declared: gas just downwind, then none just upwind, then gas downwind again.

A source further upwind fails the second step, and a passing puff or a source that has paused fails the last.
Places are complex numbers from the estimate, in multiples of the precision, with the wind blowing toward +1.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

from upwind.controller.navigation import Point
from upwind.controller.perception.pipeline import CLEAR_RISE, Observation
from upwind.controller.policies.base import Situation
from upwind.controller.samples import Command, Estimate

MAX_REMEMBERED = 2000
MEMORY_S = 70.0  # on top of the time that the driving takes
SHORTEST_S = 4.0  # from the gas before to the gas after

ARC = 0.9  # the radius at which the air must be clear
NEIGHBOURHOOD = 3.0
DOWNWIND_SPOTS = (0.3 + 0j, 1.3 + 0j)
SHARP = 0.6  # with a radius95 below this, and a measured wind, passing once is enough
OBSTACLE_NEAR = 2.5


class _Test(NamedTuple):
    bearings: tuple[float, ...]  # rad from straight upwind, of the spots to visit
    half_angle: float  # of the sector that must be free of gas
    passes: int


_SHARP = _Test((-0.6, 0.0, 0.6), 0.9, 1)
_OPEN = _Test((-0.6, 0.0, 0.6), 0.9, 2)
# Gas may be bent round a wall, or come over the fence, from anywhere but downwind.
_CRAMPED = _Test((-1.5, -0.75, 0.0, 0.75, 1.5), 1.75, 3)


class Confirmation:
    def __init__(self) -> None:
        self._seen: deque[Observation] = deque(maxlen=MAX_REMEMBERED)
        self._centre, self._axis = 0j, 1 + 0j
        self._upwind_spots: list[complex] = []
        self._upwind_wanted = self._was_upwind = False
        self._spots: list[complex] = []  # still to visit on this side
        self._route: list[Point] = []

    def remember(self, seen: Observation) -> None:
        self._seen.append(seen)

    def passed(self, now: Situation, estimate: Estimate) -> bool:
        """Judged on all recent observations, whoever chose the path."""
        wind = 2 * complex(*now.airflow.mean) + complex(*now.airflow.recent)
        self._centre, self._axis = complex(*estimate[:2]), cmath.rect(now.precision, cmath.phase(wind))
        self._route = []  # the spots have moved
        test = self._choose_test(now, estimate)
        self._upwind_spots = self._reachable(now, test)
        oldest_t = now.t - MEMORY_S - 24 * now.precision / now.navigator.robot.max_speed
        while self._seen and self._seen[0].t < oldest_t:
            self._seen.popleft()
        return self._count_passes(test) >= test.passes

    def begin(self) -> None:
        """Start driving with the side that is still wanted."""
        self._spots, self._route, self._was_upwind = [], [], not self._upwind_wanted

    def drive(self, now: Situation) -> Command:
        """Visit the upwind spots and the downwind ones in turn."""
        navigator, here = now.navigator, now.pose[:2]
        if self._route:
            command = navigator.follow(now.pose, self._route)
            if self._route:
                return command
            del self._spots[0]
        for _ in range(len(self._upwind_spots) + len(DOWNWIND_SPOTS)):
            if not self._spots:
                self._was_upwind = not self._was_upwind and bool(self._upwind_spots)
                spots = self._upwind_spots if self._was_upwind else list(DOWNWIND_SPOTS)
                self._spots = min(
                    spots[:], spots[::-1], key=lambda order: math.dist(self._world(order[0]), here)
                )
            self._route = navigator.route(here, self._world(self._spots[0]))
            if self._route and math.dist(self._route[-1], here) > 0.4 * navigator.robot.max_speed:
                break
            self._route = []
            del self._spots[0]
        return navigator.follow(now.pose, self._route)

    def _choose_test(self, now: Situation, estimate: Estimate) -> _Test:
        navigator = now.navigator
        walled = (
            len(navigator.corners)
            and navigator.arena.clearance(*estimate[:2]) < OBSTACLE_NEAR * now.precision
        )
        room_upwind = min(navigator.arena.clearance(*self._world(-ARC * step)) for step in (1, 2))
        if walled or room_upwind < navigator.keep_out:
            return _CRAMPED
        return _SHARP if now.airflow.measured and estimate.radius95 < SHARP * now.precision else _OPEN

    def _reachable(self, now: Situation, test: _Test) -> list[complex]:
        """Each spot, or the nearest that the robot can stand on: gas often creeps along a wall."""
        wanted = (self._world(-cmath.rect(ARC, bearing)) for bearing in test.bearings)
        spots = (
            (complex(*now.navigator.nearest_drivable(*point)) - self._centre) / self._axis for point in wanted
        )
        return [
            spot
            for spot in spots
            if 0.75 * ARC < abs(spot) < 2 * ARC and abs(cmath.phase(-spot)) < test.half_angle - 0.1
        ]

    def _count_passes(self, test: _Test) -> int:
        passes, opened_t, unchecked = 0, math.inf, self._upwind_spots
        for seen in self._seen:
            place = (complex(seen.x, seen.y) - self._centre) / self._axis
            if abs(place) > NEIGHBOURHOOD:
                continue
            bearing, gas = cmath.phase(-place), seen.rise > CLEAR_RISE
            if abs(place) > 0.6 * ARC and abs(bearing) < test.half_angle:
                if gas:
                    passes, unchecked = 0, self._upwind_spots
                elif opened_t < seen.t:
                    unchecked = [spot for spot in unchecked if abs(cmath.phase(-spot) - bearing) > 0.4]
            elif gas:
                if not unchecked and seen.t > opened_t + SHORTEST_S:
                    passes, opened_t, unchecked = passes + 1, seen.t, self._upwind_spots
                opened_t = min(opened_t, seen.t)
        self._upwind_wanted = bool(unchecked) and opened_t < math.inf
        return passes

    def _world(self, place: complex) -> Point:
        point = self._centre + self._axis * place
        return point.real, point.imag
