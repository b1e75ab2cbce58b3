"""Adorisio (2018), chapter 3: a jump process conditioned to stay inside a cylinder of radius 1.

A place is x + iy across the cylinder and z along it. The free walk is a diffusion with D = 1, seen after
exponential times of rate m^2, so its mean jump is 2 / m.
"""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import brentq
from scipy.special import i0, i1, j0, j1, jn_zeros, k0e, k1, k1e, kn

from upwind.controller.kernels import Vector
from upwind.controller.walks.conditioned import solve_z
from upwind.papers import Finding, Study

FIRST_ZERO = float(jn_zeros(0, 1)[0])
FREE_JUMPS = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0, 2.0, 3.0)
LISTED = (0.01, 0.1, 0.6, 2.0, 3.0)
COMPARED = 0.6  # the free jump of Fig. 3.10
LENGTHS = (2, 3, 4, 5)  # of channel, for rejection
Jump = Callable[[Any], tuple[Any, Vector]]  # from places across: the new ones, and the advances along


class Channel:
    """Z = exp(tilt z) J0(tilt rho), by eqs. 23 and 24. The thesis calls the tilt lambda."""

    def __init__(self, free_jump: float, rng: np.random.Generator) -> None:
        self.free_jump, self._rng = free_jump, rng
        m = 2 / free_jump

        def mismatch(tilt: float) -> Any:
            c = math.sqrt(m * m - tilt * tilt)
            return tilt * j1(tilt) * k0e(c) - c * j0(tilt) * k1e(c)

        self.tilt: float = brentq(mismatch, 1e-9, min(m * (1 - 1e-15), FIRST_ZERO), xtol=1e-15)
        self._c = math.sqrt(m * m - self.tilt**2)
        # A tilted jump's duration, given that it spans no more than the diameter, to draw by inversion.
        self._times = np.geomspace(1e-7 / m**2, 20 / self._c**2, 4000)
        density = self._times * np.exp(-(self._c**2) * self._times) * -np.expm1(-1 / self._times)
        self._chances = (np.cumsum(density) - density / 2) / density.sum()

    @property
    def mean_jump(self) -> float:
        """Eqs. A.16 and A.22."""
        tilt, c = self.tilt, self._c
        inner = (tilt * j1(tilt) * i0(c) + c * j0(tilt) * i1(c)) / (c * (j0(tilt) ** 2 + j1(tilt) ** 2))
        outer = j0(tilt) * (2 * k1(c) - c * kn(2, c)) + tilt * j1(tilt) * k1(c)
        return float(self.free_jump * (1 + inner * outer))

    def settled(self, count: int) -> Any:
        """Places across the cylinder, in the steady state of eq. A.1."""
        rho = np.linspace(0, 1, 1000)
        within = rho**2 * (j0(self.tilt * rho) ** 2 + j1(self.tilt * rho) ** 2)
        return np.interp(self._rng.random(count), within / within[-1], rho) + 0j

    def jump(self, across: Any) -> tuple[Any, Vector]:
        """Eq. 25. As in the thesis, a single jump may be drawn again, but no walk is ever lost."""
        rng, landed, times = self._rng, across.copy(), np.empty(len(across))
        waiting = np.arange(len(across))
        while len(waiting):
            when, far, side, keep = rng.random((4, len(waiting)))
            times[waiting] = t = np.interp(when, self._chances, self._times)
            span = np.sqrt(-4 * t * np.log1p(far * np.expm1(-1 / t)))
            landed[waiting] = across[waiting] + span * np.exp(1j * math.tau * side)
            rho = abs(landed[waiting])
            waiting = waiting[(rho >= 1) | (keep > j0(self.tilt * rho))]
        return landed, rng.normal(2 * self.tilt * times, np.sqrt(2 * times))

    def free(self, across: Any) -> tuple[Any, Vector]:
        """Eq. 16."""
        spread = self.free_jump * np.sqrt(self._rng.standard_exponential(len(across)) / 2)
        x, y, z = spread * self._rng.standard_normal((3, len(across)))
        return across + x + 1j * y, z


def stretch(channel: Channel, count: int) -> tuple[float, float]:
    """The extension L_z / L, and the mean jump, from the steady state."""
    across = channel.settled(count)
    landed, along = channel.jump(across)
    lengths = np.hypot(abs(landed - across), along)
    return float(along.sum() / lengths.sum()), float(lengths.mean())


def cross(jump: Jump, count: int, length: float) -> Vector:
    """Of walks from the axis that get `length` along without leaving: the jumps taken to get half way."""
    across, along, jumps = np.zeros(count, complex), np.zeros(count), np.zeros(count)
    early, arrived = np.ones(count, bool), []
    while len(along):
        across, advance = jump(across)
        along, jumps = along + advance, jumps + early
        early, inside = early & (along < length / 2), abs(across) < 1
        arrived.append(jumps[inside & (along >= length)])
        going = inside & (along < length)
        across, along, jumps, early = across[going], along[going], jumps[going], early[going]
    return np.concatenate(arrived)


def timed(jump: Jump, batch: int, length: float, wanted: int) -> tuple[Vector, float]:
    """At least `wanted` results of `cross`, and the processor's seconds for each."""
    began, walks = time.process_time(), np.zeros(0)
    while len(walks) < wanted:
        walks = np.append(walks, cross(jump, batch, length))
    return walks, (time.process_time() - began) / len(walks)


