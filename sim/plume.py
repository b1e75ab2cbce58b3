"""A filament plume (Farrell et al. 2002): Gaussian puffs that ride the wind, wander and grow.

Births are a Poisson process in continuous time and the wandering scales with the square root of the step,
so the statistics do not depend on the step. The nose is at height 0, and there is no ground.
"""

import math
from typing import Annotated, Any

import numpy as np

from upwind.controller.kernels import Counter, Cube32, Matrix, Vector, inlined, kernel, new_record
from upwind.sim.randomness import exponential, new_counter, three_normals
from upwind.sim.settings import PlumeSettings, SourceSettings
from upwind.sim.wind import WindField, WindState, advance_wind, wind_at

MAX_PUFFS = 20_000  # near this, the oldest give way to new ones
MAX_AGE_S = 600.0
CUTOFF = 4.5**2  # squared radii beyond which a puff adds nothing
X, Y, Z, RADIUS2, U, V = range(6)

_STATE = np.dtype(
    [
        *[(name, "f8") for name in ("x", "y", "z", "on_s", "off_s", "puffs_per_s", "mass")],
        *[(name, "f8") for name in ("radius2", "growth", "diffusivity", "largest2", "next_birth_t")],
        ("region", "f8", 4),
        ("count", "i8"),
    ],
    align=True,
)
PlumeState = Annotated[Any, _STATE, 0]


class Plume:
    """Puffs that leave `region` (xmin, ymin, xmax, ymax) are dropped."""

    def __init__(
        self,
        source: SourceSettings,
        settings: PlumeSettings,
        wind: WindField,
        region: tuple[float, float, float, float],
        rng: np.random.Generator,
    ) -> None:
        self.wind = wind
        self._puffs = np.empty((MAX_PUFFS, 6))
        self._counter = new_counter(rng)
        self._state = new_record(
            _STATE,
            x=source.x,
            y=source.y,
            z=source.z,
            on_s=source.on_s,
            off_s=source.off_s,
            puffs_per_s=settings.puffs_per_s,
            mass=source.rate / settings.puffs_per_s,
            radius2=settings.radius**2,
            growth=settings.growth,
            diffusivity=settings.diffusivity,
            largest2=settings.radius**2 + settings.growth * MAX_AGE_S,
            next_birth_t=wind.state["t"] if source.rate else np.inf,
            region=region,
        )

    @property
    def puffs(self) -> Matrix:
        """A row for each live puff, oldest first: x, y, z, squared radius, u, v."""
        return self._puffs[: self._state["count"]]

    def advance(self, dt: float, steps: int = 1) -> None:
        """Move the wind and the puffs on by `steps` steps of `dt`."""
        wind = self.wind
        _advance(self._state, self._puffs, self._counter, wind.state, wind.patterns, wind.shifts, dt, steps)

    def exposure(self, x: float, y: float, dt: float, out: Vector) -> None:
        """Fill `out` with the ppm at a point at even moments of the last `dt`, ending with the present."""
        _exposure(self._state, self._puffs, x, y, dt, out)

    def concentration(self, x: float, y: float) -> float:
        out = np.empty(1)
        self.exposure(x, y, 0.0, out)
        return float(out[0])

    def raster(self, xs: Vector, ys: Vector) -> Matrix:
        """The present ppm on a grid, with a row for each y."""
        x, y, z, radius2 = self.puffs[:, :4].T
        peak = self._state["mass"] * (math.tau * radius2) ** -1.5 * np.exp(-(z**2) / (2 * radius2))
        along_x = np.exp(-((xs[:, None] - x) ** 2) / (2 * radius2))
        along_y = np.exp(-((ys[:, None] - y) ** 2) / (2 * radius2))
        raster: Matrix = (along_y * peak) @ along_x.T
        return raster


@kernel
def _advance(
    plume: PlumeState,
    puffs: Matrix,
    counter: Counter,
    wind: WindState,
    patterns: Cube32,
    shifts: Matrix,
    dt: float,
    steps: int,
) -> None:
    for _ in range(steps):
        advance_wind(wind, shifts, dt)
        spread = math.sqrt(2 * plume.diffusivity * dt)
        kept = 0
        for puff in range(max(plume.count - MAX_PUFFS * 9 // 10, 0), plume.count):
            x, y, z, radius2 = puffs[puff, X], puffs[puff, Y], puffs[puff, Z], puffs[puff, RADIUS2]
            kept += _move(plume, puffs, kept, counter, wind, patterns, (x, y, z, radius2), dt, spread)
        while plume.next_birth_t < wind.t:
            if kept < MAX_PUFFS and plume.next_birth_t % (plume.on_s + plume.off_s) < plume.on_s:
                age = wind.t - plume.next_birth_t
                spread = math.sqrt(2 * plume.diffusivity * age)
                newborn = (plume.x, plume.y, plume.z, plume.radius2)
                kept += _move(plume, puffs, kept, counter, wind, patterns, newborn, age, spread)
            plume.next_birth_t += exponential(counter) / plume.puffs_per_s
        plume.count = kept


@inlined
def _move(
    plume: PlumeState,
    puffs: Matrix,
    row: int,
    counter: Counter,
    wind: WindState,
    patterns: Cube32,
    puff: tuple[float, float, float, float],
    dt: float,
    spread: float,
) -> bool:
    """Write the puff as it is `dt` later into `row`, and say whether it is still wanted."""
    x, y, z, radius2 = puff
    # The eddies have already moved on with the uniform flow, so look for this puff's where that took it.
    u, v = wind_at(wind, patterns, x + wind.u * dt, y + wind.v * dt)
    step_x, step_y, step_z = three_normals(counter)
    x, y, radius2 = x + u * dt + spread * step_x, y + v * dt + spread * step_y, radius2 + plume.growth * dt
    puffs[row, X], puffs[row, Y], puffs[row, Z] = x, y, z + spread * step_z
    puffs[row, RADIUS2], puffs[row, U], puffs[row, V] = radius2, u, v
    region = plume.region
    return bool(region[0] < x < region[2] and region[1] < y < region[3] and radius2 <= plume.largest2)


@kernel
def _exposure(plume: PlumeState, puffs: Matrix, x: float, y: float, dt: float, out: Vector) -> None:
    """A fast puff can pass a sensor within one step, so each is followed back along its last move."""
    moments = len(out)
    for moment in range(moments):
        out[moment] = 0.0
    for puff in range(plume.count):
        dx, dy, radius2 = puffs[puff, X] - x, puffs[puff, Y] - y, puffs[puff, RADIUS2]
        moved_x, moved_y = puffs[puff, U] * dt, puffs[puff, V] * dt
        if dx * dx + dy * dy > 2 * (CUTOFF * radius2 + moved_x * moved_x + moved_y * moved_y):
            continue
        peak = plume.mass / (math.tau * radius2 * math.sqrt(math.tau * radius2))
        for moment in range(moments):
            back = (moments - 1 - moment) / moments
            was_x, was_y = dx - back * moved_x, dy - back * moved_y
            distance2 = (was_x * was_x + was_y * was_y + puffs[puff, Z] ** 2) / radius2
            if distance2 < CUTOFF:
                out[moment] += peak * math.exp(-distance2 / 2)
