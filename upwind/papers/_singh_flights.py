"""Recording a trained fly's test episodes, and how it behaves in them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from upwind.controller.neural.inference import Network
from upwind.controller.neural.weights import Weights
from upwind.papers import Finding
from upwind.sim.puffs import X, Y
from upwind.sim.tasks.base import RUNNING
from upwind.sim.tasks.fly import STEP_S, STEPS, FlyTrials
from upwind.sim.tasks.weather import WIND_SPEED, Condition, centreline_at

RECOVERING_S, LOST_S = 0.5, 1.0  # since the last odour
BEHAVIOURS = {"tracking": "tab:green", "recovering": "tab:blue", "lost": "tab:red"}
SWITCHING: tuple[Condition, ...] = ("switch-once", "switch-many")
SNAPSHOT_STEP = 90

# Arrays of (step, episode, ...). `live` says which entries are within an episode.
Flights = dict[str, NDArray[Any]]


def record(weights: Weights, condition: Condition, seed: Sequence[int]) -> tuple[Flights, NDArray[Any]]:
    """The 240 episodes on one plume, and its puffs part of the way through."""
    trials, network = FlyTrials(condition, seed), Network(weights, 240)
    agents, plumes, steps, snapshot = trials.agents, trials.plumes, [], np.zeros((2, 0))
    since = np.full(240, np.inf)
    for step in range(STEPS):
        live, place = trials.outcomes == RUNNING, agents["x"] + 1j * agents["y"]
        since = np.where(trials.observations[:, 2] > 0, 0, since + 1)
        actions = network.act(senses := trials.inputs())
        centreline = np.full(240, np.nan)
        for agent in np.flatnonzero(since * STEP_S < RECOVERING_S if condition in SWITCHING else []):
            plume, x = agents["plume"][agent], place[agent].real
            upwind, downwind = (
                centreline_at(plumes[plume], trials.puffs[plume], x + dx) for dx in (-0.2, 0.2)
            )
            centreline[agent] = math.atan2(downwind - upwind, 0.4)
        if step == SNAPSHOT_STEP:
            snapshot = trials.puffs[0][[X, Y], plumes["first"][0] : plumes["end"][0]]
        now = {"live": live, "place": place, "yaw": agents["yaw"], "since": since, "centreline": centreline}
        now |= {"senses": senses, "state": network.states.astype(np.float32), "action": actions}
        now["wind"] = np.arctan2(plumes["v"], plumes["u"])[agents["plume"]]
        steps.append({name: values.copy() for name, values in now.items()})
        trials.step(actions)
        steps[-1]["velocity"] = (agents["x"] + 1j * agents["y"] - place) / STEP_S
    flights = {name: np.stack([step[name] for step in steps]) for name in steps[0]}
    flights["behaviour"] = np.digitize(flights["since"] * STEP_S, [RECOVERING_S, LOST_S])
    return flights, snapshot


def joined(flights: Sequence[Flights]) -> Flights:
    return {name: np.concatenate([each[name] for each in flights], axis=1) for name in flights[0]}


def behaviours(flights: Flights) -> list[Finding]:
    """The paper tells the three apart by the time since odour, and describes how each moves."""
    findings = []
    published = ("surges upwind", "large, often crosswind", "spirals or oscillates")
    for index, name in enumerate(BEHAVIOURS):
        during = flights["live"] & (flights["behaviour"] == index)
        in_wind = (flights["velocity"] * np.exp(-1j * flights["wind"]))[during]
        findings += [
            Finding(f"{name}: % of the time", 100 * during.sum() / flights["live"].sum(), "-"),
            Finding(f"{name}: upwind speed, m/s", -in_wind.real.mean(), published[index]),
            Finding(f"{name}: crosswind speed, m/s", abs(in_wind.imag).mean(), "-"),
        ]
    return findings


def course_errors(flights: Flights) -> dict[str, NDArray[Any]]:
    """Degrees from up the centreline and from upwind, while tracking where the two differ."""
    counted = flights["live"] & (abs(flights["centreline"] - flights["wind"]) > math.radians(10))
    against = -flights["velocity"][counted]
    return {
        name: np.angle(against * np.exp(-1j * flights[name][counted]), deg=True)
        for name in ("centreline", "wind")
    }


def draw_flights(examples: dict[Condition, tuple[Flights, NDArray[Any]]]) -> Figure:
    figure = Figure((11, 7.5), layout="constrained")
    for axes, (condition, (flights, puffs)) in zip(figure.subplots(2, 2).flat, examples.items(), strict=True):
        axes.scatter(*puffs, s=14, color="0.8", linewidths=0, label=f"puffs at {SNAPSHOT_STEP * STEP_S:g} s")
        shown = [42, 79, 81, 114]  # from either side, at 6 and 8 m
        for index, (name, colour) in enumerate(BEHAVIOURS.items()):
            place = flights["place"][:, shown][(flights["live"] & (flights["behaviour"] == index))[:, shown]]
            axes.scatter(place.real, place.imag, s=4, color=colour, label=name)
        axes.plot(0, 0, "k*", markersize=12)
        axes.set(title=condition, xlim=(-1, 10), xlabel="x, m", ylabel="y, m")
        axes.set_aspect("equal", "datalim")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=2
    )
    figure.suptitle(f"Four episodes in each condition; the wind blows at {WIND_SPEED} m/s, at first along x")
    return figure


def draw_courses(errors: dict[Condition, dict[str, NDArray[Any]]]) -> Figure:
    figure = Figure((9, 3.5), layout="constrained")
    for axes, (condition, by_reference) in zip(figure.subplots(1, 2), errors.items(), strict=True):
        for name, degrees in by_reference.items():
            axes.hist(
                degrees, bins=60, range=(-180, 180), density=True, histtype="step", label=f"from the {name}"
            )
        axes.set(title=condition, xlabel="course while tracking, degrees (0 is straight up it)", yticks=[])
        axes.legend()
    return figure
