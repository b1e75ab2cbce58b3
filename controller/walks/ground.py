"""The ground that the robot can get to, as the walks need it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from upwind.controller.kernels import Matrix
from upwind.controller.navigation import Navigator, Point

SIGHTS_A_TICK = 1_000_000  # lines of sight times edges


def reachable(navigator: Navigator, here: Point) -> Any:
    """The polygon that the robot's centre can move in, without what is cut off from it."""
    parts = shapely.get_parts(navigator.drivable)
    return parts[shapely.distance(parts, shapely.Point(here)).argmin()] if len(parts) else shapely.Polygon()


def lattice(ground: Any, count: int) -> Matrix:
    """About this many points, evenly over a polygon."""
    xmin, ymin, xmax, ymax = ground.bounds
    side = math.sqrt(max(ground.area, ground.envelope.area / 30) / count)
    x, y = np.meshgrid(np.arange(xmin + side / 2, xmax, side), np.arange(ymin + side / 2, ymax, side))
    inside = shapely.contains_xy(ground, x, y)
    return np.column_stack([x[inside], y[inside]])


def fill_sights(navigator: Navigator, places: Matrix, distances: Matrix) -> Iterator[None]:
    """Between all places, with infinity where the robot cannot drive straight. Yields after a tick's work."""
    work = 0
    for index, place in enumerate(places):
        distances[index, index:] = distances[index:, index] = navigator.sight(place, places[index:])
        work += (len(places) - index) * max(navigator.arena.edges.shape[1], 50)
        if work > SIGHTS_A_TICK:
            work = 0
            yield
