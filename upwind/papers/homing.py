"""Adorisio (2018), section 4.2.2: homing on a line after being misled at home or on the way."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from upwind.controller.homing.gaussian import Chooser, GaussianBelief
from upwind.controller.kernels import Matrix, compile_kernels
from upwind.controller.policies.wallraff import wallraff_move
from upwind.papers import Finding, Study

# From the caption of Fig. 4.10.
NOISE = 100.0
HOME_WIDTH = 5.0
GRADIENT_PRECISION = 0.25
BELIEF_START, WALLRAFF_START = 100.0, 50.0
# Ours, since the thesis gives none. The true gradient and the step are both 1.
MOST_STEPS = 20_000
WALLRAFF_STEPS = 2000  # by then they are too far out to return
SNIFFS_AT_FALSE_SITE = 25
VANISHING_STEP = 10  # at which the first bearing is taken
DRAWN = 50


class Walk(NamedTuple):
    path: Matrix  # a row a step: the position, and the believed gradient

    @property
    def home(self) -> bool:
        return bool(abs(self.path[-1, 0]) <= HOME_WIDTH / 2)

    @property
    def set_off_wrong(self) -> bool:
        return bool(abs(self.path[: VANISHING_STEP + 1][-1, 0]) > abs(self.path[0, 0]))


def belief_walk(x: float, belief: GaussianBelief, rng: np.random.Generator) -> Walk:
    chooser, precision = Chooser([[1.0], [-1.0]]), np.array([[NOISE**-2]])
    path = [(x, belief.mean[1, 0])]
    while abs(x) > HOME_WIDTH / 2 and len(path) <= MOST_STEPS:
        move = chooser.best(belief.mean, belief.covariance, precision)
        x += move[0]
        belief.update(move, rng.normal(x, NOISE, 1))
        path.append((x, belief.mean[1, 0]))
    return Walk(np.array(path))


def wallraff_walk(x: float, direction: float, rng: np.random.Generator, unit_steps: bool = True) -> Walk:
    """Eq. 14 as printed jumps by the whole reading. With `unit_steps` it has the belief's two moves."""
    path, directions = [(x, direction)], np.array([[direction]])
    while HOME_WIDTH / 2 < abs(x) < 1e9 and len(path) <= WALLRAFF_STEPS:
        move = wallraff_move(directions, rng.normal(x, NOISE, 1))[0]
        x += math.copysign(1.0, move) if unit_steps else move
        path.append((x, direction))
    return Walk(np.array(path))


def prior(gradient: float, site: float, sniffs: int, rng: np.random.Generator) -> GaussianBelief:
    """A bird that has learnt this gradient at home, and has then smelt the air at `site`."""
    belief = GaussianBelief(1, 1, gradient=gradient, gradient_weight=GRADIENT_PRECISION * NOISE**2)
    for _ in range(sniffs):
        belief.update(np.zeros(1), rng.normal(site, NOISE, 1))
    return belief


def run(quick: bool, seed: int) -> Study:
    compile_kernels()
    rng = np.random.default_rng(seed)
    sides = [1.0, -1.0] * (10 if quick else 250)
    starts = [BELIEF_START * side for side in sides]
    deflected = [belief_walk(x, prior(-1.0, x, 1, rng), rng) for x in starts]
    reactive = [wallraff_walk(WALLRAFF_START * side, -1.0, rng) for side in sides]
    jumping = [wallraff_walk(WALLRAFF_START * side, -1.0, rng, unit_steps=False) for side in sides]
    fooled = [belief_walk(x, prior(1.0, -x, SNIFFS_AT_FALSE_SITE, rng), rng) for x in starts]
    controls = [belief_walk(x, prior(1.0, x, SNIFFS_AT_FALSE_SITE, rng), rng) for x in starts]

    def percent(walks: Sequence[Walk], outcome: str) -> float:
        return 100 * sum(getattr(walk, outcome) for walk in walks) / len(walks)

    def median_steps(walks: Sequence[Walk]) -> float:
        return float(np.median([len(walk.path) - 1 for walk in walks]))

    findings = [
        Finding("Walkers in each group", len(sides), 50),
        Finding("Deflected wind, belief: home, %", percent(deflected, "home"), 100),
        Finding("Deflected wind, belief: median steps", median_steps(deflected), "not given"),
        Finding("Deflected wind, Wallraff: home, %", percent(reactive, "home"), 0),
        Finding("Deflected wind, Wallraff's jumps: home, %", percent(jumping, "home"), "not given"),
        Finding("False site: set off the wrong way, %", percent(fooled, "set_off_wrong"), "pigeons do"),
        Finding("False site: home, %", percent(fooled, "home"), "pigeons recover"),
        Finding("False site: median steps", median_steps(fooled), "not given"),
        Finding("True site: set off the wrong way, %", percent(controls, "set_off_wrong"), "not given"),
        Finding("True site: median steps", median_steps(controls), "not given"),
    ]
    figures = {
        "deflection": _draw_deflection(reactive, deflected),
        "false-site": _draw_sites(controls, fooled),
    }
    return Study("Adorisio (2018), PhD thesis, chapter 4", findings, figures)


def _draw_walks(axes: Any, walks: Sequence[Walk], title: str) -> None:
    for walk in walks[:DRAWN]:
        axes.plot(walk.path[:, 0], color="grey", linewidth=0.5, alpha=0.6)
    axes.axhspan(-HOME_WIDTH / 2, HOME_WIDTH / 2, color="tab:green", alpha=0.5, linewidth=0)
    axes.set(title=title, xlabel="step", ylabel="position (home in green)")


def _draw_deflection(reactive: Sequence[Walk], deflected: Sequence[Walk]) -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    (rule, belief), (size, sign) = figure.subplots(2, 2)
    _draw_walks(rule, [Walk(walk.path[:500]) for walk in reactive], "A  Wallraff's rule, wrong gradient")
    _draw_walks(belief, deflected, "B  Gaussian belief, wrong gradient")
    positions, gradients = deflected[0].path.T
    belief.plot(positions, color="tab:red")
    size.plot(np.abs(gradients), color="tab:red")
    size.axhline(1, color="black", linestyle=":")
    size.set(title="C  The red walker's gradient: size (truth dotted)", xlabel="step")
    sign.plot(np.sign(gradients), color="tab:red")
    sign.set(title="D  Its direction (truth is +1)", xlabel="step", yticks=[-1, 1])
    return figure


def _draw_sites(controls: Sequence[Walk], fooled: Sequence[Walk]) -> Figure:
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    _draw_walks(left, controls, "Smelt the release site")
    _draw_walks(right, fooled, "Smelt a false site on the other side of home")
    return figure
