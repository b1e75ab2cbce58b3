"""What a trained fly's hidden state holds, and the dynamics of its recurrent weights."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.spatial import cKDTree

from upwind.controller.neural.weights import Weights
from upwind.papers import Finding
from upwind.papers._singh_flights import Flights
from upwind.sim.tasks.fly import STEPS

Array = NDArray[Any]
WINDOWS = (2, 3, 4, 6, 8, 10, 12, 16, 20, 25, 32, 40, 50, 62, 80, 100)  # steps
NEIGHBOURS = 15
SHUFFLES = 3
JACOBIANS = 200


def running_average(series: Array, window: int) -> Array:
    """Exponential, along the first axis, with the weight 2 / (window + 1) on the newest."""
    newest = 2 / (window + 1)
    return np.asarray(lfilter([newest], [1, newest - 1], series, axis=0))


def explained(states: Array, targets: Array) -> Array:
    """R squared of each column of `targets`, by linear regression on the states."""
    design = np.column_stack([states, np.ones(len(states))]).astype(float)
    residuals = targets - design @ np.linalg.lstsq(design, targets, rcond=None)[0]
    return np.asarray(1 - residuals.var(axis=0) / targets.var(axis=0))


def encoding(flights: Flights, samples: int, rng: np.random.Generator) -> tuple[list[Finding], Figure]:
    steps, episodes = np.nonzero(flights["live"])
    drawn = rng.choice(len(steps), min(samples, len(steps)), replace=False)
    at = steps[drawn], episodes[drawn]
    states, odour = flights["state"][at], flights["senses"][..., 2]
    variances, axes_of_state = np.linalg.eigh(np.cov(states.T))
    shares = np.cumsum(variances[::-1]) / variances.sum()
    findings = [
        Finding("Components for 90 % of the variance", int(np.searchsorted(shares, 0.9)) + 1, "5 to 8")
    ]

    figure = Figure((12, 7), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    top[0].plot(np.arange(1, 21), 100 * shares[:20], ".-")
    top[0].set(xlabel="principal components", ylabel="variance, %", xticks=range(0, 21, 5))
    variables = {"time since odour": np.minimum(flights["since"][at], STEPS)}
    averaged = {"odour average": (odour, "6 to 12", 0.91), "encounter average": (odour > 0, "40 to 62", 0.59)}
    for name, (series, window, fit) in averaged.items():
        candidates = np.column_stack([running_average(series, each)[at] for each in WINDOWS])
        fits = explained(states, candidates)
        variables[name] = candidates[:, fits.argmax()]
        findings.append(Finding(f"{name}: best window, steps", WINDOWS[fits.argmax()], window))
        findings.append(Finding(f"{name}: R squared", fits.max(), fit))
        top[1].semilogx(WINDOWS, fits, ".-", label=name)
    top[1].set(xlabel="window, steps", ylabel="R squared from the hidden state")
    top[1].legend(loc="lower left")
    heading = (flights["yaw"] - flights["wind"])[at]
    others = np.column_stack([np.log1p(variables["time since odour"]), np.cos(heading), np.sin(heading)])
    since, *direction = explained(states, others)
    findings.append(Finding("log time since odour: R squared", since, "encoded"))
    findings.append(Finding("head direction: R squared", np.mean(direction), "encoded"))

    plane = (states[:4000] - states.mean(axis=0)) @ axes_of_state[:, [-1, -2]]
    for axes, (name, values) in zip(bottom, variables.items(), strict=True):
        ranks = _ranks(values[:, None])[:4000, 0]
        figure.colorbar(axes.scatter(*plane.T, c=100 * ranks, s=3), label=f"{name}, percentile")
        axes.set(xlabel="component 1", ylabel="component 2")

    senses = dict(zip(("wind forward", "wind left", "odour"), flights["senses"][at].T, strict=True))
    gain, importances = _importance(senses, variables, flights["action"][at], rng)
    top[2].barh(list(importances), list(importances.values()))
    top[2].set(xlabel="points of accuracy lost when shuffled", title="predicting the action")
    findings.append(Finding("Action accuracy that memory adds, points", gain, "10 to 18"))
    ranked = sorted(importances, key=importances.__getitem__, reverse=True)
    published = ("1 or 2", "above odour", "above odour")
    for name, rank in zip([*variables, "odour"], [*published, "below both averages"], strict=True):
        findings.append(Finding(f"{name}: rank of 6 for actions", ranked.index(name) + 1, rank))
    return findings, figure


def _ranks(columns: Array) -> Array:
    """From 0 to 1, so that no unit or skew decides who is a neighbour."""
    return np.column_stack([np.searchsorted(np.sort(column), column) / len(column) for column in columns.T])


def _importance(
    senses: dict[str, Array], memories: dict[str, Array], actions: Array, rng: np.random.Generator
) -> tuple[float, dict[str, float]]:
    """Six classes of action are predicted by nearest neighbours, where the paper has a random forest."""
    classes = 3 * (actions[:, 0] > 0) + np.digitize(actions[:, 1], [-1 / 3, 1 / 3])
    features = _ranks(np.column_stack([*senses.values(), *memories.values()]))
    held = len(classes) // 5

    def accuracy(known: Array, asked: Array) -> float:
        votes = classes[held:][cKDTree(known).query(asked, NEIGHBOURS)[1]]
        chosen = (votes[..., None] == np.arange(6)).sum(axis=1).argmax(axis=1)
        return 100 * float(np.mean(chosen == classes[:held]))

    whole, importances = accuracy(features[held:], features[:held]), {}
    for column, name in enumerate([*senses, *memories]):
        shuffled, lost = features[:held].copy(), []
        for _ in range(SHUFFLES):
            rng.shuffle(shuffled[:, column])
            lost.append(whole - accuracy(features[held:], shuffled))
        importances[name] = float(np.mean(lost))
    return whole - accuracy(features[held:, : len(senses)], features[:held, : len(senses)]), importances


def timescales(recurrent: Array, states: Array) -> Array:
    """Steps, longest first: 1 / |ln |eigenvalue|| of the Jacobian's stable modes, as medians."""
    sizes = abs(np.linalg.eigvals((1 - states[:, :, None] ** 2) * recurrent))
    stable = np.where(sizes < 1, -1 / np.log(np.clip(sizes, 1e-30, 1 - 1e-12)), 0.0)
    return np.asarray(np.median(np.sort(stable)[:, ::-1], axis=0))


