"""How often does homing succeed, and how long does a step of the belief take?

python benchmarks/homing.py [--missions N] [--seed N] [--workers N] [SCENARIO...]
python benchmarks/homing.py --timing

A mission succeeds if it declares with the robot within 1 m of home. Wallraff's rule is given the true
gradient directions. In the last two scenarios nothing marks home, so every declaration is unfounded.
"Covered" counts the declarations whose `way_home.radius95` holds the true home.
"""

import argparse
import math
import time
import timeit
from functools import partial
from statistics import median

import numpy as np

from upwind import Controller, load_config, simulate
from upwind.batch import run_all
from upwind.controller.homing.gaussian import Chooser, GaussianBelief
from upwind.controller.kernels import compile_kernels
from upwind.missions.simulation import site_for_seed

NOSES = ("nose_a", "nose_b")


def more_noses(count):
    fast = "{rise_s: 0.001, recovery_s: 0.001}"
    return [
        override
        for index in range(2, count)
        for override in (f"sensors.n{index}={{measures: gas, kind: pid}}", f"world.sensors.n{index}={fast}")
    ]


ALONE, BOTH = ["homing"], ["homing", "wallraff"]
SCENARIOS = {
    "linear-2": ("homing", [], BOTH),
    "linear-4": ("homing", more_noses(4), ALONE),
    "linear-8": ("homing", more_noses(8), ALONE),
    "curved": ("homing-curved", [], ALONE),
    "mox": ("homing-mox", [], BOTH),
    "mox-no-drift": ("homing-mox", [f"world.sensors.{nose}.drift=0" for nose in NOSES], BOTH),
    "turbulent": ("homing-turbulent", [], BOTH),
    "parallel": ("homing", ["world.landscape.toward_deg={nose_a: 30, nose_b: 30}"], ALONE),
    "drift-only": ("homing-mox", ["world.landscape.gradient=0"], ALONE),
}


def coverage(results):
    """Of the declarations: how many hold the true home inside their radius, and the median radius."""
    declared = [(r.way_home, r.source) for r in results if r.status == "found"]
    if not declared:
        return "-", "-"
    inside = sum(math.dist(way[:2], home) <= way.radius95 for way, home in declared)
    return f"{inside} of {len(declared)}", f"{median(way.radius95 for way, _ in declared):.2f}"


def success_rates(names, seeds, workers):
    print(
        "| Scenario | Policy | Missions | Home | Wrong | Covered "
        "| Median radius, m | Median time, s | Median error, m |"
    )
    for name in names:
        config, overrides, policies = SCENARIOS[name]
        for policy in policies:
            mission = partial(simulate, load_config(config, overrides, policy))
            results = [result for _, result in run_all(mission, seeds, workers)]
            counts = len(results), sum(r.correct for r in results), sum(r.wrong for r in results)
            time_s, error_m = median(r.time_s for r in results), median(r.error_m for r in results)
            cells = name, policy, *counts, *coverage(results), f"{time_s:.0f}", f"{error_m:.2f}"
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def step_microseconds(odours):
    """One update and one choice among 16 moves, called from Python."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    belief, chooser = GaussianBelief(odours, 2), Chooser(np.column_stack([np.cos(angles), np.sin(angles)]))
    reading, precision = np.random.default_rng(0).normal(size=odours), np.eye(odours)

    def step():
        belief.update(chooser.best(belief.mean, belief.covariance, precision), reading)

    return min(timeit.repeat(step, number=10_000, repeat=5)) / 10_000 * 1e6


def tick_microseconds(odours):
    """The mean of a whole `Controller.step` over one mission, with the fitting of lags and noise."""
    config, ticks = site_for_seed(load_config("homing", more_noses(odours)), 0), []
    simulate(config, watch=lambda _, tick: ticks.append(tick))
    controller, began = Controller(config), time.perf_counter()
    for tick in ticks:
        controller.step(tick.t, tick.samples)
    return (time.perf_counter() - began) / len(ticks) * 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--missions", type=int, default=100)
    parser.add_argument("--seed", type=int, default=10_000)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--timing", action="store_true")
    given = parser.parse_args()
    if given.timing:
        compile_kernels()
        for odours in (2, 4, 8, 16, 32):
            step, tick = step_microseconds(odours), tick_microseconds(odours)
            print(f"{odours:2} odours: update and decision {step:.1f} microseconds, whole tick {tick:.0f}")
    else:
        success_rates(
            given.scenarios or SCENARIOS, range(given.seed, given.seed + given.missions), given.workers
        )
