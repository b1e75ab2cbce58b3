"""Kernel DM+V gas distribution mapping (Lilienthal, Reggente, Trincavelli, Blanco and Gonzalez 2009)."""

from typing import NamedTuple

import numpy as np

from upwind.controller.kernels import Matrix, Vector

CHUNK = 4096  # readings at a time, to bound memory


class GasDistribution(NamedTuple):
    """Each has a row for each y. Where confidence is low, the others tend to those of all the readings."""

    mean: Matrix
    variance: Matrix
    confidence: Matrix  # 0 to 1


def kernel_dmv(xs: Vector, ys: Vector, readings: Matrix, sigma: float) -> GasDistribution:
    """Map rows of x, y and value onto the even grid of `xs` and `ys`, with a kernel `sigma` metres wide.

    Weights are in multiples of the kernel's peak, which is also the scale of confidence.
    """
    x, y, values = readings

    def summed(amounts: Vector) -> Matrix:
        total = np.zeros((len(ys), len(xs)))
        for start in range(0, len(amounts), CHUNK):
            part = slice(start, start + CHUNK)
            total += (_kernel(ys, y[part], sigma) * amounts[part]) @ _kernel(xs, x[part], sigma).T
        return total

    weight = summed(np.ones_like(values))
    confidence = -np.expm1(-(weight**2))

    def blended(amounts: Vector) -> Matrix:
        overall = amounts.mean()
        return np.asarray(overall + confidence * summed(amounts - overall) / weight)

    mean = blended(values)
    residuals = values - mean[_nearest(ys, y), _nearest(xs, x)]
    return GasDistribution(mean, blended(residuals**2), confidence)


def _kernel(centres: Vector, places: Vector, sigma: float) -> Matrix:
    """A round Gaussian is the product of one along each axis. The floor keeps out zeros and denormals."""
    return np.asarray(np.exp(-np.minimum((centres[:, None] - places) ** 2 / (2 * sigma**2), 100.0)))


def _nearest(centres: Vector, places: Vector) -> np.typing.NDArray[np.intp]:
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, places)
