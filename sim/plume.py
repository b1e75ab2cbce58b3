"""A filament plume (Farrell et al. 2002): Gaussian puffs that ride the wind, wander and grow.

Births are a Poisson process in continuous time and the wandering scales with the square root of the step,
so the statistics do not depend on the step. The nose is at height 0, and there is no ground.
"""

import math
from typing import Annotated, Any

import numpy as np

from upwind.controller.kernels import Counter, Cube32, Matrix, Vector, kernel, new_record
from upwind.sim.randomness import exponential, new_counter, three_normals
from upwind.sim.settings import PlumeSettings
from upwind.sim.walls import deflect, is_blocked
from upwind.sim.wind import WindField, WindState, advance_wind, wind_at

MAX_PUFFS = 20_000  # near this, the oldest give way to new ones
MAX_AGE_S = 600.0
CUTOFF = 4.5**2  # squared radii beyond which a puff adds nothing
X, Y, Z, MASS, RADIUS2, U, V = range(7)

_STATE = np.dtype(
    [
        *[(name, "f8") for name in ("on_s", "off_s", "puffs_per_s")],
        *[(name, "f8") for name in ("radius2", "growth", "diffusivity", "largest2", "next_birth_t")],
        ("region", "f8", 4),
        ("count", "i8"),
    ],
    align=True,
)
PlumeState = Annotated[Any, _STATE, 0]


class Plume:
    """`sources` has a row of x, y, z and release rate for each; all follow `duty`, seconds on and then off.

    Puffs that leave `region` (xmin, ymin, xmax, ymax) are dropped.
    """

    def __init__(
        self,
        sources: Matrix,
        settings: PlumeSettings,
        wind: WindField,
        region: tuple[float, float, float, float],
        rng: np.random.Generator,
        duty: tuple[float, float] = (1.0, 0.0),
    ) -> None:
        self.wind = wind
        self._puffs = np.empty((MAX_PUFFS, 7))
        self._sources = sources / [1, 1, 1, settings.puffs_per_s]
        self._counter = new_counter(rng)
        self._state = new_record(
            _STATE,
            on_s=duty[0],
            off_s=duty[1],
            puffs_per_s=settings.puffs_per_s,
            radius2=settings.radius**2,
            growth=settings.growth,
            diffusivity=settings.diffusivity,
            largest2=settings.radius**2 + settings.growth * MAX_AGE_S,
            next_birth_t=wind.state["t"] if len(sources) else np.inf,
            region=region,
        )
        own = (self._state, self._puffs, self._sources, self._counter)
        air = (wind.state, wind.patterns, wind.shifts, wind.recording)
        self.parts = (*own, *air, wind.walls.cells, wind.walls.frame)  # as `advance_plume` takes them

    @property
    def puffs(self) -> Matrix:
        """A row for each live puff, oldest first: x, y, z, mass, squared radius, u, v."""
        return self._puffs[: self._state["count"]]

    def advance(self, dt: float, steps: int = 1) -> None:
        """Move the wind and the puffs on by `steps` steps of `dt`."""
        advance_plume(*self.parts, dt, steps)

    def exposure(self, x: float, y: float, dt: float, out: Vector) -> None:
        """Fill `out` with the ppm at a point at even moments of the last `dt`, ending with the present."""
        walls = self.wind.walls
        expose(self._state, self._puffs, walls.cells, walls.frame, x, y, 0.0, 0.0, dt, out)

    def concentration(self, x: float, y: float) -> float:
        out = np.empty(1)
        self.exposure(x, y, 0.0, out)
        return float(out[0])

    def raster(self, xs: Vector, ys: Vector) -> Matrix:
        """The present ppm on a grid, with a row for each y."""
        x, y, z, mass, radius2 = self.puffs[:, :U].T
        peak = mass * (math.tau * radius2) ** -1.5 * np.exp(-(z**2) / (2 * radius2))
        along_x = np.exp(-((xs[:, None] - x) ** 2) / (2 * radius2))
        along_y = np.exp(-((ys[:, None] - y) ** 2) / (2 * radius2))
        raster: Matrix = (along_y * peak) @ along_x.T
        return raster


