"""The measured wind history, and where the air now at the nose has come from (Pang and Farrell 2006)."""

import math

import numpy as np

from upwind.controller.arena import free_run, signed_distance
from upwind.controller.kernels import Matrix, Matrix32, kernel, shared
from upwind.controller.settings import SteadyWind

STEP_S = 0.25
MEMORY_STEPS = 2048
MEAN_S = 60.0  # averaging time of the prevailing wind
RECENT_S = 1.5
ASSUMED_SPEED = 0.5  # m/s, for a steady wind given without one
ASSUMED_MEANDER = 0.25  # rad, until it has been measured
SKIN_M = 0.03  # from a wall, at which a trail slides along it
STILL = 0.08  # m/s
STIRRING = 0.08  # m/s: even still air spreads gas

Velocity = tuple[float, float]


class Airflow:
    """True wind in the world frame: `recent`, the prevailing `mean`, and its `meander` in radians."""

    def __init__(self, steady: SteadyWind | None) -> None:
        self.measured = False
        self._stated = steady is not None
        self.mean = self.recent = (0.0, 0.0)
        if steady:
            speed, toward = steady.speed or ASSUMED_SPEED, math.radians(steady.toward_deg)
            self.mean = self.recent = (speed * math.cos(toward), speed * math.sin(toward))
        self._crosswind_variance = 0.0
        self._history = np.zeros((MEMORY_STEPS, 2))
        self._steps = 0
        self._first_t = 0.0
        self._sum = (0.0, 0.0, 0)

    @property
    def toward(self) -> float:
        """The direction in which the prevailing wind blows, in radians."""
        return math.atan2(self.mean[1], self.mean[0])

    @property
    def meander(self) -> float:
        return meander_of(self.mean, self._crosswind_variance, self._steps)

    @property
    def has_direction(self) -> bool:
        """Whether the wind is known to blow from one side, so that upwind means something."""
        if not self.measured:
            return self._stated
        return math.hypot(*self.mean) > max(STILL, 1.2 * math.sqrt(self._crosswind_variance))

    def add(self, t: float, u: float, v: float) -> None:
        if not self.measured:
            self.measured, self._first_t = True, t
            self.mean = self.recent = (u, v)
        sum_u, sum_v, count = self._sum = (self._sum[0] + u, self._sum[1] + v, self._sum[2] + 1)
        due = int((t - self._first_t) / STEP_S) - self._steps
        if due > 0:
            self._steps += max(due - MEMORY_STEPS, 0)
            for _ in range(min(due, MEMORY_STEPS)):
                self._append(sum_u / count, sum_v / count)
            self._sum = (0.0, 0.0, 0)

    def _append(self, u: float, v: float) -> None:
        self._history[self._steps % MEMORY_STEPS] = u, v
        self._steps += 1
        self.mean, self.recent, self._crosswind_variance = averaged(
            self.mean, self.recent, self._crosswind_variance, self._steps, u, v
        )

    def trace_back(self, t: float, trail: Matrix32) -> None:
        """Fill columns 0 and 1 of `trail` with the air's offset when it had column 2 metres left to travel.

        Column 3 gets the part of that distance that lies before the record, and so is a guess.
        """
        newest = min(int((t - self._first_t) / STEP_S), self._steps - 1) if self.measured else -1
        oldest = max(self._steps - MEMORY_STEPS, 0)
        _trace_back(self._history, newest, oldest, self.mean[0], self.mean[1], trail)


@shared
def averaged(
    mean: Velocity, recent: Velocity, variance: float, steps: int, u: float, v: float
) -> tuple[Velocity, Velocity, float]:
    """The prevailing wind, the recent wind and the variance across the first, after one more step."""
    slow, fast = max(1 / steps, STEP_S / MEAN_S), max(1 / steps, STEP_S / RECENT_S)
    crosswind = (v * mean[0] - u * mean[1]) ** 2 / (mean[0] ** 2 + mean[1] ** 2 + 1e-12)
    return (
        (mean[0] + slow * (u - mean[0]), mean[1] + slow * (v - mean[1])),
        (recent[0] + fast * (u - recent[0]), recent[1] + fast * (v - recent[1])),
        variance + slow * (crosswind - variance),
    )


@shared
def meander_of(mean: Velocity, variance: float, steps: int) -> float:
    seen = min(steps * STEP_S / MEAN_S, 1.0)
    measured = variance / (mean[0] ** 2 + mean[1] ** 2 + STIRRING**2)
    return min(math.sqrt(measured + (1 - seen) * ASSUMED_MEANDER**2), 1.0)


@kernel
def _trace_back(
    history: Matrix, step: int, oldest: int, mean_u: float, mean_v: float, trail: Matrix32
) -> None:
    x = y = travelled = guessed = 0.0
    time_left = STEP_S
    for point in range(trail.shape[0]):
        while travelled < trail[point, 2] - 1e-9:
            recorded = step >= oldest
            row = step % MEMORY_STEPS
            u, v = (history[row, 0], history[row, 1]) if recorded else (mean_u, mean_v)
            speed = math.sqrt(u * u + v * v + STIRRING**2)
            duration = (trail[point, 2] - travelled) / speed
            if not recorded:
                guessed += speed * duration
            elif duration < time_left:
                time_left -= duration
            else:
                duration, time_left, step = time_left, STEP_S, step - 1
            x, y, travelled = x - u * duration, y - v * duration, travelled + speed * duration
        trail[point, 0], trail[point, 1], trail[point, 3] = x, y, guessed


@kernel
def slide_along_walls(trail: Matrix32, walls: Matrix, start_x: float, start_y: float) -> None:
    """Air that seems to have come through a wall came along it. Which way is partly a guess."""
    x, y, lost = start_x, start_y, 0.0
    straight_x = straight_y = 0.0
    for point in range(trail.shape[0]):
        dx, dy = trail[point, 0] - straight_x, trail[point, 1] - straight_y
        straight_x, straight_y = trail[point, 0], trail[point, 1]
        for _ in range(2):
            length = math.hypot(dx, dy)
            if length < 1e-6:
                break
            share = min(free_run(walls, x, y, dx / length, dy / length, SKIN_M) / length, 1.0)
            x, y, dx, dy = x + share * dx, y + share * dy, (1 - share) * dx, (1 - share) * dy
            if share < 1:
                depth = signed_distance(walls, x, y)
                into_x = (signed_distance(walls, x + 1e-4, y) - depth) / 1e-4
                into_y = (signed_distance(walls, x, y + 1e-4) - depth) / 1e-4
                blocked = 1.02 * (dx * into_x + dy * into_y)
                dx, dy, lost = dx - blocked * into_x, dy - blocked * into_y, lost + abs(blocked)
        trail[point, 0], trail[point, 1] = x - start_x, y - start_y
        trail[point, 3] += lost
