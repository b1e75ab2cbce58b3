"""From sniffs to the way home, for sensors of unknown scale, noise and lag."""

import math
from typing import NamedTuple

import numpy as np

from upwind.controller.homing.gaussian import GaussianBelief
from upwind.controller.homing.noise import correlations, long_run_covariance
from upwind.controller.homing.settings import HomeSettings
from upwind.controller.homing.sniffing import Sniff
from upwind.controller.kernels import Indices, Matrix, Vector

LAGS_S = np.array([1e-6, 0.8, 1.7, 3.0, 5.0, 8.0, 12.0, 20.0])
HISTORY = 600  # sniffs
FEWEST_SNIFFS = 8
LAG_EVIDENCE = 6.0  # the chi-square by which a longer lag must fit better
NEARBY = 3.0  # multiples of the wanted precision, within which sniffs describe this place
FEWEST_NEARBY = 15
MOST_SETTLING = 20  # sniffs after an arrival that are left out
STRAIGHT = 25.0  # a path whose variance along it is this many times that across has tried one direction
GIVEN_NOISE_WEIGHT = 10.0  # sniffs
PLAUSIBLE = 4.0  # times the disagreement that drift is expected to cause; the 95 % point for three channels


class Fix(NamedTuple):
    """What the odours say at one place. Lengths are metres along the pose's axes."""

    place: Vector
    mean: Matrix  # the levels there less home's, and the gradients, as in `GaussianBelief`
    covariance: Matrix
    precision: Matrix  # of a sniff's noise
    way: Vector  # from `place` to home
    radius95: float  # of home, all errors counted
    match95: float  # of the place that now smells most like home
    drift95: float  # of home about that place, from drift and the error of the learnt levels
    doubt: float  # of the gradients in their vaguest direction; below 1, chance cannot explain them
    vaguest: Vector  # that direction
    measured_here: bool  # the levels come from a stay at this place, not from the straight-line model
    mismatch: float  # m by which the channels disagree about where home is, beyond what drift explains
    memory_m: float  # of travel, over which the evidence fades


