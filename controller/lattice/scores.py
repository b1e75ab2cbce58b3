"""What each move is expected to bring. These fill the mind's `costs` and `chances`."""

import math
from typing import Any

from upwind.controller.kernels import inlined
from upwind.controller.lattice.belief import (
    LEAST,
    RUN,
    condition,
    dot,
    four_dots,
    four_moments,
    heavier_than,
    is_open,
    take_logs,
)
from upwind.controller.lattice.mind import Knowledge, Mind
from upwind.controller.vergassola import information_gain

DISCOUNT = 0.999  # OTTO's, in n-step infotaxis
UNLIKELY = 1e-10  # a branch of the tree that is not followed
UNFELT = 1e-8  # of the belief: too little to change a score in single precision


@inlined
def _four_shifts(knows: Knowledge, here: int, first: int) -> Any:
    """Of the tables, after each of four moves. One that cannot be made gets a shift that is safe to read."""

    def shift(move: int) -> Any:
        there = here + knows.moves[min(move, len(knows.moves) - 1)]
        return knows.centre - (there if is_open(knows, there) else here)

    return shift(first), shift(first + 1), shift(first + 2), shift(first + 3)


@inlined
def weigh_information(knows: Knowledge, mind: Mind, level: int) -> None:
    """Each move's cost is minus its information gain, in nats."""
    belief, chances, costs = mind.beliefs[level], mind.chances[level], mind.costs[level]
    here, live, moves = mind.nodes[level].site, mind.live[: mind.memory[0].live], len(knows.moves)
    classes = len(knows.likelihoods)
    for move in range(moves):
        for hit in range(classes):
            chances[move, hit] = 0
    # The chance of no hit is what the others leave, so its place gathers the doubt meanwhile.
    for first in range(0, len(live), RUN):
        blocks = live[first : first + RUN]
        for move in range(0, moves, 4):
            shifts = _four_shifts(knows, here, move)
            for hit in range(classes):
                table = knows.likelihoods[hit] if hit else knows.doubt
                if move + 1 == moves:
                    chances[move, hit] += dot(belief, blocks, table, shifts[0])
                else:
                    sums = four_dots(belief, blocks, table, shifts)
                    for index in range(min(4, moves - move)):
                        chances[move + index, hit] += sums[index]
    for move in range(moves):
        there = here + knows.moves[move]
        costs[move] = math.inf
        if is_open(knows, there):
            # Deeper levels keep stale numbers in blocks that have been dropped.
            chances[move, classes] = belief[there] if mind.beliefs[0, there] > 0 else 0.0
            doubt, left = chances[move, 0] / mind.nodes[level].mass, 1.0
            for outcome in range(1, classes + 1):
                chances[move, outcome] /= mind.nodes[level].mass
                left -= chances[move, outcome]
            chances[move, 0] = max(left, 0.0)
            costs[move] = -information_gain(chances[move], doubt)


@inlined
def search_tree(knows: Knowledge, mind: Mind, depth: int) -> None:
    """Infotaxis over every sequence of `depth` moves and hits, depth first."""
    classes, level = len(knows.likelihoods), 0
    mind.nodes[0].branch = 0
    while True:
        node = mind.nodes[level]
        if node.branch == 0:
            weigh_information(knows, mind, level)
        if level + 1 < depth and node.branch < len(knows.moves) * classes:
            move, hit = node.branch // classes, node.branch % classes
            node.branch += 1
            chance = mind.chances[level, move, hit]
            if mind.costs[level, move] < math.inf and chance > UNLIKELY:
                condition(knows, mind, (level, level + 1), node.site + knows.moves[move], hit, chance, -1.0)
                level += 1
                mind.nodes[level].branch = 0
        elif level == 0:
            return
        else:
            best, discount = math.inf, 1.0
            for cost in mind.costs[level]:
                best = min(best, cost)
            for _ in range(level):
                discount *= DISCOUNT
            level -= 1
            taken = mind.nodes[level].branch - 1
            move, hit = taken // classes, taken % classes
            mind.costs[level, move] += discount * mind.chances[level, move, hit] * best


@inlined
def weigh_space(knows: Knowledge, mind: Mind) -> None:
    """Space-aware infotaxis (Loisy and Eloy 2022): the expected log2 of distance + e^entropy / 2 - 1 / 2."""
    belief, sums, here, mass = mind.beliefs[0], mind.sums, mind.nodes[0].site, mind.nodes[0].mass
    live, classes = mind.live[: mind.memory[0].live], len(knows.likelihoods)
    for move in range(len(knows.moves)):
        for hit in range(classes):
            sums[move, hit, 0] = sums[move, hit, 1] = sums[move, hit, 2] = 0
    for first in range(0, len(live), RUN):
        # A wrong model keeps every block, and reading all the tables for each would cost most of a step.
        count = heavier_than(belief, live[first : first + RUN], UNFELT * knows.uniform[here], mind.heavy)
        blocks = mind.heavy[:count]
        take_logs(belief, blocks, mind.logs)
        for move in range(0, len(knows.moves), 4):
            shifts = _four_shifts(knows, here, move)
            for hit in range(classes):
                tables = knows.likelihoods[hit], knows.log_likelihoods[hit], knows.distance
                moments = four_moments(mind.logs, blocks, tables, shifts)
                for index in range(min(4, len(knows.moves) - move)):
                    for moment in range(3):
                        sums[move + index, hit, moment] += moments[index][moment]
    for move in range(len(knows.moves)):
        there, cost = here + knows.moves[move], math.inf
        if is_open(knows, there):
            found, cost, whole = belief[there] / mass, 0.0, float(belief[there])
            for hit in range(classes):
                chance, order, reach = sums[move, hit, 0], sums[move, hit, 1], sums[move, hit, 2]
                mind.chances[0, move, hit] = chance / mass
                whole += chance
                if chance > LEAST:
                    cost += chance * math.log2(reach / chance + (chance * math.exp(-order / chance) - 1) / 2)
            mind.chances[0, move, classes] = found
            cost /= whole  # rather than by the mass, so that the sums' rounding cancels
        mind.costs[0, move] = cost