@kernel
def advance_plume(
    plume: PlumeState,
    puffs: Matrix,
    sources: Matrix,
    counter: Counter,
    wind: WindState,
    patterns: Cube32,
    shifts: Matrix,
    recording: Matrix,
    walls: Cube32,
    frame: Vector,
    dt: float,
    steps: int,
) -> None:
    for _ in range(steps):
        advance_wind(wind, shifts, recording, dt)
        # A newborn has lived only part of the step; that part is kept in its U column until it has moved.
        old = total = plume.count
        while plume.next_birth_t < wind.t:
            is_on = plume.next_birth_t % (plume.on_s + plume.off_s) < plume.on_s
            for source in range(min(len(sources), MAX_PUFFS - total) if is_on else 0):
                for column in range(RADIUS2):
                    puffs[total, column] = sources[source, column]
                puffs[total, RADIUS2], puffs[total, U] = plume.radius2, wind.t - plume.next_birth_t
                total += 1
            plume.next_birth_t += exponential(counter) / plume.puffs_per_s

        kept = 0
        for puff in range(max(old - MAX_PUFFS * 9 // 10, 0), total):
            lived = dt if puff < old else puffs[puff, U]
            x, y, z = puffs[puff, X], puffs[puff, Y], puffs[puff, Z]
            radius2 = puffs[puff, RADIUS2] + plume.growth * lived
            # The eddies have already moved on with the uniform flow, so this puff's is looked up ahead.
            u, v = wind_at(wind, patterns, x + wind.u * lived, y + wind.v * lived)
            u, v = deflect(walls, frame, x, y, u, v)
            spread = math.sqrt(2 * plume.diffusivity * lived)
            step_x, step_y, step_z = three_normals(counter)
            dx, dy = u * lived + spread * step_x, v * lived + spread * step_y
            for slide in range(3):  # along the wall one way, or the other, or not at all
                if not is_blocked(walls, frame, x, y, dx, dy):
                    break
                dx, dy = (
                    (dx, 0.0) if slide == 0 else (0.0, v * lived + spread * step_y if slide == 1 else 0.0)
                )
            x, y = x + dx, y + dy
            puffs[kept, X], puffs[kept, Y], puffs[kept, Z] = x, y, z + spread * step_z
            puffs[kept, RADIUS2], puffs[kept, U], puffs[kept, V] = radius2, u, v
            puffs[kept, MASS] = puffs[puff, MASS]
            inside = plume.region[0] < x < plume.region[2] and plume.region[1] < y < plume.region[3]
            kept += inside and radius2 <= plume.largest2
        plume.count = kept


@kernel
def expose(
    plume: PlumeState,
    puffs: Matrix,
    walls: Cube32,
    frame: Vector,
    x: float,
    y: float,
    vx: float,
    vy: float,
    dt: float,
    out: Vector,
) -> None:
    """A fast puff can pass a sensor within one step, so each is followed back along its last move.

    The sensor has come to (x, y) at the velocity (vx, vy).
    """
    moments = len(out)
    for moment in range(moments):
        out[moment] = 0.0
    for puff in range(plume.count):
        dx, dy, radius2 = puffs[puff, X] - x, puffs[puff, Y] - y, puffs[puff, RADIUS2]
        moved_x, moved_y = (puffs[puff, U] - vx) * dt, (puffs[puff, V] - vy) * dt
        if dx * dx + dy * dy > 2 * (CUTOFF * radius2 + moved_x * moved_x + moved_y * moved_y):
            continue
        if is_blocked(walls, frame, x, y, dx, dy):
            continue
        peak = puffs[puff, MASS] / (math.tau * radius2 * math.sqrt(math.tau * radius2))
        for moment in range(moments):
            back = (moments - 1 - moment) / moments
            was_x, was_y = dx - back * moved_x, dy - back * moved_y
            distance2 = (was_x * was_x + was_y * was_y + puffs[puff, Z] ** 2) / radius2
            if distance2 < CUTOFF:
                out[moment] += peak * math.exp(-distance2 / 2)
