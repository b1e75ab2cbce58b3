"""How noisy a series is, when its samples are not independent."""

import numpy as np
from numpy.typing import NDArray

# Not the kernels' own: settings use this file, and the I/O process must start without numba.
Matrix = NDArray[np.float64]

FEWEST_BATCHES = 5
SMALL_SAMPLE = 8.0  # independent samples at which the variance is doubled, for being itself uncertain
MOST_ALIKE = 1e-4  # an eigenvalue of the correlations below this is no separate channel


def long_run_covariance(series: Matrix) -> Matrix:
    """The covariance of a mean of rows, times their number.

    By overlapping batch means, at the batch length that gives the most, so it errs on the large side.
    """
    count = len(series)
    centred = series - series.mean(axis=0)
    sums = np.vstack([np.zeros(series.shape[1]), centred.cumsum(axis=0)])
    plain = largest = centred.T @ centred / max(count - 1, 1)
    length = count // FEWEST_BATCHES
    while length > 1:
        batches = sums[length:] - sums[:-length]
        estimate = batches.T @ batches * (count / (length * len(batches) * (count - length)))
        largest = max(largest, estimate, key=np.ndarray.trace)
        length //= 3
    independent = count * (plain.trace() + 1e-300) / (largest.trace() + 1e-300)
    return np.asarray(largest * (1 + SMALL_SAMPLE / independent))


def correlations(covariance: Matrix) -> Matrix:
    deviations = np.sqrt(covariance.diagonal())
    return np.asarray(covariance / np.outer(deviations, deviations))


def independent_channels(covariance: Matrix) -> int:
    return int((np.linalg.eigvalsh(correlations(covariance)) > MOST_ALIKE).sum())
