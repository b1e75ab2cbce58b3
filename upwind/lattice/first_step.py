"""Infotaxis's first move from every site at once, before anything has been sensed (Duque et al. 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upwind.sim.lattice.case import Case
from upwind.sim.lattice.world import world_of


class FirstSteps(NamedTuple):
    """Each array but `moves` has a row for each site."""

    sites: NDArray[np.float64]
    moves: NDArray[np.float64]
    chosen: NDArray[np.int64]  # an index into `moves`
    gain: NDArray[np.float64]  # the bits that it is expected to bring


def first_steps(case: Case) -> FirstSteps:
    """The belief is uniform, so each expectation is a convolution of the open sites with a table."""
    from scipy.signal import fftconvolve
    from scipy.special import entr

    world = world_of(case)
    grid, others = world.grid, len(world.grid.sites) - 1
    tables = np.array([*world.likelihoods, world.doubt])
    sums = np.array([fftconvolve(np.flip(table), grid.open, "valid")[grid.open] for table in tables])
    gains = np.full((len(grid.moves), len(grid.sites)), -np.inf)
    for gain, move, step in zip(gains, grid.moves, grid.steps, strict=True):
        able = np.isin(grid.sites + move, grid.sites)
        # The source is not at the start, which lies one step back.
        back = tables[
            (slice(None), *(np.subtract(grid.shape, 1) - step).clip(0, np.subtract(tables.shape[1:], 1)))
        ]
        means = (sums[:, grid.sites.searchsorted(grid.sites[able] + move)] - back[:, None]).clip(0) / others
        gain[able] = entr(means[:-1]).sum(axis=0) + entr(step.any() / others) - means[-1]
    chosen = (gains >= gains.max(axis=0) - 1e-13).argmax(axis=0)
    return FirstSteps(grid.points, grid.directions, chosen, gains.max(axis=0) / np.log(2))
