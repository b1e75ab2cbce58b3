"""Random numbers inside kernels, from a counter that the caller owns."""

from statistics import NormalDist
from typing import Any

import numpy as np

from upwind.controller.kernels import Counter, inlined

_QUANTILES = np.array([NormalDist().inv_cdf((index + 0.5) / 4096) for index in range(4096)])
_NORMALS = _QUANTILES / _QUANTILES.std()


def new_counter(rng: np.random.Generator) -> Counter:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inlined
def _next_bits(counter: Counter) -> Any:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    counter[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = counter[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(counter: Counter) -> Any:
    return ((_next_bits(counter) >> np.uint64(11)) + 0.5) / 2.0**53


@inlined
def exponential(counter: Counter) -> Any:
    return -np.log(uniform(counter))


@inlined
def three_normals(counter: Counter) -> tuple[float, float, float]:
    """Each is one of 4096 equally likely quantiles, so the tails end at 3.7 standard deviations."""
    bits, mask = _next_bits(counter), np.uint64(4095)
    return _NORMALS[bits & mask], _NORMALS[(bits >> np.uint64(20)) & mask], _NORMALS[bits >> np.uint64(52)]
