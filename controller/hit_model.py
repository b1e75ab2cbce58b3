"""The chance of a detection, given a source. It is loose on purpose: the plume is unknown.

A hypothesis is a source position with a strength, a decay and a width. Gas that has travelled r metres
forms a plume of deviation sqrt(blur^2 + (width r)^2), and the nose is z such deviations from its axis. Then

    a whiff is present with chance    presence / (1 + (z^2 / edge)^2)
    its strength is log-logistic      P(strength > a) = 1 / (1 + odds), odds = (a / median)^sharpness
    with median                       strength ((r + core) / reach)^-decay (1 + falloff z^2)^(-1 / sharpness)

Stray gas, which scales with the source, and sensor noise, which does not, can cause a detection anywhere.
"""

from typing import Any, NamedTuple

import numpy as np

from upwind.controller.fastmath import exp32, f32, log32
from upwind.controller.kernels import inlined

STRENGTHS = np.geomspace(1.2, 500, 7)  # median at `reach`, in multiples of the least detectable amount
DECAYS = np.array([0.5, 1.1, 2.2])  # a MOX sensor flattens the plume's own 1/r to 1/r^2
WIDTHS = np.array([0.06, 0.13, 0.3])  # rad


class HitModel(NamedTuple):
    reach: float = 3.0  # m
    core: float = 0.4  # m
    blur: float = 0.15  # m
    guess_width: float = 0.25  # rad added where the wind was not recorded
    presence: float = 0.7
    edge: float = 3.0
    falloff: float = 0.5
    sharpness: float = 1.7
    stray_chance: float = 0.02
    stray_share: float = 0.1  # of the source's strength
    noise_chance: float = 0.008
    noise_tail: float = 2.0  # P(false strength > a) = a^-noise_tail

    @classmethod
    def for_site(cls, diagonal: float, cell: float) -> "HitModel":
        """Lengths shrink with a small site, and never resolve less than the belief's cells."""
        shrink = min(diagonal / 10, 1.0)
        full = cls()
        return cls(
            reach=full.reach * shrink,
            core=float(np.hypot(full.core * shrink, 0.5 * cell)),
            blur=float(np.hypot(max(full.blur * shrink, 0.03 * min(diagonal, 3.0)), 0.35 * cell)),
        )


@inlined
def presence(model: HitModel, z2: Any) -> Any:
    scaled = z2 * f32(1 / model.edge)
    return f32(model.presence) / (f32(1) + scaled * scaled)


@inlined
def log_distance(model: HitModel, travelled: Any) -> Any:
    return log32((travelled + f32(model.core)) * f32(1 / (model.reach + model.core)))


@inlined
def dilution(model: HitModel, log_distance: Any, decay: Any, z2: Any) -> Any:
    """The factor on the odds that comes from the nose's place in the plume."""
    return exp32(f32(model.sharpness) * decay * log_distance) * (f32(1) + f32(model.falloff) * z2)
