"""Gaussian-belief homing (Adorisio 2018, eq. 29), with straight legs to learn the gradients."""

import math

import numpy as np

from upwind.controller.homing.gaussian import Chooser
from upwind.controller.homing.settings import HomeSettings
from upwind.controller.kernels import Vector
from upwind.controller.navigation import Point
from upwind.controller.policies.base import HomingPolicy, HomingSituation
from upwind.controller.samples import Command

HEADINGS = np.exp(1j * np.linspace(0, math.tau, 32, endpoint=False))
REACHES = 0.25 * 1.5 ** np.arange(10)  # multiples of the wanted precision, as is
FIRST_LEG = 5.0
LEG_GROWTH = 1.3


class Homing(HomingPolicy):
    """Eq. 29 shuns a direction whose gradient is unknown, so on its own it would never learn that one."""

    def __init__(self, settings: HomeSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._chooser: Chooser | None = None
        self._route: list[Point] = []
        self._legs = 0
        self._leg_ends_t = -math.inf

    def decide(self, now: HomingSituation) -> Command:
        if now.fix and now.oriented:
            if now.fresh:
                if self._chooser is None:
                    moves = np.append(0, now.precision * np.outer(REACHES, HEADINGS))
                    self._chooser = Chooser(np.column_stack([moves.real, moves.imag]))
                move = self._chooser.best(now.fix.mean, now.fix.covariance, now.fix.precision)
                x, y = (now.fix.place + move).tolist()
                # `place` is the nose's, a moment ago, so a robot that is there already might chase it.
                arrived = (
                    math.dist(now.fix.place + now.fix.way, now.pose[:2]) < REACHES[0] * now.precision / 2
                )
                self._route = [] if arrived else now.navigator.route(now.pose[:2], (x, y))
                self._leg_ends_t = -math.inf
        elif now.t >= self._leg_ends_t or (now.fresh and not self._route):
            self._begin_leg(now)
        return now.navigator.follow(now.pose, self._route)

    def _begin_leg(self, now: HomingSituation) -> None:
        """Along the vaguest direction, or as near to it as the walls allow; homeward, given the choice."""
        (x, y, yaw), navigator = now.pose, now.navigator
        length = min(
            FIRST_LEG * now.precision * LEG_GROWTH ** min(self._legs, 20), navigator.arena.diagonal / 3
        )
        if now.fix:
            length = min(length, now.fix.memory_m)
        runs = np.array([min(navigator.run(x, y, angle), length) for angle in np.angle(HEADINGS).tolist()])

        def along(direction: Vector) -> Vector:
            return np.asarray(np.cos(np.angle(HEADINGS) - math.atan2(direction[1], direction[0])))

        if now.fix and self._legs:
            homeward = -now.fix.mean[1:] @ now.fix.precision @ now.fix.mean[0]
            merit = np.abs(along(now.fix.vaguest)) + 0.2 * along(homeward) + 0.3
        else:
            merit = 2 + along(np.array([math.cos(yaw), math.sin(yaw)]))
        best = int((runs * merit).argmax())
        end = complex(x, y) + runs[best] * HEADINGS[best]
        self._route = navigator.route((x, y), (end.real, end.imag))
        self._legs += 1
        robot = navigator.robot
        self._leg_ends_t = now.t + 2 * length / robot.max_speed + math.tau / robot.max_turn_rate
