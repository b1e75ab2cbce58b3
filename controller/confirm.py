"""The check before a source is declared: gas just downwind, then none just upwind, then gas downwind again.

A passing puff or a source that has paused fails the last step, and a source further upwind fails the second.
"""

import cmath
import math
from collections import deque

from upwind.controller.navigation import Point
from upwind.controller.perception import CLEAR_RISE, Observation
from upwind.controller.policies.base import Situation
from upwind.controller.samples import Command, Estimate

MEMORY = 2000  # observations

# Places are complex numbers from the estimate, in multiples of the precision, with the wind toward +1.
UPWIND_SPOTS = tuple(-cmath.rect(0.9, bearing) for bearing in (-0.6, 0.0, 0.6))
DOWNWIND_SPOTS = (0.3 + 0j, 1.3 + 0j)
NEIGHBOURHOOD = 3.0
UPWIND_FROM = 0.5
MEMORY_S = 60.0  # on top of the time that the driving takes
SHORTEST_S = 4.0  # from the gas before to the gas after


class Confirmation:
    def __init__(self) -> None:
        self._seen: deque[Observation] = deque(maxlen=MEMORY)
        self._upwind_wanted = False
        self._spots: list[complex] = []
        self._was_upwind = False
        self._route: list[Point] = []

    def remember(self, seen: Observation) -> None:
        self._seen.append(seen)

    def brackets(self, now: Situation, estimate: Estimate) -> int:
        """How often the check has lately been passed in a row, whoever chose the path."""
        centre, axis = _frame(now, estimate)
        arena, room = now.navigator.arena, now.navigator.keep_out
        reachable = [spot for spot in UPWIND_SPOTS if arena.clearance(*_world(centre + axis * spot)) > room]
        while (
            self._seen
            and self._seen[0].t < now.t - MEMORY_S - 16 * now.precision / now.navigator.robot.max_speed
        ):
            self._seen.popleft()
        passed, opened_t, unchecked = 0, math.inf, reachable
        for seen in self._seen:
            place = (complex(seen.x, seen.y) - centre) / axis
            if abs(place) > NEIGHBOURHOOD:
                continue
            if -place.real > max(UPWIND_FROM, 0.8 * abs(place.imag)):
                if seen.rise > CLEAR_RISE:
                    passed, unchecked = 0, reachable
                elif opened_t < seen.t:
                    nearest = min(UPWIND_SPOTS, key=lambda spot: abs(place / abs(place) - spot))
                    unchecked = [spot for spot in unchecked if spot != nearest]
            elif seen.rise > CLEAR_RISE and place.real > -UPWIND_FROM:
                if not unchecked and seen.t > opened_t + SHORTEST_S:
                    passed, opened_t, unchecked = passed + 1, seen.t, reachable
                opened_t = min(opened_t, seen.t)
        self._upwind_wanted = bool(unchecked) and opened_t < math.inf
        self._route = []  # the estimate has moved, so the spots have
        return passed

    def drive(self, now: Situation, estimate: Estimate) -> Command:
        """Visit the upwind spots and the downwind ones in turn."""
        centre, axis = _frame(now, estimate)
        here = (complex(*now.pose[:2]) - centre) / axis
        if self._route:
            command = now.navigator.follow(now.pose, self._route)
            if self._route:
                return command
            del self._spots[0]
        for _ in range(len(UPWIND_SPOTS) + len(DOWNWIND_SPOTS)):
            if not self._spots:
                self._was_upwind = not self._was_upwind
                spots = UPWIND_SPOTS if self._was_upwind else DOWNWIND_SPOTS
                self._spots = list(min(spots, spots[::-1], key=lambda order: abs(order[0] - here)))
            self._route = now.navigator.route(now.pose[:2], _world(centre + axis * self._spots[0]))
            if self._route and math.dist(self._route[-1], now.pose[:2]) > 0.4 * now.navigator.robot.max_speed:
                break
            self._route = []
            del self._spots[0]
        return now.navigator.follow(now.pose, self._route)

    def begin(self) -> None:
        """Start with the side that is still wanted."""
        self._spots, self._route, self._was_upwind = [], [], not self._upwind_wanted


def _frame(now: Situation, estimate: Estimate) -> tuple[complex, complex]:
    wind = 2 * complex(*now.airflow.mean) + complex(*now.airflow.recent)
    return complex(estimate.x, estimate.y), cmath.rect(now.precision, cmath.phase(wind))


def _world(place: complex) -> Point:
    return place.real, place.imag
