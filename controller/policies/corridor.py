"""A random sweep that ends at an exit: a walk conditioned to get there without meeting a wall."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
import shapely
from pydantic import Field

from upwind.controller import schema
from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import Walk
from upwind.controller.walks.conditioned import draw_walk
from upwind.controller.walks.ground import fill_sights, lattice, reachable

PLACES = 150


class CorridorSettings(schema.Settings):
    exit: schema.Point | None = None
    """`[x, y]`; the nearest point that the robot can reach stands for it."""
    step_share: Annotated[schema.Number, Field(ge=0.05, le=1)] = 0.25
    """The mean free jump, as a share of the arena's diagonal. A smaller one wanders more."""


class Corridor(Walk):
    Settings = CorridorSettings
    settings: CorridorSettings

    def goals(self, now: Situation) -> Iterator[Point | None]:
        navigator, rng, here = now.navigator, np.random.default_rng(self.seed), now.pose[:2]
        while (ground := reachable(navigator, here)).is_empty:
            yield None
        # Obstacles' corners join the lattice, since it may miss a doorway.
        corners = navigator.corners[
            shapely.dwithin(ground, shapely.points(navigator.corners), navigator.slack)
        ]
        ends = shapely.shortest_line(ground, shapely.points([here, self.settings.exit or here]))
        start, exit_ = shapely.get_coordinates(ends)[::2]
        places = np.vstack([start, lattice(ground, PLACES), corners, exit_])
        distances = np.empty((len(places), len(places)))
        yield None
        yield from fill_sights(navigator, places, distances)

        decay = 2 / (self.settings.step_share * navigator.arena.diagonal)
        jumps = ground.area / PLACES * decay**2 / math.tau * np.exp(-decay * distances)
        np.fill_diagonal(jumps, 0)
        jumps /= np.maximum(jumps.sum(axis=1, keepdims=True), 1) * 1.001  # crowded corners overfill a row
        place = 0
        while True:
            yield None
            far = ((places - places[place]) ** 2).sum(axis=1) + 1e-12
            end = len(places) - 1 if self.settings.exit else rng.choice(len(places), p=far / far.sum())
            for step in draw_walk(jumps, np.arange(len(places)) == end, place, rng):
                yield tuple(places[step].tolist())
            place = end
            if self.settings.exit:
                yield from itertools.repeat(tuple(exit_.tolist()))