def solved_tilt(channel: Channel, samples: int, rings: int = 10, slices: int = 140) -> float:
    """The growth of Z along a finite cylinder, by the solver that the robot uses, on square rings."""
    chances = np.zeros((rings, 2 * slices + 1, rings))
    for ring in range(rings):
        landed, along = channel.free(np.full(samples, (ring + 0.5) / rings + 0j))
        cells = np.column_stack([along * rings, abs(landed) * rings])
        edges = np.arange(-slices - 0.5, slices + 1), np.arange(rings + 1)
        chances[ring] = np.histogramdd(cells, edges)[0] / samples
    level, ring_of = np.divmod(np.arange(slices * rings), rings)
    jumps = chances[ring_of[:, None], level - level[:, None] + slices, ring_of]
    on_axis = solve_z(jumps, level >= slices - rings)[::rings]
    return math.log(on_axis[slices // 2 + rings] / on_axis[slices // 2 - rings]) / 2


def run(quick: bool, seed: int) -> Study:
    rng = np.random.default_rng(seed)
    samples, walks = (50_000, 100) if quick else (2_000_000, 2000)
    channels = {free_jump: Channel(free_jump, rng) for free_jump in FREE_JUMPS}
    stretches = {free_jump: stretch(channel, samples) for free_jump, channel in channels.items()}
    compared, lengths = channels[COMPARED], LENGTHS[:3] if quick else LENGTHS
    direct = [timed(compared.jump, 10 * walks, length, walks) for length in lengths]
    rejected = [timed(compared.free, 50_000, length, walks) for length in lengths]

    def theory(value: float) -> float:
        return float(f"{value:.4g}")

    weak, strong = FREE_JUMPS[0], FREE_JUMPS[-1] / 2
    findings = [
        Finding(
            f"lambda R at l_f/R {weak:g} (A.11)", channels[weak].tilt, theory(FIRST_ZERO * (1 - weak / 2))
        ),
        Finding(
            f"lambda R at l_f/R {2 * strong:g} (A.12)",
            channels[2 * strong].tilt,
            theory((1 - strong**2 / 2 * math.exp(-4 * strong**2)) / strong),
        ),
        Finding(
            f"lambda R at l_f/R {COMPARED}, Z solved (24)",
            solved_tilt(compared, samples),
            theory(compared.tilt),
        ),
    ]
    for free_jump in LISTED:
        (extension, mean_jump), channel = stretches[free_jump], channels[free_jump]
        findings += [
            Finding(f"L_z/L at l_f/R {free_jump:g} (A.20)", extension, theory(channel.tilt * free_jump / 2)),
            Finding(f"l_c/R at l_f/R {free_jump:g} (A.22)", mean_jump, theory(channel.mean_jump)),
        ]
    findings += [
        Finding(
            f"Jumps to half of {lengths[-1]} R, conditioned", float(direct[-1][0].mean()), "as by rejection"
        ),
        Finding(
            f"Jumps to half of {lengths[-1]} R, by rejection", float(rejected[-1][0].mean()), "not given"
        ),
    ]
    costs = np.array([[seconds for _, seconds in way] for way in (direct, rejected)])
    for length, gain in zip(lengths, costs[1] / costs[0], strict=True):
        findings.append(Finding(f"Speed-up over {length} R", float(gain), "grows exponentially"))
    figures = {
        "walks": _draw_walks(channels),
        "extension": _draw_measures(channels, stretches, lengths, costs),
    }
    return Study("Adorisio (2018), PhD thesis, chapter 3", findings, figures)


def _draw_walks(channels: dict[float, Channel]) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, (free_jump, length) in zip(figure.subplots(3), ((0.1, 12), (0.6, 12), (2.0, 300)), strict=True):
        across, path = np.zeros(1, complex), [(0.0, 0.0)]
        while path[-1][0] < length:
            across, along = channels[free_jump].jump(across)
            path.append((path[-1][0] + along[0], across[0].real))
        axes.plot(*np.transpose(path), linewidth=0.7)
        axes.set(title=f"Free jump {free_jump:g} R", xlabel="z / R", ylabel="x / R", ylim=(-1, 1))
    return figure


def _draw_measures(
    channels: dict[float, Channel], stretches: dict[float, tuple[float, float]], lengths: Any, costs: Any
) -> Figure:
    figure = Figure(figsize=(12, 4), layout="constrained")
    extension, jump, cost = figure.subplots(1, 3)
    free, measured = np.array([*channels]), np.array([*stretches.values()])
    extension.loglog(free, free * [each.tilt / 2 for each in channels.values()], "k", label="eq. A.20")
    extension.loglog(free, measured[:, 0], "o", label="drawn")
    extension.set(xlabel="free jump / R", ylabel="extension $L_z / L$")
    jump.loglog(free, [each.mean_jump for each in channels.values()] / free, "k", label="eq. A.22")
    jump.loglog(free, measured[:, 1] / free, "o", label="drawn")
    jump.set(xlabel="free jump / R", ylabel="confined jump / free jump")
    cost.semilogy(lengths, costs.T, "o-", label=["conditioned", "rejection"])
    cost.set(xlabel="length of channel / R", ylabel="seconds a walk")
    for axes in (extension, jump, cost):
        axes.legend()
    return figure
