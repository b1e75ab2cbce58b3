"""Vergassola, Villermaux and Shraiman (2007): infotaxis, its paths and its search times."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from upwind.batch import run_all
from upwind.controller.errors import InputError
from upwind.lattice import Case, Model, Movie, ReferenceSearcher, Search, evaluate, load_case, search
from upwind.lattice.cases import read_movie
from upwind.lattice.picture import KEY, draw_search
from upwind.papers import Finding, Study

SIDE, MIDDLE = 512, 256
STILL = Model(emission=1, lifetime=2500, radius=1)
WINDY = Model(emission=0.5, lifetime=150, radius=1, wind=(0, -1))
DISTANCES = (25, 50, 75, 100, 125, 150, 175, 200)
FAR = 75  # from where the time is fitted by a line
WITHOUT_HITS_STEPS = 2000
SMOKE = "intermittent_smoke_med.gif"  # N. Kadakia's movie, which needs no case file
SMOKE_READING = (29, 103), 30, 4  # the source's pixel, the threshold, and pixels to a step


class Samples(NamedTuple):
    paths: int  # of which the median one is drawn
    each: int  # from each distance
    drawn: int  # for the tail and the entropy
    movie: int


FULL, QUICK = Samples(21, 100, 600, 5000), Samples(3, 4, 30, 200)


def setting(model: Model = STILL, **changes: Any) -> Case:
    """Theirs. The search begins at a hit, which is what centres their first belief on the start."""
    return Case(**{"size": (SIDE, SIDE), "model": model, "stay": True, "max_steps": 30_000} | changes)


def _search(job: tuple[Case, int, int]) -> Search:
    case, seed, episode = job
    return search(case, "infotaxis", seed, episode)


def searches(case: Case, count: int, seed: int) -> list[Search]:
    jobs = [(case, seed, episode) for episode in range(count)]
    done = dict(run_all(_search, jobs))
    return [done[job] for job in jobs]


def straightness(x: Any, y: Any) -> float:
    """R squared, of a line."""
    return float(np.corrcoef(x, y)[0, 1] ** 2)


def winding(path: Any) -> tuple[Any, Any]:
    """The turns made round the start, either way, and the distance from it."""
    x, y = (path[1:] - path[0]).T
    swept = np.abs(np.diff(np.unwrap(np.arctan2(y, x)))).cumsum()
    return swept / math.tau, np.hypot(x, y)[1:]


def residuals(found: Sequence[Search]) -> tuple[Any, Any]:
    """Entropy in nats, by halves, and the mean time that was left at it."""
    nats = np.concatenate([one.entropy[:-1] for one in found]) * math.log(2)
    left = np.concatenate([np.arange(one.steps, 0, -1) for one in found])
    bins = (2 * nats).astype(int)
    counts = np.bincount(bins)
    kept = counts >= 10
    return np.bincount(bins, nats)[kept] / counts[kept], np.bincount(bins, left)[kept] / counts[kept]


def blind_times(case: Case, found: Search) -> Any:
    """Along a search: the entropy in nats, and the mean time to try the sites in order, with no more hits.

    This is the search that the bound e^(S-1) is proved for.
    """
    searcher, rows = ReferenceSearcher(case, first_hit=int(found.hits[0])), []
    for step, move in enumerate(np.diff(found.path[:-1], axis=0)):
        if step % max(found.steps // 30, 1) == 0:
            ranked = np.sort(searcher.belief)[::-1]
            rows.append((searcher.entropy * math.log(2), ranked @ np.arange(1, len(ranked) + 1)))
        searcher.step(int((searcher.moves == move).all(axis=1).argmax()), int(found.hits[step + 1]))
    return np.array(rows).T


def _without_hits(model: Model, **changes: Any) -> Case:
    faint = model.model_copy(update={"emission": 1e-6})
    return setting(model, truth=faint, source=(0, 0), max_steps=WITHOUT_HITS_STEPS, **changes)


def _paths(count: int, seed: int) -> tuple[list[Finding], Figure]:
    still = setting(source=(MIDDLE + 70, MIDDLE + 70))
    windy = setting(WINDY, start=(MIDDLE + 30, MIDDLE - 75), source=(MIDDLE, MIDDLE + 75))
    quiet = {
        "No hits, still air": _without_hits(STILL),
        "No hits, length 10": _without_hits(STILL.model_copy(update={"lifetime": 100})),
        "No hits, emission 0.01": _without_hits(STILL.model_copy(update={"emission": 0.01})),
        "No hits, wind downwards": _without_hits(WINDY, start=(MIDDLE, 100)),
    }
    panels = {title: (case, search(case, seed=seed)) for title, case in quiet.items()}
    *spirals, casting = (one.path for _, one in panels.values())
    in_wind = searches(windy, count, seed)
    panels["Fig. 1a: still air"] = still, _typical(searches(still, count, seed))
    panels["Fig. 1b: wind downwards"] = windy, _typical(in_wind)

    figure = Figure(figsize=(14, 10.4), layout="constrained")
    for axes, (title, (case, one)) in zip(figure.subplots(2, 3).flat, panels.items(), strict=True):
        draw_search(axes, case, one, with_source=title not in quiet)
        low, high = one.path.min(axis=0), one.path.max(axis=0)
        x, y = np.add.outer((low + high) / 2, np.array([-0.55, 0.55]) * (high - low).max())
        axes.set(title=f"{title}: {one.steps} steps", xlim=tuple(x), ylim=tuple(y))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, title=KEY)

    findings = []
    for title, path in zip(quiet, spirals, strict=False):
        turns, radii = winding(path)
        findings.append(Finding(f"{title}: turns", turns.max(), "a spiral"))
        findings.append(Finding("  radius against angle, R²", straightness(turns, radii), "about linear"))
    across = np.concatenate([np.diff(one.path[:, 0]) != 0 for one in in_wind])
    waits = np.concatenate([_since_hit(one.hits)[:-1] for one in in_wind])
    findings += [
        Finding("Wind: searches", count, "one shown"),
        Finding("  moves across it just after a hit, %", 100 * across[waits < 10].mean(), "zigzags"),
        Finding("  moves across it without hits, %", 100 * np.mean(np.diff(casting[:, 0]) != 0), "casts"),
    ]
    return findings, figure


def _typical(group: Sequence[Search]) -> Search:
    return sorted(group, key=lambda one: one.steps)[len(group) // 2]


def _since_hit(hits: Any) -> Any:
    steps = np.arange(len(hits))
    return steps - np.maximum.accumulate(np.where(hits > 0, steps, 0))


def _times(each: int, count: int, seed: int) -> tuple[list[Finding], Figure]:
    by_distance = [
        evaluate(setting(source=(MIDDLE + far, MIDDLE)), episodes=each, seed=seed) for far in DISTANCES
    ]
    means, deviations = np.array([(one.mean_steps, one.sd_steps) for one in by_distance], float).T
    distances = np.array(DISTANCES)
    far = distances[distances >= FAR], means[distances >= FAR]
    # With the source drawn from the first belief, the belief's entropy is a true measure of what is unknown.
    drawn = searches(setting(), count, seed)
    found = [one for one in drawn if one.found]
    times = np.sort([one.steps for one in found])
    surviving = 1 - np.arange(len(times)) / len(times)
    tail = (surviving <= 0.5) & (surviving >= min(5 / len(times), 0.1))
    logs = np.log(surviving[tail])
    nats, left = residuals(found)
    blind_nats, blind = blind_times(setting(), found[np.argmin([abs(one.steps - 200) for one in found])])
    failures = count - len(found) + sum(one.p_fail * each for one in by_distance)

    figure = Figure(figsize=(14, 4.2), layout="constrained")
    scaling, decay, residual = figure.subplots(1, 3)
    scaling.errorbar(distances, means, deviations, fmt="o", elinewidth=0.6)
    scaling.plot(far[0], np.polyval(np.polyfit(*far, 1), far[0]), "k:")
    scaling.set(title="Fig. 2a: mean time and its deviation", xlabel="distance", ylabel="steps")
    decay.semilogy(times, surviving, ".", markersize=3)
    decay.plot(times[tail], np.exp(np.polyval(np.polyfit(times[tail], logs, 1), times[tail])), "k:")
    decay.set(title="Fig. 2b: the tail", xlabel="steps", ylabel="share that take at least as long")
    residual.semilogy(nats, left, "o", label="infotaxis")
    residual.plot(blind_nats, blind, "x", label="the best order, with no more hits")
    residual.plot(nats, np.exp(nats - 1), "k:", label="exp(S - 1)")
    residual.set(title="Fig. 2c: the time that is left", xlabel="entropy S, nats", ylabel="steps")
    residual.legend()
    findings = [
        Finding("Searches from each distance", each, "not given"),
        Finding("Searches for the tail and the entropy", count, "not given"),
        Finding("Failed searches", round(failures), "not given"),
        Finding(f"Time against distance from {FAR}, R²", straightness(*far), "linear"),
        Finding("  steps for each of distance", np.polyfit(*far, 1)[0], "not given"),
        Finding("Tail as an exponential, R²", straightness(times[tail], logs), "exponential"),
        Finding("Tail as a power law, R²", straightness(np.log(times[tail]), logs), "not a power law"),
        Finding("Log of time left against entropy, R²", straightness(nats, np.log(left)), "exponential"),
        Finding("  its slope, per nat", np.polyfit(nats, np.log(left), 1)[0], "not given"),
        Finding("Time left is above e^(S-1) up to S =", nats[left >= np.exp(nats - 1)].max(initial=0), "any"),
        Finding(
            "With no more hits: least time / e^(S-1)", (blind / np.exp(blind_nats - 1)).min(), "at least 1"
        ),
    ]
    return findings, figure


def _measured(case: Case, count: int, seed: int) -> tuple[list[Finding], Figure]:
    assert case.movie
    shuffled = case.model_copy(update={"movie": case.movie.model_copy(update={"shuffled": True})})
    real, independent = (evaluate(one, episodes=count, seed=seed) for one in (case, shuffled))
    shown = _typical([search(case, seed=seed, episode=episode) for episode in range(9)])
    figure = Figure(figsize=(9, 5.6), layout="constrained")
    axes = figure.subplots()
    draw_search(axes, case, shown)
    frame = case.movie.frames.unpacked()
    axes.plot(
        *np.nonzero(frame[len(frame) // 2]),
        "s",
        color="tab:blue",
        alpha=0.3,
        markersize=4,
        zorder=1.5,
        label="smoke in one frame",
    )
    axes.set_title(f"Fig. 3: a search in a movie, over its measured rate, {shown.steps} steps")
    figure.legend(loc="outside lower center", ncols=4, title=KEY)
    ratio = real.mean_steps / independent.mean_steps if real.mean_steps and independent.mean_steps else None
    findings = [
        Finding("Movie: searches", count, "one shown"),
        Finding("  found, %", 100 * (1 - real.p_fail), "found"),
        Finding("  mean time", real.mean_steps, "not given"),
        Finding("  over that with independent hits", ratio, "about 2"),
    ]
    return findings, figure


def _movie_case(data: Path) -> Case:
    path = data / SMOKE if data.is_dir() else data
    if path.name == SMOKE:
        frames, source = read_movie(path, *SMOKE_READING)
        return Case(movie=Movie(frames=frames), source=source, random_start=True, max_steps=3000)
    if path.suffix in (".yaml", ".yml") and (case := load_case(path)).movie:
        return case
    raise InputError(f"--data {data}: give {SMOKE}, or a YAML case with another movie (see docs/lattice.md)")


def run(quick: bool, seed: int, data: Path | None = None) -> Study:
    """`data` is Kadakia's movie, its folder, or a case with any movie."""
    movie, samples = _movie_case(data) if data else None, QUICK if quick else FULL
    parts = {
        "paths": _paths(samples.paths, seed),
        "times": _times(samples.each, samples.drawn, seed),
    }
    if movie:
        parts["movie"] = _measured(movie, samples.movie, seed)
    findings = [finding for found, _ in parts.values() for finding in found]
    if not movie:
        findings.append(Finding("Movie: not run, as no --data was given", None, "found"))
    figures = {label: figure for label, (_, figure) in parts.items()}
    return Study("Vergassola, Villermaux and Shraiman (2007), Nature 445, 406", findings, figures)
