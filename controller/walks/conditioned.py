"""Random walks that stay inside a region and end at a goal, with none rejected (Adorisio 2018, ch. 3).

`jumps[i, j]` is the free walk's chance of going from place i to place j. What a row lacks of 1 is its chance
of leaving the region.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from upwind.controller.kernels import Matrix, Vector


def solve_z(jumps: Matrix, goal: NDArray[np.bool_]) -> Vector:
    """Eq. 8: from each place, the chance that a free walk reaches the goal before it leaves."""
    z, moving = goal.astype(float), jumps[~goal]
    solved = np.linalg.solve(np.eye(len(moving)) - moving[:, ~goal], moving @ z)
    z[~goal] = np.maximum(solved, 0.0)
    return z


def draw_walk(jumps: Matrix, goal: NDArray[np.bool_], start: int, rng: np.random.Generator) -> Iterator[int]:
    """Eq. 7: the places after `start`, up to the goal. There are none if it cannot be reached."""
    z, place = solve_z(jumps, goal), start
    while not goal[place] and (weights := jumps[place] * z).any():
        place = int(rng.choice(len(z), p=weights / weights.sum()))
        yield place