def dynamics(
    stages: dict[str, tuple[Weights, Flights]], rng: np.random.Generator
) -> tuple[list[Finding], Figure]:
    figure, findings = Figure((9, 4), layout="constrained"), []
    plane, ranked = figure.subplots(1, 2)
    plane.plot(np.cos(circle := np.linspace(0, 2 * np.pi, 200)), np.sin(circle), color="0.6", linewidth=0.8)
    published = {
        "before": ("few", "-", "can pass 300", "-"),
        "after": ("several", "above 1", 56.5, "nearly all"),
    }
    for stage, (weights, flights) in stages.items():
        recurrent = weights.tensors["recur.weight"].astype(float)
        eigenvalues = np.linalg.eigvals(recurrent)
        scales = timescales(recurrent, rng.choice(flights["state"][flights["live"]], JACOBIANS))
        ours = {
            "eigenvalues outside the unit circle": (abs(eigenvalues) > 1).sum(),
            "largest real eigenvalue": eigenvalues.real[eigenvalues.imag == 0].max(initial=0),
            "longest timescale, steps": scales[0],
            "timescales within 12 steps, %": 100 * np.mean(scales <= 12),
        }
        for (name, value), theirs in zip(ours.items(), published[stage], strict=True):
            findings.append(Finding(f"{stage} training: {name}", value, theirs))  # type: ignore[arg-type]
        plane.scatter(eigenvalues.real, eigenvalues.imag, s=12, label=f"{stage} training")
        ranked.semilogy(np.flatnonzero(scales) + 1, scales[scales > 0], ".-")
    plane.set(title="eigenvalues of the recurrent weights", aspect="equal", xlabel="real", ylabel="imaginary")
    ranked.set(title="timescales along episodes", xlabel="stable mode", ylabel="steps")
    figure.legend(loc="outside lower center", ncols=2)
    return findings, figure
