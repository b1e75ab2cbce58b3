"""Singla (2022), chapters 4 and 5: random, biased and Lévy walks in a maze that mice explored."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from upwind.controller.kernels import Indices
from upwind.papers import Finding, Study
from upwind.papers import _labyrinth as maze
from upwind.papers._labyrinth import EXIT, FIRST_END, PARENT, PLACE, TURNED_LEFT, neighbours

STEPS = 25_000
LONGEST_OPTION = 12
# The unrewarded mice's means (Rosenberg and others 2021), which drive the thesis's biased walk.
STEM_FORWARD, STEM_ALTERNATE, BRANCH_FORWARD, BRANCH_TO_STEM = 0.79, 0.71, 0.82, 0.63
BIASES = (0.8, 0.8, 0.8, 0.65)  # as the thesis quotes them
MEASURES = ("efficiency", "outer over inner", "P_SF", "P_SA", "P_BF", "P_BS", "cross-entropy, bits")
PUBLISHED: dict[str, tuple[float | str, ...]] = {
    "Random": ("0.23, from a failed fit", 1, 0.667, 0.5, 0.667, 0.5, 1.59),
    "Biased": ("near 0.39", 2.25, *BIASES, "not given"),
    "Lévy": ("near 0.39", 2.28, *(f"near {bias}" for bias in BIASES), 1.35),
    "Yours": (*(f"mice {value}" for value in (0.39, 2.2, *BIASES)), "not given"),
}
Move = Callable[[int, int, np.random.Generator], tuple[int, ...]]  # from the last two nodes, the next ones


def random_move(_: int, here: int, rng: np.random.Generator) -> tuple[int, ...]:
    ways = neighbours(here)
    return (ways[int(rng.random() * len(ways))],)


def biased_move(before: int, here: int, rng: np.random.Generator) -> tuple[int, ...]:
    if here >= FIRST_END:
        return (before,)
    stem, *branches = neighbours(here)
    if rng.random() > (STEM_FORWARD if before == stem else BRANCH_FORWARD):
        return (before,)
    if before != stem:
        return (stem if rng.random() < BRANCH_TO_STEM else sum(branches) - before,)
    alternate = _alternate(here)
    return (alternate if rng.random() < (STEM_ALTERNATE if here else 0.5) else sum(branches) - alternate,)


def levy_move(before: int, here: int, rng: np.random.Generator) -> tuple[int, ...]:
    """Temporally extended epsilon-greedy with epsilon 1: a run straight in or out, or an intensive search."""
    length = min(rng.zipf(2), LONGEST_OPTION)
    if FIRST_END <= here < EXIT:
        paths = _searches(here, length)
        return paths[int(rng.random() * len(paths))]
    run = list(random_move(before, here, rng))
    outward = run[0] == PARENT[here]
    while len(run) < length and run[-1] < FIRST_END and here != EXIT:
        run.append(int(PARENT[run[-1]]) if outward else _alternate(run[-1]))
    return tuple(run)


def _alternate(junction: int) -> int:
    """The branch that turns the other way from the turn into this junction."""
    return 2 * junction + (1 if TURNED_LEFT[2 * junction + 1] != TURNED_LEFT[junction] else 2)


@cache
def _searches(dead_end: int, length: int) -> list[tuple[int, ...]]:
    """Every path that never turns back, and ends early only where it must."""
    paths: list[tuple[int, ...]] = [(dead_end,)]
    for _ in range(length):
        paths = [
            longer
            for path in paths
            for longer in [(*path, node) for node in neighbours(path[-1]) if node not in path] or [path]
        ]
    return [path[1:] for path in paths]


def wander(move: Move, steps: int, rng: np.random.Generator) -> Indices:
    walk = [EXIT, 0]
    while len(walk) <= steps:
        walk += move(walk[-2], walk[-1], rng)
    return np.array(walk[1:])


def measure(walk: Indices) -> list[float]:
    return [maze.efficiency(walk), maze.outer_preference(walk), *maze.biases(walk), maze.cross_entropy(walk)]


def run(quick: bool, seed: int, data: Path | None = None) -> Study:
    rng = np.random.default_rng(seed)
    yours = {"Yours": [maze.read_walk(data)]} if data else {}
    moves: dict[str, Move] = {"Random": random_move, "Biased": biased_move, "Lévy": levy_move}
    walks = {
        name: [wander(move, STEPS, rng) for _ in range(1 if quick else 50)] for name, move in moves.items()
    }
    walks |= yours
    findings = []
    for name, group in walks.items():
        measured = np.array([measure(walk) for walk in group])
        means = measured.mean(axis=0).tolist()
        for quantity, ours, published in zip(MEASURES, means, PUBLISHED[name], strict=True):
            findings.append(Finding(f"{name}: {quantity}", None if math.isnan(ours) else ours, published))
        if len(group) > 1:  # the thesis reports a single walk
            findings.append(
                Finding(f"{name}: outer over inner, deviation", measured[:, 1].std(), "not given")
            )
    figures = {"efficiency": _draw_discovery(walks), "visits": _draw_visits(walks)}
    return Study("Singla (2022), thesis, chapters 4 and 5", findings, figures)


def _draw_discovery(walks: dict[str, list[Indices]]) -> Figure:
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.semilogx([*range(1, 65), 1000], [*range(1, 65), 64], "k:", label="No repeats")
    for name, group in walks.items():
        axes.plot(*maze.discovery(group[0]), label=name)
    axes.plot(32 / 0.39, 32, "ko", label="Mice, published")
    axes.set(xlabel="visits to dead ends", ylabel="different dead ends found")
    axes.legend()
    return figure


def _draw_visits(walks: dict[str, list[Indices]]) -> Figure:
    figure = Figure(figsize=(3.5 * len(walks) + 1, 3.8), layout="constrained")
    corridors, ends = np.array([PLACE[:EXIT], PLACE[PARENT[:EXIT]]]), PLACE[FIRST_END:EXIT]
    for axes, (name, group) in zip(figure.subplots(1, len(walks)), walks.items(), strict=True):
        visits = np.bincount(np.concatenate(group), minlength=EXIT)[FIRST_END:EXIT]
        axes.plot(corridors.real, corridors.imag, color="grey", zorder=0)
        dots = axes.scatter(ends.real, ends.imag, 90, 64 * visits / max(visits.sum(), 1), vmin=0, vmax=2.5)
        axes.set(title=name, aspect="equal", ylim=(15, -1))
        axes.set_axis_off()
    figure.colorbar(dots, label="visits, over the mean")
    return figure
