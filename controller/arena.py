"""The ground that the robot may drive on."""

import math
from typing import Any

import numpy as np
import shapely

from upwind.controller.errors import InputError
from upwind.controller.kernels import Matrix, kernel
from upwind.controller.settings import ArenaSettings, OccupancyMap

MAX_EDGES = 200_000


class Arena:
    """Two shapely shapes: `outline`, where a source may be, and `free`, the outline less its obstacles."""

    def __init__(self, settings: ArenaSettings) -> None:
        self.outline = shapely.Polygon(settings.outline())
        self.free = _free_space(settings.map) if settings.map else self.outline
        if settings.holes:
            self.free -= shapely.union_all([shapely.Polygon(hole) for hole in settings.holes])
        if self.free.is_empty:
            raise InputError("arena: its holes leave no free space")
        self.edges = edges_of(self.free)
        if self.edges.shape[1] > MAX_EDGES:
            raise InputError(
                f"arena: its walls have over {MAX_EDGES} edges; clean the map or make it coarser"
            )
        solid = self.outline - self.free
        self.walls = (
            edges_of(solid) if solid.area else np.zeros((5, 0))
        )  # what air cannot pass, unlike a fence
        self.bounds: tuple[float, float, float, float] = self.outline.bounds
        corners = shapely.get_coordinates(shapely.oriented_envelope(self.outline))
        self.diagonal = math.dist(corners[0], corners[2])

    def block(self, shape: Any) -> None:
        """Add an obstacle that the robot has met."""
        self.free -= shape
        self.edges = edges_of(self.free)

    def clearance(self, x: float, y: float) -> float:
        """Distance to the nearest wall or fence; negative outside the free space."""
        return signed_distance(self.edges, x, y)

    def run(self, x: float, y: float, heading: float, radius: float) -> float:
        """How far a disc can slide along a heading."""
        return free_run(self.edges, x, y, math.cos(heading), math.sin(heading), radius)


def edges_of(shape: Any) -> Matrix:
    """Rows x, y, unit x, unit y and length, with a column for each edge."""
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]
    starts = np.concatenate([ring[:-1] for ring in rings])
    spans = np.concatenate([np.diff(ring, axis=0) for ring in rings])
    lengths = np.hypot(*spans.T)
    kept = lengths > 0
    return np.ascontiguousarray([*starts[kept].T, *(spans[kept].T / lengths[kept]), lengths[kept]])


def _free_space(grid: OccupancyMap) -> Any:
    changes = np.diff(np.pad(grid.free(), ((0, 0), (1, 1))).astype(np.int8), axis=1)
    rows, starts = np.nonzero(changes == 1)
    ends = np.nonzero(changes == -1)[1]
    if len(rows) > MAX_EDGES:
        raise InputError(
            f"arena.map: its walls have over {MAX_EDGES} edges; clean the map or make it coarser"
        )
    cells = shapely.union_all(shapely.box(starts, rows, ends, rows + 1))
    x, y, yaw = grid.origin
    cos, sin = grid.resolution * math.cos(yaw), grid.resolution * math.sin(yaw)
    smoothed = cells.simplify(0.75)  # cells: enough to straighten a staircase
    return shapely.transform(smoothed, lambda corners: corners @ np.array([[cos, sin], [-sin, cos]]) + (x, y))


@kernel
def signed_distance(edges: Matrix, x: float, y: float) -> float:
    nearest = np.inf
    crossings = 0
    for edge in range(edges.shape[1]):
        dx, dy = x - edges[0, edge], y - edges[1, edge]
        ux, uy, length = edges[2, edge], edges[3, edge], edges[4, edge]
        along = min(max(dx * ux + dy * uy, 0.0), length)
        nearest = min(nearest, (dx - along * ux) ** 2 + (dy - along * uy) ** 2)
        # The parity ray is nudged, because an edge's far end is rebuilt with rounding error.
        level = dy + 1.2345e-7
        crossings += ((level < 0) != (level < uy * length)) & ((dx * uy - level * ux) * uy < 0)
    return math.sqrt(nearest) if crossings % 2 else -math.sqrt(nearest)


@kernel
def free_run(edges: Matrix, x: float, y: float, cos: float, sin: float, radius: float) -> float:
    """Distance until a moving disc touches an edge. One that already overlaps may only move away."""
    run = np.inf
    for edge in range(edges.shape[1]):
        dx, dy = x - edges[0, edge], y - edges[1, edge]
        ux, uy, length = edges[2, edge], edges[3, edge], edges[4, edge]

        across = dy * ux - dx * uy
        closing = (cos * uy - sin * ux) * (1.0 if across >= 0 else -1.0)
        to_side = max(abs(across) - radius, 0.0) / max(closing, 1e-12)
        along = (dx + to_side * cos) * ux + (dy + to_side * sin) * uy
        if (closing > 1e-12) & (along >= 0) & (along <= length):
            run = min(run, to_side)

        # Edges form rings, so each corner is the start of one.
        ahead = -(dx * cos + dy * sin)
        overlap = radius * radius - (dx * sin - dy * cos) ** 2
        if (ahead > 0) & (overlap > 0):
            run = min(run, max(ahead - math.sqrt(overlap), 0.0))
    return run
