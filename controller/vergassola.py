"""Formulas of Vergassola, Villermaux and Shraiman (2007), shared by the robot's policy and the lattice."""

import math
from typing import Any

from upwind.controller.kernels import inlined


def correlation_length(diffusivity: float, lifetime: float, speed: float) -> float:
    """Their lambda: the distance over which the hit rate falls off across the wind."""
    return math.sqrt(diffusivity * lifetime / (1 + speed**2 * lifetime / (4 * diffusivity)))


def log_attenuation(downwind: Any, distance: Any, per_downwind: Any, per_distance: Any) -> Any:
    """The exponent of their rate, V downwind / 2D - r / lambda. Apart, its two exponentials overflow."""
    return downwind * per_downwind - distance * per_distance


inlined_correlation_length = inlined(correlation_length)
inlined_log_attenuation = inlined(log_attenuation)


@inlined
def information_gain(chances: Any, doubt: Any) -> Any:
    """The expected fall in the belief's entropy, in nats, with no logarithm for each cell.

    It is the entropy of an outcome that has these `chances`, less `doubt`: the belief's mean of the
    outcome's entropy given the source.
    """
    gain = 0.0 - doubt
    for chance in chances:
        if chance > 0:
            gain -= chance * math.log(chance)
    return gain