class HomeEstimator:
    """A slow sensor reads the odour of a place that trails the robot, so each lag has a belief of its own.

    Only differences of places are used, so the pose's origin does not matter.
    """

    def __init__(self, settings: HomeSettings, within: float, memory_m: float) -> None:
        assert settings.home
        self.home = np.array([*settings.home.values()])
        self._within = within
        self._memory_m = memory_m
        self._given_noise = settings.noise_matrix()
        self._home_error, self._drift_per_s = settings.home_covariances()
        known = settings.gradients
        gradient = np.array([known[name] for name in settings.home]).T if known else 0.0
        self._beliefs = [
            GaussianBelief(len(self.home), 2, gradient=gradient, gradient_weight=math.inf if known else 0.0)
            for _ in LAGS_S
        ]
        self._last: Sniff | None = None
        self._trailing = np.zeros((len(LAGS_S), 0, 2))  # by lag and sniff, from the latest place
        self._levels = np.zeros((0, len(self.home)))
        self._weights = np.zeros(0)

    def add(self, sniff: Sniff) -> Fix | None:
        last, self._last = self._last or sniff, sniff
        move, lags = sniff.place - last.place, LAGS_S[:, None]
        before = self._trailing[:, -1] if len(self._weights) else np.zeros((len(LAGS_S), 2))
        # A first-order lag's exact response to a steady move.
        dt = max(sniff.t - last.t, 1e-3)
        caught_up = -np.expm1(-dt / lags)
        trailing = (1 - caught_up) * before - move * lags / dt * caught_up

        kept = math.exp(-math.hypot(*move) / self._memory_m - 1 / HISTORY)
        levels = sniff.levels - self.home
        for belief, step in zip(self._beliefs, move + trailing - before, strict=True):
            belief.update(step, levels, kept)
        self._trailing = np.concatenate([self._trailing[:, 1 - HISTORY :] - move, trailing[:, None]], axis=1)
        self._levels = np.vstack([self._levels[1 - HISTORY :], levels])
        self._weights = np.append(kept * self._weights[1 - HISTORY :], 1.0)
        return self._solve(sniff) if len(self._weights) >= FEWEST_SNIFFS else None

    def _fit_lags(self) -> tuple[Indices, Matrix, Matrix, Matrix]:
        """Each channel's lag, and with those the belief's mean and covariance here, and the residuals."""
        here = [b.seen_from(-at) for b, at in zip(self._beliefs, self._trailing[:, -1], strict=True)]
        means, covariances = (np.array(part) for part in zip(*here, strict=True))
        residuals = self._levels - means[:, :1] - self._trailing @ means[:, 1:]
        misfit = self._weights @ residuals**2
        lags = (misfit <= misfit.min(axis=0) * (1 + LAG_EVIDENCE / self._weights.sum())).argmax(axis=0)
        channels = np.arange(len(lags))
        mean = np.ascontiguousarray(means[lags, :, channels].T)
        return lags, mean, covariances[lags].mean(axis=0), residuals[lags, :, channels].T

    def _precision(self, weighted: Matrix, counts: Vector) -> Matrix:
        """Correlations count only as far as there are sniffs to support them."""
        scatter, weight = weighted.T @ weighted, self._weights.sum()
        if self._given_noise is not None:
            scatter += GIVEN_NOISE_WEIGHT * self._given_noise / np.sqrt(np.outer(counts, counts))
            weight += GIVEN_NOISE_WEIGHT
        # No channel is trusted to better than a thousandth of all it has read, even one with no noise.
        scatter += np.diag(1e-6 * self._weights @ self._levels**2 + 1e-200)
        trust = weight / (weight + 2 * len(scatter))
        shrunk = trust * correlations(scatter) + (1 - trust) * np.eye(len(scatter))
        deviations = np.sqrt(scatter.diagonal() / weight)
        return np.asarray(np.linalg.inv(shrunk) / np.outer(deviations, deviations))

    def _solve(self, sniff: Sniff) -> Fix:
        lags, mean, covariance, residuals = self._fit_lags()
        weighted = residuals * np.sqrt(self._weights)[:, None]
        precision = self._precision(weighted, sniff.counts)
        gradient, odours = mean[1:], len(lags)
        sharpness = gradient @ precision @ gradient.T
        blur = np.linalg.inv(sharpness + np.eye(2) * (1e-9 * sharpness.trace() + 1e-18))
        to_metres = precision @ gradient.T @ blur

        # Noise is judged after it is turned into metres, which holds however the channels are related.
        recent = self._weights > 0.05
        noise = long_run_covariance(weighted[recent] @ to_metres) / self._weights[recent].mean()
        noise = max(noise, blur, key=np.ndarray.trace)
        errors, directions = np.linalg.eig(noise @ covariance[1:, 1:])
        # With no gradient along some direction, 1 / error is chi-square with about `odours` degrees.
        doubt = float(errors.real.max()) * (odours + 3 * math.sqrt(2 * odours) + 20)

        home_error = self._home_error + self._drift_per_s * sniff.mission_s
        stay = self._stay(int(lags.max()))
        if len(stay):
            mean[0] += residuals[stay].mean(axis=0)
            way = -mean[0] @ to_metres
            centre = self._trailing[lags.max(), stay].mean(axis=0)
            covariance[0, 1:] = covariance[1:, 0] = -covariance[1:, 1:] @ centre
            covariance[0, 0] = 1 / len(stay) - covariance[0, 1:] @ centre
            spread = long_run_covariance(residuals[stay] @ to_metres) / len(stay)
            spread += noise * ((way - centre) @ covariance[1:, 1:] @ (way - centre))
            # What no move would cure shows how far each channel has shifted since home was learnt.
            left = mean[0] + way @ gradient
            incurable, spare = np.eye(odours) - to_metres @ gradient, max(odours - 2, 1)
            shifted = max(left @ precision @ left / spare - 1 / len(stay), 0.0)
            expected = np.sum(home_error @ incurable * (incurable @ precision)) / spare
            unexplained = max(shifted - PLAUSIBLE * expected, 0.0)
        else:
            way = -mean[0] @ to_metres
            lever = np.array([1.0, *way])
            spread, shifted, unexplained = noise * (lever @ covariance @ lever), 0.0, 0.0
        unknowns, axes = np.linalg.eigh(covariance[1:, 1:])
        untried = unknowns[1] > STRAIGHT * unknowns[0]
        vaguest = axes[:, 1] if untried else directions.real[:, errors.real.argmax()]
        drifted = to_metres.T @ home_error @ to_metres
        # The shift that was seen and the one that was expected are the same error, so only one counts.
        moved = max(drifted, shifted * blur, key=np.ndarray.trace)
        return Fix(
            sniff.place,
            mean,
            covariance,
            precision,
            way,
            _radius95(spread + moved),
            _radius95(spread + unexplained * blur),
            _radius95(drifted),
            doubt,
            vaguest,
            len(stay) > 0,
            _radius95(unexplained * blur),
            self._memory_m,
        )

    def _stay(self, lag: int) -> Indices:
        """The sniffs taken about here once the sensors had settled, or none if they are too few."""
        distances = np.linalg.norm(self._trailing[[0, lag]], axis=2).max(axis=0)
        nearby = np.flatnonzero(distances < NEARBY * self._within)
        settled = nearby[min(len(nearby) // 3, MOST_SETTLING) :]
        return settled if len(settled) >= FEWEST_NEARBY + LAGS_S[lag] else settled[:0]


def _radius95(covariance: Matrix) -> float:
    """Exact for a round or a flat Gaussian, and within 4 % between them."""
    small, large = np.linalg.eigvalsh(covariance).clip(0)
    return math.sqrt(3.84 * large + 2.15 * small)
