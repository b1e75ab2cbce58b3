"""The places where a source may be, and how likely each is beforehand."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from upwind.controller.arena import Arena

GRID_CELLS = 3000
# A source beyond the fence must have somewhere to go in the belief, or it would be declared on the fence.
OUTSIDE_CHANCE = 0.08
OUTSIDE_RINGS = (0.06, 0.15, 0.3)  # distances from the fence, as shares of the diagonal
OUTSIDE_RING_CELLS = 100
BURIED_WEIGHT = 0.01  # of a cell deep inside an obstacle, from which gas could hardly get out
BURIED_M = 0.25
KNOWN_M, KNOWN_WEIGHT = 1.0, 1e-12  # round a leak that is already known


class Cells(NamedTuple):
    side: float  # m
    centres: NDArray[np.float64]  # a row of x and y for each cell; those inside the outline come first
    inside: int
    prior: NDArray[np.float64]


def lay_cells(arena: Arena, known: Sequence[tuple[float, float]] = ()) -> Cells:
    """A square grid along the arena's own sides, so that the answer turns with the site."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(arena.outline))
    edges = corners[1] - corners[0], corners[3] - corners[0]
    lengths = [math.hypot(*edge) for edge in edges]
    area = max(arena.outline.area, lengths[0] * lengths[1] / 100)
    side = max(math.sqrt(area / GRID_CELLS), max(lengths) / GRID_CELLS)
    counts = [max(round(length / side), 1) for length in lengths]
    along, across = np.meshgrid(*[(np.arange(count) + 0.5) / count for count in counts])
    grid = corners[0] + along.reshape(-1, 1) * edges[0] + across.reshape(-1, 1) * edges[1]
    grid = grid[shapely.contains_xy(arena.outline, *grid.T)]
    if not len(grid):  # an arena thinner than a cell
        grid = shapely.get_coordinates(arena.outline.representative_point())

    weights: Any = np.ones(len(grid))
    if arena.free is not arena.outline:
        weights[~shapely.contains_xy(arena.free.buffer(BURIED_M, quad_segs=2), *grid.T)] = BURIED_WEIGHT
    for leak in known:
        weights[np.hypot(*(grid - leak).T) < max(KNOWN_M, 3 * side)] = KNOWN_WEIGHT
    rings = [arena.outline.buffer(share * arena.diagonal).exterior for share in OUTSIDE_RINGS]
    around = np.arange(OUTSIDE_RING_CELLS) / OUTSIDE_RING_CELLS
    outside = shapely.get_coordinates(
        [shapely.line_interpolate_point(ring, around, normalized=True) for ring in rings]
    )
    prior = [
        weights / weights.sum() * (1 - OUTSIDE_CHANCE),
        np.full(len(outside), OUTSIDE_CHANCE / len(outside)),
    ]
    return Cells(side, np.vstack([grid, outside]), len(grid), np.concatenate(prior))
