"""Random numbers inside kernels, from a counter that the caller owns."""

from statistics import NormalDist
from typing import Any

import numpy as np

from upwind.controller.kernels import Counter, inlined

_QUANTILES = np.array([NormalDist().inv_cdf((index + 0.5) / 4096) for index in range(4096)])
_NORMALS = _QUANTILES / _QUANTILES.std()
_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def new_counter(rng: np.random.Generator) -> Counter:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inlined
def reserve(counter: Counter, draws: int) -> Any:
    """Skip so many draws, which `uniform_at` and `normals_at` then give in any order, and so in vectors."""
    start = counter[0]
    counter[0] += np.uint64(draws) * _STRIDE
    return start


@inlined
def _bits_at(start: Any, draw: int) -> Any:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = start + np.uint64(draw + 1) * _STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform_at(start: Any, draw: int) -> Any:
    """Between 0 and 1, and never either."""
    return ((_bits_at(start, draw) >> np.uint64(11)) + 0.5) / 2.0**53


@inlined
def normals_at(start: Any, draw: int) -> tuple[float, float, float]:
    """Each is one of 4096 equally likely quantiles, so the tails end at 3.7 standard deviations."""
    bits, mask = _bits_at(start, draw), np.uint64(4095)
    return _NORMALS[bits & mask], _NORMALS[(bits >> np.uint64(20)) & mask], _NORMALS[bits >> np.uint64(52)]


@inlined
def uniform(counter: Counter) -> Any:
    return uniform_at(reserve(counter, 1), 0)


@inlined
def exponential(counter: Counter) -> Any:
    return -np.log(uniform(counter))


@inlined
def three_normals(counter: Counter) -> tuple[float, float, float]:
    return normals_at(reserve(counter, 1), 0)
