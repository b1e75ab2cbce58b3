"""Duque Rodríguez, Gómez-Ullate and Mejía-Monasterio (2014): how a boundary shapes infotaxis."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from upwind.batch import run_all
from upwind.lattice import Case, FirstSteps, Model, Statistics, evaluate, first_steps, search
from upwind.papers import Finding, Study

HALF = 50  # their 100 x 100 lattice has the source at its centre and a start 50 away, so ours has 101 a side
SIMULTANEOUS = (20, 38, 40, 41, 50)  # the starts of their Fig. 8, and our first beyond the separatrix
INSIDE, OUTSIDE = range(10, 35), range(44, 51)  # clear of the source and of the separatrix
INDEX_BINS = 101


class Samples(NamedTuple):
    each: int  # searches from a start on the axis
    many: int  # for the simultaneity index
    mapped: int  # from a start of the map
    spacing: int  # between the map's starts
    traced: int  # for the distance against time


FULL, QUICK = Samples(1000, 10_000, 100, 2, 300), Samples(60, 400, 10, 10, 20)


def setting(length: float = 50, speed: float = 0, **changes: Any) -> Case:
    """Theirs. `length` is the correlation length in still air."""
    return Case(
        size=(2 * HALF + 1,) * 2,
        model=Model(emission=2.4, lifetime=length**2, radius=1, wind=(0, -speed)),
        hit_classes=6,
        stay=True,
        first_hit=False,
        source=(HALF, HALF),
        stop_entropy=1e-4 / math.log(2),
        **changes,
    )


def _from(x: int, y: int) -> Case:
    return setting(start=(HALF + x, HALF + y))


def _evaluate(job: tuple[Case, int, int]) -> Statistics:
    case, episodes, seed = job
    return evaluate(case, "infotaxis", episodes, seed, workers=1)


def _evaluate_all(cases: Sequence[tuple[Case, int]], seed: int) -> list[Statistics]:
    jobs = [(case, episodes, seed) for case, episodes in cases]
    done = dict(run_all(_evaluate, jobs))
    return [done[job] for job in jobs]


def separatrix(steps: FirstSteps) -> float:
    """The r midway between where the first step from (0, r) last leads outwards, and first inwards."""
    x, y = (steps.sites - HALF).T
    axis, outwards = (x == 0) & (y > 0), steps.moves[steps.chosen, 1]
    return float(y[axis & (outwards > 0)].max() + y[axis & (outwards < 0)].min()) / 2


def simultaneity(distribution: Any) -> Any:
    """The density of t1 / (t1 + t2) on equal bins from 0 to 1, over every pair of times."""
    times = np.flatnonzero(distribution)
    index, weights = times[:, None] / (times[:, None] + times), np.outer(*[distribution[times]] * 2)
    return gaussian_filter1d(np.histogram(index, INDEX_BINS, (0, 1), True, weights)[0], 2)


def outer_peak(density: Any) -> float:
    """Where the highest peak below 0.4 lies, if it is a third of the highest of all; or else that one."""
    inner = density[1:-1]
    peaks = 1 + np.flatnonzero((inner > density[:-2]) & (inner >= density[2:]) & (inner > density.max() / 3))
    outer = peaks[peaks < 0.4 * INDEX_BINS]
    return float((outer[density[outer].argmax()] if len(outer) else density.argmax()) + 0.5) / INDEX_BINS


def run(quick: bool, seed: int) -> Study:
    each, many, mapped, spacing, traced = QUICK if quick else FULL
    radii = sorted({*range(2, HALF + 1, 6 if quick else 2), *SIMULTANEOUS, 39})
    octant = [(x, y) for y in range(spacing, HALF + 1, spacing) for x in range(0, y + 1, spacing)]
    cases = [(_from(0, r), many if r in SIMULTANEOUS else each) for r in radii]
    results = _evaluate_all([(setting(random_start=True), many), *cases], seed)
    anywhere, by_radius = results[0], dict(zip(radii, results[1:], strict=True))
    by_start = dict(zip(octant, _evaluate_all([(_from(*at), mapped) for at in octant], seed), strict=True))
    paths = {
        r: [search(_from(0, r), seed=seed, episode=n).path - HALF for n in range(traced)]
        for r in SIMULTANEOUS
    }
    distances = {r: _mean_distance(group) for r, group in paths.items()}
    indices = {r: simultaneity(by_radius[r].distribution) for r in SIMULTANEOUS}
    plain = first_steps(setting())

    def mean_over(span: range) -> float:
        return float(np.mean([by_radius[r].mean_steps or 0 for r in radii if r in span]))

    peak, middle = outer_peak(indices[41]), INDEX_BINS // 2
    widest = max(radii, key=lambda r: by_radius[r].sd_steps or 0 if r >= INSIDE.start else 0)
    findings = [
        Finding("Searches from each start on the axis", each, 10_000),
        Finding("  from r = 20, 38, 40, 41, 50: thousands", many / 1000, 10),
        Finding("  from each start of the map", mapped, 400),
        Finding("Failed searches, %", 100 * float(np.mean([one.p_fail for one in results])), "not given"),
        Finding("Separatrix, r", separatrix(plain), 40),
        Finding("Sites whose first step is to stay", int((plain.chosen == len(plain.moves) - 1).sum()), 0),
        Finding("Mean time inside it, r = 10 to 34", mean_over(INSIDE), "about 200"),
        Finding("Mean time outside it, r = 44 to 50", mean_over(OUTSIDE), "about 75"),
        Finding("Largest deviation beyond r = 10, at r", widest, "about 40"),
        Finding("From r = 20: steps spent moving away", int(distances[20].argmax()), "about 50"),
        Finding("Simultaneity at r = 20: peak", outer_peak(indices[20]), 0.5),
        Finding("Simultaneity at r = 50: peak", outer_peak(indices[50]), 0.5),
        Finding("Simultaneity at r = 40: outermost peak", outer_peak(indices[40]), 0.2),
        Finding("Simultaneity at r = 41: lower peak", peak, "0.2, at 40"),
        Finding("  upper peak", 1 - peak, "0.81, at 40"),
        Finding(
            "  density at 0.5 over that there",
            indices[41][middle] / indices[41][int(peak * INDEX_BINS)],
            "below 1",
        ),
        Finding(
            "  searches that go straight in, %", 100 * by_radius[41].distribution[:46].sum(), "not given"
        ),
        Finding("Simultaneity over all starts: peak", outer_peak(simultaneity(anywhere.distribution)), 0.5),
    ]
    figures = {
        "times": _draw_times(by_radius, by_start, spacing),
        "first-steps": _draw_first_steps(plain),
        "simultaneity": _draw_simultaneity(indices, simultaneity(anywhere.distribution), distances),
    }
    return Study("Duque Rodríguez et al. (2014), Phys. Rev. E 89, 042145", findings, figures)


def _mean_distance(paths: Sequence[Any]) -> Any:
    """By step. A search that has ended counts as being at the source."""
    summed = np.zeros(max(map(len, paths)))
    for path in paths:
        summed[: len(path)] += np.hypot(*path.T)
    return summed / len(paths)


def _draw_times(by_radius: dict[int, Statistics], by_start: dict[Any, Statistics], spacing: int) -> Figure:
    figure = Figure(figsize=(14, 4.2), layout="constrained")
    axis, *maps = figure.subplots(1, 3)
    means, deviations = np.array([(one.mean_steps, one.sd_steps) for one in by_radius.values()], float).T
    axis.errorbar(list(by_radius), means, deviations, fmt="o-", markersize=3, elinewidth=0.6)
    axis.set(title="Fig. 1: mean time and its deviation", xlabel="start (0, r)", ylabel="steps")
    places = np.arange(-HALF, HALF + 1, spacing)
    for axes, name, title in zip(maps, ("mean_steps", "sd_steps"), ("mean time", "deviation"), strict=True):
        # One eighth is simulated, and the rest is its mirror image.
        cells = [[by_start.get(tuple(sorted((abs(x), abs(y))))) for x in places] for y in places]
        values = np.array([[cell and getattr(cell, name) for cell in row] for row in cells], float)
        figure.colorbar(axes.pcolormesh(places, places, values), label="steps")
        axes.set(title=f"Fig. 3: {title}, by start", aspect="equal")
    return figure


def _draw_first_steps(plain: FirstSteps) -> Figure:
    changes: dict[str, dict[str, Any]] = {
        "Fig. 4: circle": {"boundary": "circle"},
        "Fig. 4: triangle": {"boundary": "triangle"},
        **{f"Fig. 5: length {length}": {"length": length} for length in (5, 2)},
        **{f"Fig. 7: wind {speed} downwards": {"speed": speed} for speed in (0.1, 0.5, 0.9)},
        **{
            f"Fig. 6: {lattice}, length {length}": {"lattice": lattice, "length": length}
            for lattice in ("triangular", "hexagonal")
            for length in (50, 5, 2)
        },
    }
    maps = {"Fig. 2: length 50": plain} | {
        title: first_steps(setting(**given)) for title, given in changes.items()
    }
    figure = Figure(figsize=(15, 9.6), layout="constrained")
    gain, *panels = figure.subplots(3, 5, subplot_kw={"aspect": "equal", "xticks": [], "yticks": []}).flat
    dots = {"marker": "s", "s": 5.5, "linewidths": 0}
    gain.scatter(*plain.sites.T, c=plain.gain, **dots)
    gain.set_title(f"Fig. 2: gain, up to {plain.gain.max():.2f} bits")
    for axes, (title, steps) in zip(panels, maps.items(), strict=True):
        ways = steps.moves[steps.chosen]
        hues = np.arctan2(ways[:, 1], ways[:, 0]) / math.tau % 1
        colours = hsv_to_rgb(np.column_stack([hues, np.full_like(hues, 0.45), 0.95 * ways.any(axis=1)]))
        axes.scatter(*steps.sites.T, c=colours, **dots)
        gaps, shown = KDTree(steps.sites).query(np.mgrid[2 : 2 * HALF : 8, 2 : 2 * HALF : 8].reshape(2, -1).T)
        shown = shown[gaps <= 1]
        axes.quiver(*steps.sites[shown].T, *ways[shown].T, pivot="middle", scale=19, width=0.006)
        axes.set_title(title)
    figure.supxlabel("Arrows and colours both show the way of the first step")
    return figure


def _draw_simultaneity(indices: dict[int, Any], anywhere: Any, distances: dict[int, Any]) -> Figure:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    middles = (np.arange(INDEX_BINS) + 0.5) / INDEX_BINS
    for r in SIMULTANEOUS:
        left.plot(middles, indices[r], label=f"r = {r}")
        right.plot(distances[r])
    left.plot(middles, anywhere, "k--", label="all starts")
    left.set(title="Fig. 8: the simultaneity index", xlabel="t1 / (t1 + t2)", ylabel="density")
    left.legend()
    right.set(title="Fig. 8: mean distance from the source", xlabel="step", xlim=(0, 300))
    return figure
