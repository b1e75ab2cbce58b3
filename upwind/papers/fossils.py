"""Adorisio (2018), chapter 5: the spirals and meanders of trace fossils, learnt by a greedy forager."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

from upwind.controller.kernels import Matrix, Matrix32, Vector
from upwind.controller.walks import foraging
from upwind.controller.walks.foraging import EPISODE_STEPS, PATCH, RADIUS, REACH, STEP, Forager
from upwind.papers import Finding, Study

# From the caption of Fig. 5.10, where the radius is 10.
AMPLIFICATION, CUTOFF, DECAY = 1e3, 20 * RADIUS, 5 / RADIUS
# Ours
PACKED = 0.8  # share of the most that a body can eat along its path
STREAK = 5  # packed spirals in a row, to count as learnt
TRIALS, SEEKING_RATE = 300, 0.1  # of learning to find a target
GLANCE = 5  # steps between looks at the distant food
SPENT = 0.05  # share of a patch left, at which it gives no more signal; its crumbs would be a trap
PATCHES = ((50, 60, 40), (270, 50, 30), (180, 230, 45))  # x, y and radius


class Life(NamedTuple):
    forager: Forager
    eaten: Vector  # share of the patch, by episode
    learnt_in: float  # episodes before the first streak of packed spirals; infinite if there was none
    first: Matrix
    last: Matrix


def live(forager: Forager, patch: Matrix32, episodes: int) -> Life:
    intakes, spirals = np.empty(episodes), np.empty(episodes)
    for episode in range(episodes):
        path = forager.episode(patch)
        intakes[episode] = path[:, 2].sum()
        spirals[episode] = intakes[episode] > PACKED * 2 * RADIUS * STEP * len(path) and windings(path) > 2
        if not episode:
            first = path
    streaks = np.flatnonzero(np.convolve(spirals, np.ones(STREAK), "valid") == STREAK)
    return Life(forager, intakes / patch.sum(), streaks[0] if len(streaks) else math.inf, first, path)


def windings(path: Matrix) -> float:
    """How often a path goes round the middle of the patch."""
    angles = np.unwrap(np.arctan2(path[::10, 1] - PATCH / 2, path[::10, 0] - PATCH / 2))
    return float(abs(angles[-1] - angles[0]) / math.tau)


def track_gap(path: Matrix) -> float:
    """The median distance, in radii, from the last half of a path to the track laid well before."""
    places, lag = path[:, :2] @ [1, 1j], int(5 * RADIUS / STEP)
    gaps = [abs(places[: step - lag] - places[step]).min() for step in range(len(path) // 2, len(path), 10)]
    return float(np.median(gaps) / RADIUS)


def u_turns(path: Matrix) -> int:
    """Reversals between runs along x that are each over three radii long."""
    moves = np.diff(path[:, 0])
    runs = np.add.reduceat(moves, np.flatnonzero(np.diff(moves > 0, prepend=moves[0] <= 0)))
    return int(np.count_nonzero(np.diff(runs[abs(runs) > 3 * RADIUS] > 0)))


def seek(values: Matrix, rng: np.random.Generator) -> float:
    """One trial of SARSA with no discount. Returns the straight distance over that travelled."""
    side, heading = rng.uniform(0, math.tau, 2)
    body = np.array([CUTOFF * math.cos(side), CUTOFF * math.sin(side), heading])
    state = foraging.sector(-body[0], -body[1], body[2])
    action = foraging.choose(values, state, rng.random())
    for step in range(1, EPISODE_STEPS + 1):
        foraging.advance(body, action)
        before, state = (state, action), foraging.sector(-body[0], -body[1], body[2])
        action = foraging.choose(values, state, rng.random())
        found = math.hypot(body[0], body[1]) < RADIUS + REACH
        target = 100 if found else -1 + values[state, action]
        values[before] += SEEKING_RATE * (target - values[before])
        if found:
            return (CUTOFF - RADIUS - REACH) / (step * STEP)
    return 0.0


def tour(
    feeder: Forager, seeker: Matrix, food: Matrix32, patches: list[Any], rng: np.random.Generator
) -> Matrix:
    """Feed while in touch with food, and otherwise head for its weighted centre (eqs. 3 and 4)."""
    feeder.rate, body, path = 0.0, np.zeros(3), []
    cells = [np.argwhere(patch) for patch in patches]
    for _ in range(4 * EPISODE_STEPS // GLANCE):
        left = [each[food[*each.T] > 0] for each in cells]
        smelt = [some for some, each in zip(left, cells, strict=True) if len(some) > SPENT * len(each)]
        if not smelt:
            break
        places = np.concatenate(smelt) @ [1j, 1] - complex(*body[:2])
        if abs(places).min() < REACH:
            feeder.graze(food, body, GLANCE)
        else:
            toward = places @ (1 + AMPLIFICATION * expit(DECAY * (CUTOFF - abs(places))))
            for _ in range(GLANCE):
                state = foraging.sector(toward.real, toward.imag, body[2])
                foraging.advance(body, foraging.choose(seeker, state, rng.random()))
        path.append(body[:2].copy())
    return np.array(path)


def run(quick: bool, seed: int) -> Study:
    rng = np.random.default_rng(seed)
    count, episodes = (3, 150) if quick else (20, 500)

    def raise_on(patch: Matrix32, count: int = count, **how: Any) -> list[Life]:
        return [live(Forager(rng, **how), patch, episodes) for _ in range(count)]

    def median(values: Iterable[float]) -> float:
        return float(np.median([*values]))

    def mean_episodes(lives: list[Life]) -> float:
        return float(np.mean([min(life.learnt_in, episodes) for life in lives]))

    def learnt(lives: list[Life]) -> float:
        return 100 * sum(life.learnt_in < math.inf for life in lives) / len(lives)

    disc = foraging.round_patch()
    slope = np.linspace(0.01, 1, len(disc), dtype=np.float32)[:, None] * np.ones_like(disc)
    rounds, squares = raise_on(disc, 5 * count), raise_on(np.ones_like(disc))
    slopes, intense = raise_on(slope, by_intensity=True), raise_on(disc, by_intensity=True)
    printed = raise_on(disc, rate=1 / EPISODE_STEPS)

    seeker = np.zeros((foraging.SECTORS, 3))
    directness = [seek(seeker, rng) for _ in range(TRIALS)]
    y, x = np.mgrid[:300, :320]
    patches = [np.hypot(x - at_x, y - at_y) < radius for at_x, at_y, radius in PATCHES]
    scattered = np.asarray(np.any(patches, axis=0), np.float32)
    left = scattered.copy()
    route = tour(max(rounds, key=lambda life: life.eaten[-20:].mean()).forager, seeker, left, patches, rng)

    findings = [
        Finding("Round: learn to spiral, %", learnt(rounds), "they do"),
        Finding("Round: mean episodes to learn", mean_episodes(rounds), 60),
        Finding(
            "Round: median episodes to learn",
            median(min(life.learnt_in, episodes) for life in rounds),
            "not given",
        ),
        Finding("Round: gap between tracks, R", median(track_gap(life.last) for life in rounds), 2),
        Finding("Round, rate 1/1500: learn to spiral, %", learnt(printed), "they do"),
        Finding("Square: learn to spiral, %", learnt(squares), "they do"),
        Finding("Square: mean episodes to learn", mean_episodes(squares), "more"),
        Finding("Square: gap between tracks, R", median(track_gap(life.last) for life in squares), 2),
        Finding("Gradient: U-turns at first", median(u_turns(life.first) for life in slopes), "random"),
        Finding("Gradient: U-turns at last", median(u_turns(life.last) for life in slopes), "meanders"),
        Finding("Round, by intensity: windings", median(windings(life.last) for life in intense), "spirals"),
        Finding("Target: straight over actual path", median(directness[-30:]), "straight"),
        Finding(
            "Three patches: least eaten, %",
            min(100 - 100 * float(left[on].mean()) for on in patches),
            "all fed on",
        ),
    ]
    groups = {
        "Round, by direction": (disc, rounds),
        "Square, by direction": (np.ones_like(disc), squares),
        "Gradient, by intensity": (slope, slopes),
        "Round, by intensity": (disc, intense),
    }
    several = Figure(figsize=(6, 6), layout="constrained")
    _draw_track(several.subplots(), scattered, route, "Three patches")
    figures = {"learning": _draw_learning(groups), "patches": several}
    return Study("Adorisio (2018), PhD thesis, chapter 5", findings, figures)


def _draw_track(axes: Any, food: Matrix32, path: Matrix, title: str) -> None:
    axes.imshow(np.ma.masked_equal(food, 0), origin="lower", cmap="Greens", vmin=0, vmax=3)
    axes.plot(*path[:, :2].T, color="black", linewidth=0.8)
    axes.set(title=title, xlim=(-20, food.shape[1] + 20), ylim=(-20, len(food) + 20))
    axes.set_axis_off()


def _draw_learning(groups: dict[str, tuple[Matrix32, list[Life]]]) -> Figure:
    figure = Figure(figsize=(12, 11), layout="constrained")
    for (curve, *tracks), (title, (patch, lives)) in zip(figure.subplots(4, 4), groups.items(), strict=True):
        eaten = 100 * np.array([life.eaten for life in lives])
        curve.plot(eaten[:10].T, ".", color="lightgrey", markersize=1)
        curve.plot(eaten.mean(axis=0), color="tab:red", linewidth=1)
        curve.set(title=title, xlabel="episode", ylabel="eaten, %", ylim=(0, 100))
        novice = sorted(lives, key=lambda life: life.eaten[0])[len(lives) // 2]
        ranked = sorted(lives, key=lambda life: life.eaten[-1])
        _draw_track(tracks[0], patch, novice.first, "First episode, median")
        _draw_track(tracks[1], patch, ranked[len(lives) // 2].last, "Last episode, median")
        _draw_track(tracks[2], patch, ranked[-1].last, "Last episode, best")
    return figure
