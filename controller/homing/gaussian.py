"""The Gaussian belief over odour levels and gradients, and the move that it recommends.

It is the Kalman filter on (s, g) with s' = s + g a (Adorisio 2018, eq. 22 and 23). All odours are read at
the same places, so its covariance is one small matrix times the noise's, and a step is linear in the odours.
It keeps centred sums, as eq. 30 does: a flat prior is then exact, and nothing cancels as the sums grow.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from upwind.controller.kernels import Matrix, Vector, kernel

SINGULAR = 1e-12  # of the scatter's trace: a direction with less has not been travelled


class GaussianBelief:
    """Row 0 of `mean` holds each odour's level here, less home's; the other rows hold its gradient.

    The covariance of `mean[i, a]` with `mean[j, b]` is `covariance[i, j]` times the noise's of a with b.
    A prior's weight is its precision times the noise's variance: 0 is flat, and an infinite
    `gradient_weight` is the known gradient of appendix B.1.1.
    """

    def __init__(
        self,
        odours: int,
        dimensions: int,
        *,
        level: ArrayLike = 0.0,
        level_weight: float = 0.0,
        gradient: ArrayLike = 0.0,
        gradient_weight: float = 0.0,
    ) -> None:
        self._learns = math.isfinite(gradient_weight)
        prior_weight = gradient_weight if self._learns else 0.0
        self.mean = np.zeros((dimensions + 1, odours))
        self.mean[0], self.mean[1:] = level, gradient
        self.covariance = np.diag([1 / max(level_weight, SINGULAR), *[0.0] * dimensions])
        self.covariance[1:, 1:] = np.eye(dimensions) / max(gradient_weight, SINGULAR)
        # Row 0: the total weight, then the past places' mean from here. Below: their scatter, eq. 30's H.
        self._places = np.diag([level_weight, *[prior_weight] * dimensions]).astype(float)
        # Row 0: the mean reading. Below: the scatter of places with readings.
        self._readings = self.mean * np.array([1.0, *[prior_weight] * dimensions])[:, None]

    def update(self, move: Vector, reading: Vector, kept: float = 1.0) -> None:
        """Move, and then read the odours. All earlier evidence is scaled by `kept`."""
        if len(move) + 1 != self.mean.shape[0] or len(reading) != self.mean.shape[1]:
            raise ValueError(f"a move of {len(move)} and {len(reading)} readings do not fit this belief")
        _update(self._places, self._readings, self.mean, self.covariance, move, reading, kept, self._learns)

    def seen_from(self, offset: Vector) -> tuple[Matrix, Matrix]:
        """The mean and covariance at a place this far away."""
        shift = np.eye(len(self.covariance))
        shift[0, 1:] = offset
        return shift @ self.mean, shift @ self.covariance @ shift.T


class Chooser:
    """Picks one of `moves` by eq. 29, which for two opposite moves on a line is eq. 13."""

    def __init__(self, moves: ArrayLike, discount: float = 0.0) -> None:
        self.moves = np.array(moves, float)
        self._caution = (1 + discount) / (2 * (1 - discount))
        self._moments = np.empty((self.moves.shape[1] + 1,) * 2)

    def best(self, mean: Matrix, covariance: Matrix, precision: Matrix) -> Vector:
        """The reward is -s' K s, with K the noise's `precision`, so that units and scales drop out."""
        if mean.shape != (len(self._moments), len(precision)) or covariance.shape != self._moments.shape:
            raise ValueError("the belief, the precision and the moves differ in size")
        move: Vector = self.moves[
            _best(mean, covariance, precision, self.moves, self._caution, self._moments)
        ]
        return move


@kernel
def _update(
    places: Matrix,
    readings: Matrix,
    mean: Matrix,
    covariance: Matrix,
    move: Vector,
    reading: Vector,
    kept: float,
    learns: bool,
) -> None:
    size, odours = mean.shape
    weight = kept * places[0, 0] + 1
    old_share = 1 - 1 / weight
    places[0, 0] = weight
    for i in range(1, size):
        places[0, i] -= move[i - 1]
    if learns:
        for i in range(1, size):
            lever = old_share * places[0, i]
            for j in range(1, size):
                places[i, j] = kept * places[i, j] + lever * places[0, j]
            for odour in range(odours):
                readings[i, odour] = kept * readings[i, odour] - lever * (reading[odour] - readings[0, odour])

        # The gradient's covariance is the scatter's inverse, by Gauss-Jordan sweeps in place.
        least = SINGULAR * SINGULAR
        for i in range(1, size):
            least += SINGULAR * places[i, i]
            for j in range(1, size):
                covariance[i, j] = places[i, j]
        for k in range(1, size):
            pivot, covariance[k, k] = max(covariance[k, k], least), 1.0
            for j in range(1, size):
                covariance[k, j] /= pivot
            for i in range(1, size):
                if i != k:
                    factor, covariance[i, k] = covariance[i, k], 0.0
                    for j in range(1, size):
                        covariance[i, j] -= factor * covariance[k, j]
        for i in range(1, size):
            for odour in range(odours):
                mean[i, odour] = 0.0
            for j in range(1, size):
                for odour in range(odours):
                    mean[i, odour] += covariance[i, j] * readings[j, odour]

    for odour in range(odours):
        readings[0, odour] += (reading[odour] - readings[0, odour]) / weight
        mean[0, odour] = readings[0, odour]
    for i in range(1, size):
        places[0, i] *= old_share
    covariance[0, 0] = 1 / weight
    for i in range(1, size):
        shared = 0.0
        for j in range(1, size):
            shared -= covariance[i, j] * places[0, j]
        covariance[0, i] = covariance[i, 0] = shared
        covariance[0, 0] -= shared * places[0, i]
        for odour in range(odours):
            mean[0, odour] -= mean[i, odour] * places[0, i]


@kernel
def _best(
    mean: Matrix, covariance: Matrix, precision: Matrix, moves: Matrix, caution: float, moments: Matrix
) -> int:
    size, odours = mean.shape
    for i in range(1, size):
        for j in range(i + 1):
            moments[i, j] = odours * covariance[i, j]
        for odour in range(odours):
            weighed = 0.0
            for other in range(odours):
                weighed += precision[odour, other] * mean[i, other]
            for j in range(i + 1):
                moments[i, j] += weighed * mean[j, odour]

    best, least = 0, np.inf
    for move in range(len(moves)):
        cost = 0.0
        for i in range(1, size):
            curved = moments[i, i] * moves[move, i - 1]
            for j in range(1, i):
                curved += 2 * moments[i, j] * moves[move, j - 1]
            cost += moves[move, i - 1] * (moments[i, 0] + caution * curved)
        if cost < least:
            best, least = move, cost
    return best
