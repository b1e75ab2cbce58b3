"""How fast a sensor's baseline wanders, from its readings at one place."""

import math

import numpy as np

from upwind.controller.kernels import Vector

SHORTEST_PERIOD_S = 8.0  # faster changes say nothing about drift
FEWEST_COSINES, MOST_COSINES = 4, 500
NOISE_LAGS_S = np.array([0.0, 1.0, 2.0, 3.0, 4.5, 7.0, 10.0])
UNLAGGED_SHARES = np.array([0.0, 0.03, 0.3])  # of the noise, added behind the lag


def drift_rate(values: Vector, seconds: float) -> float:
    """The deviation that a random walk in evenly spaced `values` gains in a second; it grows as the root.

    The series' cosine coefficients are nearly independent. A walk gives them a variance that falls as
    1 / frequency squared, while that of noise, lagged or not, levels off toward the slow end. A short series
    cannot rule a slow walk out, so the best fit, which is often 0, would promise too much. This is the median
    of the posterior, from a prior that is flat in the logarithms of both strengths.
    """
    count = len(values)
    wanted = min(max(int(2 * seconds / SHORTEST_PERIOD_S), FEWEST_COSINES), MOST_COSINES, count // 2)
    centred = values - values.mean()
    cosines = np.fft.rfft(np.concatenate([centred, centred[::-1]]))[1 : wanted + 1]
    power = np.abs(cosines) ** 2 * seconds / (2 * count**2)
    if not power.any():
        return 0.0
    squares = (math.pi * np.arange(1, wanted + 1) / seconds) ** 2  # of the angular frequencies
    shares = UNLAGGED_SHARES[:, None, None]
    noises = (shares + (1 - shares) / (1 + NOISE_LAGS_S[:, None] ** 2 * squares)).reshape(-1, wanted)
    # The walk's strength over the noise's, from hidden at every frequency to ruling them all.
    ratios = np.geomspace(1e-2 * squares[0], 1e2 * squares[-1], 100)[:, None]
    shapes = noises + ratios[:, None] / squares
    scales = (power / shapes).mean(axis=2)
    # The noise's own strength is integrated out.
    evidence = -(np.log(shapes).sum(axis=2) + wanted * np.log(scales)) / 2
    variances = (ratios * scales).ravel()
    order = variances.argsort()
    below = np.exp(evidence - evidence.max()).ravel()[order].cumsum()
    return math.sqrt(variances[order[below.searchsorted(below[-1] / 2)]])
