"""Whole searches, compiled."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upwind.controller.kernels import Counter, Indices, Matrix, Matrix32, Vector, inlined, kernel
from upwind.controller.lattice.belief import entropy
from upwind.controller.lattice.mind import Knowledge, Mind
from upwind.controller.lattice.policies import advance, begin, choose
from upwind.sim.randomness import uniform

ENOUGH = 1e-6  # OTTO's chance of not having found the source, below which an episode ends
STUCK = 9  # steps running, each back to where the searcher was two before
# The chance, over a whole episode, that the source is in the blocks that are dropped for holding no mass.
LOST = 1e-8

EPISODE = np.dtype(
    [
        ("start", np.int64),
        ("first_hit", np.int64),  # negative if there is none
        ("source", np.int64),  # negative if none is drawn
        ("frame", np.int64),
        ("least_prior", np.float64),  # a site's, for deciding which blocks hold no mass; zero drops none
        ("seed", np.uint64),
        # The outcome:
        ("steps", np.int64),
        ("found", np.float64),  # the chance
        ("time", np.float64),  # the sum of each time by its chance
    ]
)
Episodes = Annotated[NDArray[Any], EPISODE, 1]


class Rules(NamedTuple):
    likelihoods: Matrix32 = np.zeros((0, 0), np.float32)  # the true ones
    frames: NDArray[np.bool_] = np.zeros((0, 0), bool)  # by frame and pixel, if hits come from a movie
    pixels: Indices = np.zeros(0, np.int64)  # of each site
    frames_per_step: int = 0  # none if they are shuffled
    stop_entropy: float = 0.0  # nats
    stop_when_stuck: bool = False


@inlined
def draw_class(chances: Any, luck: float) -> int:
    """The chances need not sum to one."""
    whole = 0.0
    for chance in chances:
        whole += chance
    left = luck * whole
    for hit in range(len(chances) - 1, 0, -1):
        left -= chances[hit]
        if left < 0:
            return hit
    return 0


@kernel
def run_episodes(
    knows: Knowledge,
    mind: Mind,
    rules: Rules,
    episodes: Episodes,
    counter: Counter,
    arrivals: Vector,
    trace: Matrix,
) -> None:
    """Add each episode's chance of ending at each step to `arrivals`, whose length is the time limit.

    Without a source this is OTTO's protocol: each step takes the belief's own chance of finding it, and goes
    on as if it had not. A `trace` with rows gets each step's site, hit and entropy.
    """
    classes = len(knows.likelihoods)
    for episode in episodes:
        counter[0] = episode.seed
        begin(knows, mind, episode.start, episode.first_hit)
        site, hit, before, earlier = episode.start, episode.first_hit, -1, -1
        unfound, time, step, repeats = 1.0, 0.0, 0, 0
        while True:
            if len(trace) or rules.stop_entropy:
                nats = entropy(mind, 0) if unfound else 0.0
                if len(trace):
                    trace[step, 0], trace[step, 1], trace[step, 2] = site, hit, nats / math.log(2)
                if nats < rules.stop_entropy:
                    arrivals[step] += unfound
                    time, unfound = time + step * unfound, 0.0
            if unfound < ENOUGH or step + 1 == len(arrivals) or (rules.stop_when_stuck and repeats >= STUCK):
                break
            move, luck = choose(knows, mind, uniform(counter)), uniform(counter)
            earlier, before, site, step = before, site, site + knows.moves[move], step + 1
            repeats = repeats + 1 if site == earlier else 0
            chances = mind.chances[0, move]
            found = min(chances[classes], 1.0) if episode.source < 0 else 1.0 * (site == episode.source)
            arrivals[step] += unfound * found
            time, unfound = time + step * unfound * found, unfound * (1 - found)
            if unfound < ENOUGH:
                hit = -1
                continue
            negligible = LOST * episode.least_prior
            if episode.source < 0:
                hit, negligible = draw_class(chances[:classes], luck), negligible / unfound
            elif len(rules.frames):
                frame = episode.frame + step * rules.frames_per_step
                frame = frame if rules.frames_per_step else int(luck * len(rules.frames))
                hit = int(rules.frames[frame % len(rules.frames), rules.pixels[site]])
            else:
                hit = draw_class(rules.likelihoods[:, episode.source + knows.centre - site], luck)
            advance(knows, mind, move, hit, chances[hit], negligible)
        episode.steps, episode.found, episode.time = step, 1 - unfound, time
