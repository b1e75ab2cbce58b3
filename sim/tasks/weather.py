"""The five conditions of wind and puffs in Singh et al. (2023). Times are on the paper's clock."""

import math
from typing import Annotated, Any, Literal, get_args

import numpy as np

from upwind.controller.fastmath import f32, i32
from upwind.controller.kernels import Counter, Matrix32, inlined, kernel, shared
from upwind.sim.puffs import GROWTH, PUFF_FIELDS, PUFFS_PER_S, X, Y, blow, near_x
from upwind.sim.randomness import reserve, three_normals, uniform, uniform_at

Condition = Literal["constant", "sparse", "sparser", "switch-once", "switch-many"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)
CONSTANT, SPARSE, SPARSER, SWITCH_ONCE, SWITCH_MANY = range(5)

WIND_SPEED = 0.5  # m/s
REACH = 10.0  # m
CAPACITY = 5000  # the slowest wind along x keeps 4000 puffs within reach
SPARSE_SHARE = 0.4
SWITCH_S, SWITCH_RAD = 60.5, math.radians(45)
SWITCH_EVERY_S, SWITCH_JITTER_S = 3.0, 0.3
SWITCH_DEVIATION, WIDEST_SWITCH = math.radians(30), math.radians(60)
GROWN_S = 42.0
LANDMARKS = 300  # puffs drawn at each step, from which straying is measured

WEATHER = np.dtype(
    [
        *[(name, "f8") for name in ("t", "u", "v", "switch_t", "side", "opened_t")],
        *[(name, "i8") for name in ("condition", "agents", "admitted")],
        *PUFF_FIELDS,
        ("landmarks", "f4", (2, LANDMARKS)),
    ],
    align=True,
)
Weather = Annotated[Any, WEATHER, 0]


@shared
def earliest_start(condition: int) -> float:
    return 58.0 if condition == SWITCH_ONCE else 60.0


@kernel
def grow(plume: Weather, puffs: Matrix32, counter: Counter, condition: int, t: float, side: float) -> None:
    """Make a new plume as it is at time `t`. With a `side` of -1 the single switch is clockwise."""
    plume.puffs_per_s = PUFFS_PER_S * (SPARSE_SHARE if condition in (SPARSE, SPARSER) else 1.0)
    plume.growth = GROWTH * (0.5 if condition == SPARSER else 1.0)
    plume.reach, plume.until_birth_s = REACH, 0.0
    plume.first = plume.end = plume.blown_back = plume.agents = plume.admitted = 0
    plume.condition, plume.side, plume.opened_t = condition, side, t
    plume.t, plume.u, plume.v = t - GROWN_S, WIND_SPEED, 0.0
    plume.switch_t = SWITCH_S if condition == SWITCH_ONCE else plume.t if condition == SWITCH_MANY else np.inf
    age(plume, puffs, counter, GROWN_S)


@kernel
def age(plume: Weather, puffs: Matrix32, counter: Counter, seconds: float) -> None:
    until = plume.t + seconds
    while plume.t < until:
        end = min(until, plume.switch_t)
        blow(plume, puffs, counter, plume.u, plume.v, end - plume.t)
        plume.t = end
        if end == plume.switch_t:
            _switch(plume, counter)
    start, first, count = reserve(counter, LANDMARKS), plume.first, plume.end - plume.first
    for landmark in range(LANDMARKS):
        puff = np.uint64(first + int(uniform_at(start, landmark) * count))
        plume.landmarks[0, landmark], plume.landmarks[1, landmark] = puffs[X, puff], puffs[Y, puff]


@inlined
def _switch(plume: Any, counter: Counter) -> None:
    toward, plume.switch_t = plume.side * SWITCH_RAD, np.inf
    if plume.condition == SWITCH_MANY:
        toward = min(max(SWITCH_DEVIATION * three_normals(counter)[0], -WIDEST_SWITCH), WIDEST_SWITCH)
        multiple = math.floor(plume.t / SWITCH_EVERY_S + 1.5)
        plume.switch_t = multiple * SWITCH_EVERY_S + SWITCH_JITTER_S * (2 * uniform(counter) - 1)
    plume.u, plume.v = WIND_SPEED * math.cos(toward), WIND_SPEED * math.sin(toward)


@inlined
def strayed_by(plume: Any, x: float, y: float) -> float:
    # Positive floats sort as their bits do, and LLVM vectorises only a minimum of integers.
    nearest, x32, y32 = f32(1e9).view(np.int32), f32(x), f32(y)
    for landmark in range(LANDMARKS):
        dx, dy = plume.landmarks[0, landmark] - x32, plume.landmarks[1, landmark] - y32
        nearest = min(nearest, f32(dx * dx + dy * dy).view(np.int32))
    return math.sqrt(i32(nearest).view(np.float32))


@kernel
def edges_at(plume: Weather, x: float) -> tuple[float, float]:
    """The lowest and highest y of the landmarks within 0.5 m of `x`."""
    lowest, highest = np.inf, -np.inf
    for landmark in range(LANDMARKS):
        if abs(plume.landmarks[0, landmark] - x) < 0.5:
            y = plume.landmarks[1, landmark]
            lowest, highest = min(lowest, y), max(highest, y)
    return (lowest, highest) if lowest <= highest else (0.0, 0.0)


@kernel
def centreline_at(plume: Weather, puffs: Matrix32, x: float) -> float:
    """The mean y of the puffs within 0.25 m of `x`, or 0 if there are none."""
    first, end = near_x(plume, puffs, x, 0.25)
    total, ys = 0.0, puffs[Y, first:end]
    for puff in range(len(ys)):
        total += ys[puff]
    return total / (end - first) if end > first else 0.0
