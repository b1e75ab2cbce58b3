"""The chance of a detection, given a source. It is loose on purpose: the plume is unknown.

A hypothesis is a source position, a strength and one of a few regimes. Gas that has travelled r m is
at distance d = (r + core) / (reach + core). Its plume's deviation is hypot(blur, width r d^-narrowing), and
the nose is z such deviations from its axis. Then

    a whiff is present with chance   1 / ((1 + gaps + thinning r / reach) (1 + (z^2 / edge)^2))
    its level m is given by          m^sharpness = (strength d^-decay)^sharpness / (1 + falloff z^2)
    it clears the nose's floor with  1 / (1 + (floor / m)^sharpness)

and what is then measured is log-logistic, with median^sharpness = m^sharpness + typical floor^sharpness.
Stray gas, which scales with the source, and sensor noise, which does not, can cause a rise anywhere.
docs/search.md says how the figures were fitted.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from upwind.controller.fastmath import exp32, f32, log32
from upwind.controller.kernels import Vector32, inlined

WIDTH, DECAY, GAPS, THINNING, FALLOFF, STRAY_CHANCE, STRAY_SHARE, STRENGTH, PRIOR = range(9)
# From plain plumes to patchy, smooth, short and dirty ones. STRENGTH is the weakest's level at `reach`.
REGIMES = np.array(
    [
        [0.14, 0.51, 2.19, 1.34, 0.74, 0.0099, 0.079, 0.96, 0.16],
        [0.14, 0.81, 0.23, 0.61, 1.38, 0.009, 0.046, 1.33, 0.16],
        [0.085, 0.27, 4.56, 0.00046, 1.1, 0.0044, 0.052, 1.0, 0.11],
        [0.51, 0.9, 0.51, 2.49, 4.04, 0.0011, 0.0001, 2.12, 0.089],
        [0.11, 0.79, 0.25, 0.85, 2.22, 0.0074, 0.059, 0.85, 0.16],
        [0.049, 0.25, 0.33, 0.087, 5.29, 0.0094, 0.055, 0.91, 0.068],
        [0.03, 3.37, 0.39, 12.1, 1.12, 0.1, 0.64, 1.69, 0.062],
        [0.15, 0.25, 1.33, 0.65, 0.24, 0.11, 0.014, 1.39, 0.046],
        [0.06, 2.26, 5.12, 0.73, 5.63, 0.0, 0.0002, 0.93, 0.14],
    ]
)
STRENGTH_STEPS = np.geomspace(1, 1438, 8)
STRENGTHS = 8
WEAK_LEAK = 4 * STRENGTHS + 1  # the hypothesis by which coverage is judged: a plain plume, twice detectable
SHRINK_POWER = 0.3  # of a small site's size, by which the short lengths shrink
CELL_BLUR = 0.2  # of a cell's side


class Reading(NamedTuple):
    """An observation as the kernels take it."""

    strength: float = 0.0  # 0 when nothing was detected
    rise: float = 0.0
    floor: float = 1.0  # what a whiff had to exceed
    blur: float = 0.0
    noise_chance: float = 0.0
    weight: float = 1.0
    gaps: float = 1.0  # factors on the regimes', from `burstiness`
    thinning: float = 1.0


class HitModel(NamedTuple):
    """Lengths are metres. Amounts of gas are multiples of the detector's unit."""

    reach: float = 3.0
    scale: float = 1.0  # of the lengths over which evidence is correlated
    core: float = 0.69
    blur: float = 0.11
    motion_blur: float = 0.14  # share of an observation's own blur that counts
    guess_width: float = 0.46  # rad added where the wind was not recorded
    narrowing: float = 0.19
    edge: float = 3.25
    sharpness: float = 2.71
    floor: float = 0.75  # the least whiff that is sure to be seen,
    masking: float = 0.32  # and how that grows during recovery
    stray_sharpness: float = 3.0
    typical: float = 40.0
    noise_size: float = 1.32
    noise_sharpness: float = 3.3

    @classmethod
    def for_site(cls, diagonal: float, cell: float) -> "HitModel":
        """Lengths shrink on a site under 10 m across, and never resolve less than the belief's cells."""
        shrink, full = min(diagonal / 10, 1.0), cls()
        scale = shrink**SHRINK_POWER
        return cls(
            reach=full.reach * shrink,
            scale=scale,
            core=math.hypot(full.core * scale, 0.5 * cell),
            blur=math.hypot(full.blur * scale, CELL_BLUR * cell),
        )


# Whiffs come in bursts. Each row: a time in seconds, and how much rarer a gap is within it of the last whiff,
# near the source and far from it.
BURSTS = ((0.93, 19.1, 16.4), (4.95, 0.64, 1.81))


def burstiness(since_whiff_s: float) -> tuple[float, float]:
    """The factors on gaps and on thinning."""
    gaps = thinning = 1.0
    for seconds, near, far in BURSTS:
        recency = math.exp(-since_whiff_s / seconds)
        gaps, thinning = gaps / near**recency, thinning / far**recency
    return gaps, thinning


def hypotheses() -> np.ndarray:
    """A row for each regime at each strength, with the columns of REGIMES."""
    table = np.repeat(REGIMES, STRENGTHS, axis=0)
    table[:, STRENGTH] *= np.tile(STRENGTH_STEPS, len(REGIMES))
    table[:, PRIOR] /= table[:, PRIOR].sum()
    return table.astype(np.float32)


@inlined
def log_distance(model: HitModel, travelled: Any) -> Any:
    return log32((travelled + f32(model.core)) * f32(1 / (model.reach + model.core)))


@inlined
def spread(model: HitModel, travelled: Any, log_distance: Any) -> Any:
    """The plume's deviation for a width of 1."""
    return travelled * exp32(-f32(model.narrowing) * log_distance)


@inlined
def presence(model: HitModel, gaps: Any, thinning: Any, travelled: Any, z2: Any) -> Any:
    off_axis = z2 * f32(1 / model.edge)
    return f32(1) / (
        (f32(1) + gaps + thinning * travelled * f32(1 / model.reach)) * (f32(1) + off_axis * off_axis)
    )


@inlined
def dilution(model: HitModel, decay: Any, falloff: Any, log_distance: Any, z2: Any) -> Any:
    """The factor on (a / strength)^sharpness that comes from the nose's place in the plume."""
    return exp32(f32(model.sharpness) * decay * log_distance) * (f32(1) + falloff * z2)


@inlined
def stray_rate(chance: Any, size: Any) -> Any:
    """Faint strays mostly go unseen."""
    return chance * size * size / (f32(1) + size * size)


@inlined
def without_plume(model: HitModel, regime: Vector32, reading: Reading) -> float:
    """The likelihood from stray gas and noise alone. A detection's is a density in log strength."""
    size = regime[STRAY_SHARE] * regime[STRENGTH]
    stray = stray_rate(regime[STRAY_CHANCE], size)
    if reading.strength == 0:
        return float(1 - reading.noise_chance - stray)
    density = reading.noise_chance * _log_logistic(reading.rise / model.noise_size, model.noise_sharpness)
    density += stray * _log_logistic(reading.rise / math.hypot(1, size), model.stray_sharpness)
    return float(density * reading.strength / reading.rise + 1e-4)


@inlined
def _log_logistic(ratio: float, sharpness: float) -> float:
    odds = ratio**sharpness
    return float(sharpness * odds / (1 + odds) ** 2)
