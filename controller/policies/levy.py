"""A Lévy walk with intensive search at dead ends (Singla 2022, section 5.2).

Each run is a zeta-distributed number of steps. It is straight, but for bending round obstacles. A run that
is cut short has met a dead end, and the next one turns at random on every step.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated

import numpy as np
import shapely
from pydantic import Field

from upwind.controller.navigation import Point
from upwind.controller.policies.base import Situation
from upwind.controller.policies.reactive import Walk
from upwind.controller.schema import Number, Settings
from upwind.controller.walks.ground import reachable

EXPONENT = 2
LONGEST = 12  # steps
TRIES = 8  # to find a heading that is open


class LevySettings(Settings):
    step_share: Annotated[Number, Field(ge=0.01, le=1)] = 0.5
    """The shortest run, as a share of the arena's diagonal."""


class Levy(Walk):
    Settings = LevySettings
    settings: LevySettings

    def goals(self, now: Situation) -> Iterator[Point | None]:
        navigator, rng = now.navigator, np.random.default_rng(self.seed)
        # Any nearer, and a goal would count as reached already.
        step = max(self.settings.step_share * navigator.arena.diagonal, navigator.robot.max_speed)
        while (ground := reachable(navigator, now.pose[:2])).is_empty:
            yield None
        dead_end = False
        while True:
            steps = min(rng.zipf(EXPONENT), LONGEST)
            for length in [step] * steps if dead_end else [step * steps]:
                (x, y, _), headings = now.pose, rng.uniform(0, math.tau, TRIES).tolist()
                heading = max(headings, key=lambda way: min(navigator.run(x, y, way), step / 2))
                aim = x + length * math.cos(heading), y + length * math.sin(heading)
                passed = shapely.get_coordinates(ground & shapely.LineString([(x, y), aim])).tolist()
                goal = min(map(tuple, passed), key=partial(math.dist, aim), default=aim)
                yield goal
            dead_end = not dead_end and math.dist(goal, aim) > navigator.slack
