"""Choosing a move, and taking it."""

import math
from typing import Any

import numpy as np

from upwind.controller.kernels import inlined
from upwind.controller.lattice import lookahead
from upwind.controller.lattice.belief import RUN, condition, dot, forget, likeliest
from upwind.controller.lattice.lanes import WIDTH, aligned_zeros
from upwind.controller.lattice.lookahead import weigh_worth
from upwind.controller.lattice.mind import MEMORY, NODE, TRAIL, Knowledge, Mind
from upwind.controller.lattice.scores import search_tree, weigh_space

NAMES = (
    "infotaxis",
    "space-aware",
    "lookahead",
    "random",
    "greedy",
    "mean-distance",
    "voting",
    "most-likely",
    "p-over-d",
)
INFOTAXIS, SPACE_AWARE, LOOKAHEAD, RANDOM, GREEDY, MEAN_DISTANCE, VOTING, MOST_LIKELY, P_OVER_D = range(9)

TIE = 3e-7  # of a cost: single precision's rounding. The first of tied moves is taken, as in OTTO.
# With less than this to learn, in nats, rounding would decide. A searcher this sure walks to its best site.
SETTLED = 2e-6
LOOP_VISITS = 4  # to one site within the trail


def new_mind(knows: Knowledge, levels: int) -> Mind:
    moves, classes = len(knows.moves), len(knows.likelihoods)
    return Mind(
        beliefs=aligned_zeros(levels, len(knows.uniform)),
        nodes=np.zeros(levels, NODE),
        memory=np.zeros(1, MEMORY),
        live=knows.blocks.copy(),
        costs=np.zeros((levels, moves)),
        chances=np.zeros((levels, moves, classes + 1)),
        sums=np.zeros((moves, classes, 3)),
        heavy=np.zeros(RUN, np.int64),
        logs=aligned_zeros(2 * RUN * WIDTH),
        terms=np.zeros((moves, lookahead.TERMS)),
        pooled=aligned_zeros(lookahead.KNOTS * (knows.stride + WIDTH)),
        layers=aligned_zeros(4, lookahead.INPUTS + -lookahead.INPUTS % WIDTH),
    )


@inlined
def begin(knows: Knowledge, mind: Mind, site: int, hit: int) -> None:
    """A negative `hit` means that nothing has been sensed yet."""
    forget(knows, mind, site)
    if hit >= 0:
        condition(knows, mind, (0, 0), site, hit, 0.0, 0.0)


@inlined
def advance(knows: Knowledge, mind: Mind, move: int, hit: int, chance: float, negligible: float) -> None:
    """Take a move that does not reach the source. The last two arguments are those of `condition`."""
    site, memory = mind.nodes[0].site + knows.moves[move], mind.memory[0]
    condition(knows, mind, (0, 0), site, hit, chance, negligible)
    memory.steps += 1
    memory.trail[memory.steps % TRAIL] = site
    memory.steps_to_goal = 0 if hit else max(memory.steps_to_goal - 1, 0)


@inlined
def _cheapest(costs: Any) -> int:
    least = math.inf
    for cost in costs:
        least = min(least, cost)
    for move in range(len(costs)):
        if costs[move] <= least + TIE * abs(least):
            return move
    return 0


@inlined
def _nearest(knows: Knowledge, mind: Mind, goal: int) -> int:
    """Of the moves that lead nearest to a site, the likeliest to find the source on the way."""
    best, least = 0, math.inf
    for move in range(len(knows.moves)):
        if mind.costs[0, move] < math.inf:
            shift = knows.centre - mind.nodes[0].site - knows.moves[move]
            cost = knows.distance[goal + shift] - mind.chances[0, move, -1] / 2
            if cost < least:
                best, least = move, cost
    return best


@inlined
def _goal(knows: Knowledge, mind: Mind) -> int:
    """A site to walk straight to, or else -1."""
    policy, memory, here = knows.policy, mind.memory[0], mind.nodes[0].site
    if policy == LOOKAHEAD:
        # Any rule that looks one move ahead can circle a spot that has nothing left to tell.
        visits = 0
        for step in range(min(memory.steps + 1, TRAIL)):
            visits += memory.trail[step] == here
        if memory.steps_to_goal:
            return int(memory.goal)
        wanted = visits >= LOOP_VISITS
    elif policy == INFOTAXIS:
        wanted = mind.costs[0, _cheapest(mind.costs[0])] > -SETTLED
    else:
        wanted = policy >= MOST_LIKELY
    if not wanted:
        return -1
    goal = likeliest(knows, mind, policy == P_OVER_D)
    if policy == INFOTAXIS and mind.beliefs[0, goal] < (1 - SETTLED) * mind.nodes[0].mass:
        return -1
    memory.goal, memory.steps_to_goal = goal, int(knows.distance[goal + knows.centre - here])
    return goal


@inlined
def choose(knows: Knowledge, mind: Mind, luck: float) -> int:
    """The policy's move. `luck` is uniform between 0 and 1. It leaves each move's cost and chances."""
    policy, costs, here, mass = knows.policy, mind.costs[0], mind.nodes[0].site, mind.nodes[0].mass
    if policy == SPACE_AWARE:
        weigh_space(knows, mind)
        return _cheapest(costs)
    if policy == LOOKAHEAD:
        weigh_worth(knows, mind)
    else:
        search_tree(knows, mind, len(mind.nodes))
    goal = _goal(knows, mind)
    if policy <= LOOKAHEAD:
        return _cheapest(costs) if goal < 0 else _nearest(knows, mind, goal)
    choices = 0
    for cost in costs:
        choices += cost < math.inf
    lucky, live = int(luck * choices), mind.live[: mind.memory[0].live]
    for move in range(len(costs)):
        if costs[move] == math.inf:
            continue
        shift, found = knows.centre - here - knows.moves[move], mind.chances[0, move, -1]
        if policy == RANDOM:
            costs[move], lucky = lucky != 0, lucky - 1
        elif policy == GREEDY:
            costs[move] = -found if found > 1e-10 else 0.0
        elif policy == MEAN_DISTANCE:
            costs[move] = dot(mind.beliefs[0], live, knows.distance, shift) / mass
        elif policy == VOTING:
            costs[move] = -dot(mind.beliefs[0], live, knows.cones[move], knows.centre - here) / mass
        else:
            costs[move] = knows.distance[goal + shift]
    return _nearest(knows, mind, goal) if policy == P_OVER_D else _cheapest(costs)
