"""What obstacles do to the air: potential flow goes round them, and gas does not pass through.

Potential flow is linear in the oncoming wind, so two Laplace solutions, for a wind along x and along y,
serve every wind. It has no wakes and no recirculation.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from upwind.controller.arena import Arena
from upwind.controller.kernels import Cube32, Vector, inlined

CELLS_ALONG = 180
OUTER_WALL_M = 0.3  # a map's outermost walls count as open, or no wind could enter
MAX_SPEED_UP = 3.0  # potential flow is unbounded at a sharp corner
SOLID = 4  # the channel after the 2 x 2 matrix


class Walls:
    """`cells` holds, for each row and column, the matrix from oncoming to local wind, and 1 where solid.

    `frame` is the x and y of its corner, and its cells a metre. An open site has no cells.
    """

    def __init__(
        self, arena: Arena | None = None, is_map: bool = False, sources: Sequence[tuple[float, float]] = ()
    ) -> None:
        self.cells: Cube32 = np.zeros((0, 0, 5), np.float32)
        self.frame: Vector = np.zeros(3)
        if arena is None:
            return
        built = arena.free.convex_hull.buffer(-OUTER_WALL_M) if is_map else arena.outline
        solid = built - arena.free
        if solid.area == 0:
            return
        xmin, ymin, xmax, ymax = arena.bounds
        pad = 0.1 * arena.diagonal
        size = (max(xmax - xmin, ymax - ymin) + 2 * pad) / CELLS_ALONG
        xs, ys = np.meshgrid(np.arange(xmin - pad, xmax + pad, size), np.arange(ymin - pad, ymax + pad, size))
        blocking = solid.buffer(size / 2, quad_segs=2)
        for source in map(shapely.Point, sources):
            if blocking.dwithin(source, size):  # one on a piece of furniture must still be able to release
                blocking -= source.buffer(arena.free.distance(source) + 1.5 * size)
        is_solid = shapely.contains_xy(blocking, xs + size / 2, ys + size / 2)
        self.cells = np.dstack([*_potential_flow(is_solid), is_solid]).astype(np.float32)
        self.frame = np.array([xmin - pad, ymin - pad, 1 / size])


def _potential_flow(is_solid: NDArray[np.bool_]) -> list[Any]:
    """du/dU, du/dV, dv/dU and dv/dV, by finite volumes, with the oncoming wind undisturbed at the border."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    rows, columns = is_solid.shape

    def steps(count: int) -> Any:
        return sparse.eye(count - 1, count, k=1) - sparse.eye(count - 1, count)

    along_x, along_y = (
        sparse.kron(sparse.eye(rows), steps(columns)),
        sparse.kron(steps(rows), sparse.eye(columns)),
    )
    open_x, open_y = ~(is_solid[:, 1:] | is_solid[:, :-1]), ~(is_solid[1:] | is_solid[:-1])
    laplacian = sum(
        step.T @ sparse.diags(is_open.ravel() + 1e-9) @ step
        for step, is_open in ((along_x, open_x), (along_y, open_y))
    )
    pinned = 1e6 * np.pad(np.zeros((rows - 2, columns - 2)), 1, constant_values=1).ravel()
    y, x = np.indices(is_solid.shape).reshape(2, -1)
    factors = splu((laplacian + sparse.diags(pinned)).tocsc(), permc_spec="MMD_AT_PLUS_A")
    potentials = factors.solve(np.column_stack([pinned * x, pinned * y])).T.reshape(2, rows, columns)
    u = np.pad(np.diff(potentials, axis=2) * open_x, ((0, 0), (0, 0), (1, 1)), mode="edge")
    v = np.pad(np.diff(potentials, axis=1) * open_y, ((0, 0), (1, 1), (0, 0)), mode="edge")
    centred = np.concatenate([u[:, :, 1:] + u[:, :, :-1], v[:, 1:] + v[:, :-1]]) / 2
    return list(centred.clip(-MAX_SPEED_UP, MAX_SPEED_UP))


@inlined
def _cell(cells: Cube32, frame: Vector, x: float, y: float) -> tuple[int, int]:
    row, column = int((y - frame[1]) * frame[2]), int((x - frame[0]) * frame[2])
    return min(max(row, 0), cells.shape[0] - 1), min(max(column, 0), cells.shape[1] - 1)


@inlined
def deflect(cells: Cube32, frame: Vector, x: float, y: float, u: float, v: float) -> tuple[float, float]:
    if cells.shape[0] == 0:
        return u, v
    row, column = _cell(cells, frame, x, y)
    return (
        cells[row, column, 0] * u + cells[row, column, 1] * v,
        cells[row, column, 2] * u + cells[row, column, 3] * v,
    )


@inlined
def is_blocked(cells: Cube32, frame: Vector, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether a straight move meets a solid cell."""
    if cells.shape[0] == 0:
        return False
    steps = int(2 * math.sqrt(dx * dx + dy * dy) * frame[2]) + 1
    for step in range(1, steps + 1):
        row, column = _cell(cells, frame, x + dx * step / steps, y + dy * step / steps)
        if cells[row, column, SOLID]:
            return True
    return False
