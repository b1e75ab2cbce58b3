"""The puffs of Singh et al. (2023) on a simulated site, in place of filaments."""

import numpy as np

from upwind.controller.kernels import Matrix, Vector, new_record
from upwind.controller.perception.frames import rotate
from upwind.sim.puffs import FIRST_RADIUS, GROWTH, PUFF_STATE, PUFFS_PER_S, blow_one, odour_of_one
from upwind.sim.randomness import new_counter
from upwind.sim.wind import WindField

CAPACITY = 20_000


class PuffPlume:
    """`source` is x, y, z and release rate. The puffs ride the wind's uniform part, for `reach` metres."""

    def __init__(self, source: Vector, wind: WindField, reach: float, rng: np.random.Generator) -> None:
        self._x, self._y, _, rate = source.tolist()
        self._wind, self._toward = wind, float(wind.state["toward"])
        self._newborn_ppm = rate / PUFFS_PER_S / (2 * FIRST_RADIUS) ** 3  # a puff fills a cube
        self._state = new_record(PUFF_STATE, puffs_per_s=PUFFS_PER_S, growth=GROWTH, reach=reach)
        self._puffs = np.zeros((3, CAPACITY), np.float32)
        self._counter = new_counter(rng)

    def advance(self, dt: float, steps: int = 1) -> None:
        for _ in range(steps):
            self._wind.advance(dt)
            u, v = rotate(self._wind.state["u"], self._wind.state["v"], -self._toward)
            blow_one(self._state, self._puffs, self._counter, u, v, dt)

    def exposure(self, x: float, y: float, dt: float, out: Vector) -> None:
        out.fill(self.concentration(x, y))

    def concentration(self, x: float, y: float) -> float:
        along, across = rotate(x - self._x, y - self._y, -self._toward)
        return float(self._newborn_ppm * odour_of_one(self._state, self._puffs, along, across))

    def raster(self, xs: Vector, ys: Vector) -> Matrix:
        """The present ppm on a grid, with a row for each y."""
        return np.array([[self.concentration(x, y) for x in xs.tolist()] for y in ys.tolist()])
