"""Where a source is, from independent readings of a steady plume. docs/replay.md gives the method.

At r metres downwind of a source and y across, the mean plume is

    exp(-y^2 / 2 s^2) (s / core)^-decay (1 - exp(-(r / onset)^2)),    s = core + width r

The onset allows for a young plume that is thin enough to pass above, below or between the readings.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from upwind.controller.kernels import Matrix, Vector

TURNS = np.radians([-18, -12, -6, 0, 6, 12, 18])  # of the plume from the mean wind,
TURN_SIGMA = math.radians(8)  # and how likely each is
ANY_TURN = np.radians(np.arange(0, 360, 12))
WIDTHS = (0.05, 0.1, 0.17, 0.3)
DECAYS = (0.5, 1.0, 2.0)
CORES = (0.4, 1.0)  # these two in multiples of the distance between places
ONSETS = (0.1, 1.0, 2.0)
LINEAR_SIGMAS = 4.0  # a reading counts by its square root, from this far above the noise
CLEAR_SIGMAS = 4.0
FEWEST_CLEAR = 4  # places; fewer may be glitches
WORTH_OF_CLEAR = 5.0  # independent readings for each place with clear gas, since clean air says less
FEWEST_PLACES = 10
BLOCK_VALUES = 30_000  # worked on at once, to stay in the cache


class Fit(NamedTuple):
    chances: Vector  # of each cell holding the source, if there is one
    leak_log_odds: float
    spacing: float  # m between neighbouring places
    strengths: Vector  # of each reading, in multiples of the least that is clearly gas


def above_background(values: Vector) -> Vector:
    """In deviations of the noise. Gas only adds, so the lower readings show both background and noise."""
    lower, low = np.quantile(values, [0.05, 0.25])  # one deviation apart, the second 0.67 below the mean
    steps = np.diff(np.unique(values))
    noise = max(low - lower, 1e-3 * (values.max() - low), 0.5 * steps.min() if steps.size else 1.0)
    return np.asarray((values - low) / noise - 0.67)


def fit_survey(places: Matrix, excess: Vector, cells: Matrix, prior: Vector, toward: float | None) -> Fit:
    """`excess` is from `above_background`. `toward` is the wind's direction, if known."""
    distances, neighbours = cKDTree(places).query(places, k=5)
    spacing = float(np.median(distances[:, 3]))
    # Patchy gas scatters in proportion to its mean, and the root evens that out.
    target = excess / np.sqrt(np.abs(excess) + LINEAR_SIGMAS)
    target = (target - target.mean()) / (np.linalg.norm(target - target.mean()) or 1.0)
    headings = ANY_TURN if toward is None else toward + TURNS
    heading_prior = np.ones(len(headings)) if toward is None else np.exp(-0.5 * (TURNS / TURN_SIGMA) ** 2)

    points, sources = ((where - places[0]) @ [1, 1j] / spacing for where in (places, cells))
    blocks = np.array_split(sources, math.ceil(len(sources) * len(points) / BLOCK_VALUES))
    match = np.array(
        [
            np.concatenate([_correlations(points, block, heading, target) for block in blocks])
            for heading in headings
        ]
    )

    best_heading, best_cell, best_shape = np.unravel_index(match.argmax(), match.shape)
    plume = np.concatenate([*_plumes(points, sources[[best_cell]], headings[best_heading])], axis=1)[
        0, best_shape
    ]
    count = _independent_readings(target, plume, neighbours[:, 1:])
    clear = int((excess > CLEAR_SIGMAS).sum())
    count = max(min(count, WORTH_OF_CLEAR * clear), 2.0)

    # Zellner's g-prior, with g the count, integrates out the background, the strength and the noise.
    log_factor = (count - 2) / 2 * math.log1p(count) - (count - 1) / 2 * np.log1p(count * (1 - match**2))
    peak = float(log_factor.max())
    mass = heading_prior / heading_prior.sum() @ np.exp(log_factor - peak).mean(axis=2) * prior
    log_odds = peak + math.log(mass.sum())
    return Fit(
        mass / mass.sum(),
        log_odds if clear >= FEWEST_CLEAR else min(log_odds, 0.0),
        spacing,
        np.where(excess > CLEAR_SIGMAS, excess / CLEAR_SIGMAS, 0.0),
    )


def _plumes(
    points: NDArray[np.complex128], sources: NDArray[np.complex128], heading: float
) -> Iterator[NDArray[np.float32]]:
    """The square roots of plumes, by source, onset and point: an array for each other shape."""
    turn = np.exp(-1j * heading)
    offsets = (points * turn).astype(np.complex64) - (sources * turn).astype(np.complex64)[:, None]
    downwind, across2 = np.maximum(offsets.real, 0), np.square(offsets.imag)
    begun = np.sqrt(-np.expm1(-np.square(downwind[:, None] / np.array(ONSETS, np.float32)[:, None])))
    for core, width in product(CORES, WIDTHS):
        spread = core + width * downwind
        lateral, log_spread = np.maximum(across2 / (-4 * spread * spread), -20), np.log(spread / core)
        for decay in DECAYS:
            yield np.exp(lateral - decay / 2 * log_spread)[:, None] * begun


def _correlations(
    points: NDArray[np.complex128], sources: NDArray[np.complex128], heading: float, target: Vector
) -> NDArray[np.float32]:
    """Of each source's plumes with the readings, or 0 where gas would have to take away."""
    weights = np.column_stack([target, np.ones(len(target))]).astype(np.float32)
    columns = []
    for plumes in _plumes(points, sources, heading):
        along, total = (plumes.reshape(-1, len(points)) @ weights).T
        variance = np.einsum("sop,sop->so", plumes, plumes).ravel() - total**2 / len(points)
        # A plume that hardly touches the survey could explain anything, given strength enough.
        columns.append((along / np.sqrt(np.maximum(variance, 1e-4))).reshape(len(sources), -1))
    return np.asarray(np.clip(np.concatenate(columns, axis=1), 0, 1))


def _independent_readings(target: Vector, plume: NDArray[np.float32], neighbours: NDArray[np.intp]) -> float:
    """What the best plume leaves unexplained is alike at neighbouring places, so each counts for less."""
    shape = plume - plume.mean()
    left = target - shape * (shape @ target) / (shape @ shape or 1.0)
    alike = max(float(left @ left[neighbours].mean(axis=1)) / (float(left @ left) or 1.0), 0.0)
    return len(target) * (1 - alike) / (1 + alike)
