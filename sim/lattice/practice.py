"""Searches in which `lookahead` picks its moves by chance, recorded for learning from."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from upwind.controller.kernels import Counter, Cube32, Matrix32, kernel
from upwind.controller.lattice.belief import condition
from upwind.controller.lattice.lookahead import INPUTS, TERMS, describe, weigh_worth
from upwind.controller.lattice.mind import Knowledge, Mind
from upwind.controller.lattice.policies import advance, begin
from upwind.sim.lattice.episodes import Episodes, draw_class
from upwind.sim.randomness import exponential, uniform

STEP = np.dtype([("move", np.int64), ("hit", np.int64), ("first", np.bool_)], align=True)
Steps = Annotated[NDArray[Any], STEP, 1]
NEGLIGIBLE = 1e-6  # of the belief, that is dropped


@kernel
def practise(
    knows: Knowledge,
    mind: Mind,
    episodes: Episodes,
    counter: Counter,
    longest: int,
    steps: Steps,
    seen: Matrix32,
    terms: Cube32,
    worths: Matrix32,
    chances: Matrix32,
    foreseen: Cube32,
) -> None:
    """Fill a row of each array at each step, until they are full.

    A move is picked in proportion to e^worth. `seen` is the network's inputs before it, and `foreseen` those
    after each class of hit, which have the given `chances`.
    """
    classes, begun, over = len(knows.likelihoods), 0, True
    for row, step in enumerate(steps):
        step.first = over
        if over:
            episode, begun = episodes[begun % len(episodes)], begun + 1
            begin(knows, mind, episode.start, episode.first_hit)
        weigh_worth(knows, mind)
        for index in range(INPUTS):
            seen[row, index] = mind.layers[0, index]
        move, soonest = 0, math.inf
        for other, cost in enumerate(mind.costs[0]):
            worths[row, other] = -cost
            for term in range(TERMS):
                terms[row, other, term] = mind.terms[other, term]
            drawn = cost + np.log(exponential(counter))
            if drawn < soonest:
                move, soonest = other, drawn
        outcomes, site = mind.chances[0, move], mind.nodes[0].site + knows.moves[move]
        for hit in range(classes):
            chances[row, hit] = outcomes[hit]
            condition(knows, mind, (0, 1), site, hit, outcomes[hit], -1.0)
            describe(knows, mind, 1, foreseen[row, hit])
        hit = draw_class(outcomes, uniform(counter))
        step.move, step.hit = move, hit
        over = hit == classes or mind.memory[0].steps >= longest
        if not over:
            advance(knows, mind, move, hit, outcomes[hit], NEGLIGIBLE * knows.uniform[site])
