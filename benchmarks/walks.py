"""How soon does each walk meet gas, how much ground does it cover, and does it ever touch a wall?

python benchmarks/walks.py {detect,cover,whole} CONFIG [POLICY...] [--missions N] [--seed N] [--workers N]

detect  The time until a clear rise of the gas. A mission with no detection counts as its time limit.
cover   With no leak: the share of the drivable ground that came within `declare.within` of the path, after
        two and after five times the arena's diagonal at full speed. Also the slowest tick, in processor time.
whole   As detect, but missions run to their end, for collisions and declarations.
"""

import argparse
import time
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from upwind import Controller, simulate
from upwind.batch import run_all
from upwind.comparing.figures import bootstrap
from upwind.comparing.variants import list_variants
from upwind.controller.arena import Arena
from upwind.controller.policies.reactive import WALKS, TriggerSettings
from upwind.controller.walks.ground import lattice, reachable
from upwind.missions.simulation import site_for_seed

TRIGGER = TriggerSettings(threshold=5)  # noise alone passes the usual 3 about once in 1,000 s


def detect(config, seed, to_the_end=False):
    times = []

    def note_gas(controller, tick):
        if any(map(TRIGGER.fires, controller.observations)):
            times.append(tick.t)
            if not to_the_end:
                controller.end("detected")

    result = simulate(config, seed, watch=note_gas)
    if result.status == "found":  # a faint leak can be declared with no clear rise
        times.append(result.time_s)
    ending = [100 * result.collided, 100 * result.faulted, 100 * result.correct] if to_the_end else []
    return 100 * bool(times), min(times, default=result.time_limit_s), *ending


def cover(config, seed):
    site, ticks, path = site_for_seed(config.changed(["world.source.rate=0"]), seed), [], []

    crossing_s = Arena(site.arena).diagonal / site.robot.max_speed
    site = site.changed([f"time_limit_s={5 * crossing_s}"])

    def follow(controller, tick):
        ticks.append(tick)
        if pose := controller.perception.track.latest:
            path.append((tick.t, pose.x, pose.y))

    simulate(site, seed, watch=follow)
    controller, slowest, path = Controller(site, seed), 0.0, np.array(path)
    ground = lattice(reachable(controller.task.navigator, path[0, 1:]), 2000)
    for tick in ticks[:300]:  # every walk has done its planning by then
        began = time.thread_time()
        controller.step(tick.t, tick.samples)
        slowest = max(slowest, time.thread_time() - began)
    gaps = [KDTree(path[path[:, 0] <= count * crossing_s, 1:]).query(ground)[0] for count in (2, 5)]
    return *(100 * np.mean(gap < controller.task.search.precision) for gap in gaps), 1000 * slowest


MEASURES = {
    "detect": (detect, ["detected, %", "time, s"]),
    "cover": (cover, ["after two, %", "after five, %", "slowest tick, ms"]),
    "whole": (
        partial(detect, to_the_end=True),
        ["detected, %", "time, s", "collided, %", "faulted, %", "found, %"],
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("config")
    parser.add_argument("policies", nargs="*", default=WALKS, metavar="POLICY")
    parser.add_argument("--missions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=10_000)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    measure, headings = MEASURES[given.measure]
    seeds = range(given.seed, given.seed + given.missions)
    print("Means, with 95 % confidence intervals:", "; ".join(headings))
    for variant in list_variants([given.config], given.policies, [], []):
        rows = dict(run_all(partial(measure, variant.config), seeds, given.workers))
        figures = [bootstrap(np.mean, column) for column in zip(*(rows[seed] for seed in seeds), strict=True)]
        print(
            variant.policy,
            *("{:.1f} ({:.1f}-{:.1f})".format(*each) for each in figures),
            sep=" | ",
            flush=True,
        )
