"""The puff plume of Singh et al. (2023): squares of even odour that ride a uniform wind and jitter across it.

The source is at the origin and the prevailing wind blows along +x. A step of any length is exact.
"""

import math
from typing import Annotated, Any

import numpy as np

from upwind.controller.fastmath import f32
from upwind.controller.kernels import Counter, Matrix32, inlined, kernel
from upwind.sim.randomness import exponential, normals_at, reserve, three_normals

PUFFS_PER_S = 100.0
FIRST_RADIUS = 0.01  # m
GROWTH = 0.01  # m/s
JITTER = 0.05  # m/s^0.5 along y: 0.005 m in each of the authors' steps of 0.01 s
X, Y, RADIUS = range(3)

PUFF_FIELDS = [
    *[(name, "f8") for name in ("puffs_per_s", "growth", "reach", "until_birth_s")],
    *[(name, "i8") for name in ("first", "end")],  # the live columns, oldest first
    ("blown_back", "i8"),  # until then, x falls from each puff to the next
]
PUFF_STATE = np.dtype(PUFF_FIELDS, align=True)
PuffState = Annotated[Any, PUFF_STATE, 0]


@inlined
def blow(plume: Any, puffs: Matrix32, counter: Counter, u: float, v: float, seconds: float) -> None:
    """Move the plume on in a steady wind. Puffs are dropped past `reach`, or when `puffs` is full."""
    xs, ys = puffs[X, plume.first : plume.end], puffs[Y, plume.first : plume.end]
    radii = puffs[RADIUS, plume.first : plume.end]
    dx, dy, grown = f32(u * seconds), f32(v * seconds), f32(plume.growth * seconds)
    for puff in range(len(xs)):
        xs[puff] += dx
        ys[puff] += dy
        radii[puff] += grown
    spread = JITTER * math.sqrt(seconds)
    start, triples = reserve(counter, (len(ys) + 2) // 3), len(ys) // 3
    for draw in range(triples):
        first, second, third = normals_at(start, draw)
        ys[np.uint64(3 * draw)] += spread * first  # unsigned, to spare the test for a negative index
        ys[np.uint64(3 * draw + 1)] += spread * second
        ys[np.uint64(3 * draw + 2)] += spread * third
    for last in range(len(ys) % 3):
        ys[3 * triples + last] += spread * normals_at(start, triples)[last]
    plume.blown_back |= u < 0
    while plume.first < plume.end and puffs[X, plume.first] > plume.reach:
        plume.first += 1

    age = seconds - plume.until_birth_s
    while age > 0:
        if u * age <= plume.reach:
            if plume.end == puffs.shape[1]:
                _make_room(plume, puffs)
            puffs[X, plume.end] = u * age
            puffs[Y, plume.end] = v * age + JITTER * math.sqrt(age) * three_normals(counter)[0]
            puffs[RADIUS, plume.end] = FIRST_RADIUS + plume.growth * age
            plume.end += 1
        age -= exponential(counter) / plume.puffs_per_s
    plume.until_birth_s = -age


@inlined
def _make_room(plume: Any, puffs: Matrix32) -> None:
    dropped = max(plume.first, puffs.shape[1] // 16)
    for row in range(3):
        for puff in range(dropped, plume.end):
            puffs[row, puff - dropped] = puffs[row, puff]
    plume.first, plume.end = 0, plume.end - dropped


@inlined
def near_x(plume: Any, puffs: Matrix32, x: float, within: float) -> tuple[int, int]:
    """A range of columns that holds every puff this near to `x`."""
    if plume.blown_back:
        return plume.first, plume.end
    return _first_upwind_of(plume, puffs, x + within), _first_upwind_of(plume, puffs, x - within)


@inlined
def _first_upwind_of(plume: Any, puffs: Matrix32, x: float) -> Any:
    low, high = plume.first, plume.end
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if puffs[X, middle] < x else (middle + 1, high)
    return low


@inlined
def odour(plume: Any, puffs: Matrix32, x: float, y: float) -> Any:
    """1 is the concentration of a newborn puff."""
    first, end = near_x(plume, puffs, x, puffs[RADIUS, plume.first])
    xs, ys, radii = puffs[X, first:end], puffs[Y, first:end], puffs[RADIUS, first:end]
    total, x32, y32 = f32(0), f32(x), f32(y)
    for puff in range(len(xs)):
        dilution = f32(FIRST_RADIUS) / radii[puff]
        inside = max(abs(xs[puff] - x32), abs(ys[puff] - y32)) < radii[puff]
        total += dilution * dilution * dilution if inside else f32(0)
    return total


@kernel
def blow_one(plume: PuffState, puffs: Matrix32, counter: Counter, u: float, v: float, seconds: float) -> None:
    blow(plume, puffs, counter, u, v, seconds)


@kernel
def odour_of_one(plume: PuffState, puffs: Matrix32, x: float, y: float) -> float:
    return float(odour(plume, puffs, x, y))
