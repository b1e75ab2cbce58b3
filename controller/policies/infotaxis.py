"""Infotaxis (Vergassola, Villermaux and Shraiman 2007) for a plume that is not known in advance.

Paths are scored, at every length, by what they are expected to reveal about the source and how much nearer
they come to it, for each second that they take.
"""

import math
from collections.abc import Iterator
from random import Random

import numpy as np

from upwind.controller.estimation.foresight import DRAW_FIELDS, Outlook, score_path
from upwind.controller.navigation import Point
from upwind.controller.policies.base import Policy, Situation
from upwind.controller.samples import Command
from upwind.controller.schema import NonNegative, Settings

DRAWS = 384  # hypotheses on which paths are judged
HEADINGS = 16
GOALS = 8  # routes round obstacles, each to just downwind of a likely source
LEGS = 12.0  # across the arena's diagonal
REPLAN_S, EXPLORING_REPLAN_S = 1.0, 3.0
LOYALTY = 0.08  # the present path's advantage, against dithering
OVERHEAD_S = 5.0
CHANCES_PER_S = 2.0
NEAR = 1.5  # times the precision
MEANDER = 0.7  # the share of it that counts, since the wind changes less within one path
LOST_S = 45.0  # the longer since the last whiff, the less the belief is worth heading for
FINDING = 3.0


class InfotaxisSettings(Settings):
    progress: NonNegative = 0.07
    """The nats that a second's travel straight at a sure source is worth."""


class Infotaxis(Policy):
    Settings = InfotaxisSettings

    def __init__(self, settings: InfotaxisSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._rng = Random(seed)
        self._draws = np.empty((DRAW_FIELDS, DRAWS), np.float32)
        self._scratch = np.empty((3, DRAWS), np.float32)
        self._route: list[Point] = []
        self._replan_t = -math.inf
        self._masked = 0.0

    def decide(self, now: Situation) -> Command:
        for seen in now.observations:
            self._masked = seen.masked
        command = now.navigator.follow(now.pose, self._route)
        due = now.t >= self._replan_t or any(seen.strength for seen in now.observations)
        turning_on_the_spot = command.v == 0  # a new plan then might only turn it back
        if not self._route or (due and not turning_on_the_spot):
            smelt = max(2 * now.belief.leak_probability - 1, 0.0)
            self._route = self._plan(now, smelt)
            self._replan_t = now.t + (REPLAN_S if smelt > 0.3 else EXPLORING_REPLAN_S) - 1e-6
            command = now.navigator.follow(now.pose, self._route)
        return command

    def _plan(self, now: Situation, smelt: float) -> list[Point]:
        belief, robot, (x, y, yaw) = now.belief, now.navigator.robot, now.pose
        belief.draw(self._rng.random(), self._draws)
        look = Outlook(
            x=x - belief.origin[0],
            y=y - belief.origin[1],
            yaw=float(yaw),
            speed=robot.max_speed,
            turn_rate=robot.max_turn_rate,
            wind=now.airflow.toward,
            meander=MEANDER * now.airflow.meander,
            masked=self._masked,
            longest_leg=max(now.navigator.arena.diagonal / LEGS, robot.max_speed),
            chances_per_s=CHANCES_PER_S,
            overhead_s=OVERHEAD_S,
            progress=self.settings.progress * smelt / (1 + belief.since_whiff_s / LOST_S),
            near=NEAR * now.precision,
            finding=FINDING * (1 - smelt),
        )
        best, chosen = -math.inf, []
        for path in self._candidates(now, look.wind):
            score, length = score_path(
                self._draws, self._scratch, belief.model, look, np.array(path) - belief.origin
            )
            if path is self._route:
                score += LOYALTY * abs(score)
            if score > best:
                best, chosen = score, _cut((x, y), path, max(length, robot.max_speed))
        return chosen

    def _candidates(self, now: Situation, wind: float) -> Iterator[list[Point]]:
        navigator, here = now.navigator, now.pose[:2]
        shortest = min(0.6 * navigator.robot.max_speed, 0.1 * navigator.arena.diagonal)
        if self._route and math.dist(here, self._route[-1]) > shortest:
            yield self._route
        twist = self._rng.uniform(-0.5, 0.5)
        for index in range(HEADINGS):
            heading = wind + math.tau * (index + twist) / HEADINGS
            # From exactly on the fence, a run can lead out of the arena and never end.
            if shortest < (run := navigator.run(*here, heading)) < math.inf:
                yield [(here[0] + run * math.cos(heading), here[1] + run * math.sin(heading))]
        if len(navigator.corners):
            sources = self._draws[-2:, self._rng.sample(range(DRAWS), GOALS)].T + now.belief.origin
            behind = now.precision * np.array([math.cos(wind), math.sin(wind)])
            goals = [navigator.nearest_drivable(*point) for point in (sources + behind).tolist()]
            yield from (route for route in navigator.routes(here, goals) if route[1:])


def _cut(start: Point, path: list[Point], length: float) -> list[Point]:
    """The first `length` metres of a path."""
    for index, point in enumerate(path):
        leg = math.dist(start, point)
        if leg >= length:
            share = length / leg
            return [
                *path[:index],
                (start[0] + share * (point[0] - start[0]), start[1] + share * (point[1] - start[1])),
            ]
        start, length = point, length - leg
    return list(path)
