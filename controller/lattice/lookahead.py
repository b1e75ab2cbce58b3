"""A learned value for each move, from looking one move ahead.

Looking ahead gives each move a few *terms*: its information gain, its space-aware score and so on. A small
network, shown a coarse picture of the belief around the searcher, says what each term and each direction
is worth just now. `upwind/lattice/learning.py` fits it.
"""

import math
from typing import Any

import numpy as np

from upwind.controller.kernels import Matrix32, Vector32, inlined
from upwind.controller.lattice.belief import entropy, is_open
from upwind.controller.lattice.lanes import WIDTH, aligned_zeros, load, splat, store, where_above
from upwind.controller.lattice.mind import TRAIL, Knowledge, Mind
from upwind.controller.lattice.scores import weigh_information, weigh_space

KNOTS = 13  # along each axis of the picture
INPUTS = KNOTS**2 + 4  # then entropy, the two coordinates, and a constant one
HIDDEN = 4 * WIDTH
# The network is its three layers' weights, one above the other. A hidden layer's last unit is a constant one.
NETWORK_ROWS = INPUTS + 2 * HIDDEN
TERMS = 7
UNLEARNED = (1.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0)  # each term's worth, to which the network's outputs add


def hats(shape: tuple[int, ...]) -> Any:
    """For each offset along x and then along y, the share that goes to each knot. Knots widen outwards."""
    rows = []
    for sites in shape:
        outward = np.geomspace(1, max(0.8 * sites, KNOTS / 2), KNOTS // 2)
        knots = np.concatenate([-outward[::-1], [0], outward])
        places = np.interp(np.arange(1 - sites, sites), knots, np.arange(KNOTS))
        rows.append(np.maximum(1 - np.abs(places[:, None] - np.arange(KNOTS)), 0))
    table = aligned_zeros(sum(map(len, rows)), WIDTH)
    table[:, :KNOTS] = np.concatenate(rows)
    return table


@inlined
def describe(knows: Knowledge, mind: Mind, level: int, inputs: Vector32) -> None:
    """Fill the network's inputs from a level's belief."""
    stride, pooled, node = knows.stride, mind.pooled, mind.nodes[level]
    rows, columns = knows.centre // stride + 1, knows.centre % stride + 1
    x, y = node.site // stride, node.site % stride
    for index in range(0, len(pooled), WIDTH):
        store(pooled, index, splat(0.0))
    row = knot = 0
    for block in mind.live[: mind.memory[0].live]:
        while block >= (row + 1) * stride:
            row += 1
        shares = knows.hats[row - x + rows - 1]
        while knot < KNOTS - 2 and shares[knot] == 0:
            knot += 1
        mass, at = load(mind.beliefs[level], block), block + (knot - row) * stride
        store(pooled, at, load(pooled, at) + mass * splat(shares[knot]))
        store(pooled, at + stride, load(pooled, at + stride) + mass * splat(shares[knot + 1]))
    picture, first_hat = KNOTS * stride, 2 * rows - 1 + columns - 1 - y
    for column in range(columns):
        across = load(knows.hats, (first_hat + column) * WIDTH)
        for knot in range(KNOTS):
            at = picture + knot * WIDTH
            store(pooled, at, load(pooled, at) + splat(pooled[knot * stride + column]) * across)
    for knot in range(KNOTS):
        store(inputs, knot * KNOTS, load(pooled, picture + knot * WIDTH) * splat(1 / node.mass))
    for index in range(KNOTS**2):
        inputs[index] = math.sqrt(inputs[index])
    inputs[INPUTS - 4], inputs[INPUTS - 3] = entropy(mind, level), x / rows
    inputs[INPUTS - 2], inputs[INPUTS - 1] = y / columns, 1.0


@inlined
def _think(network: Matrix32, layers: Matrix32) -> None:
    """From the inputs in the first row of `layers` to the outputs in the fourth."""
    at, zero = 0, splat(0.0)
    for layer in range(3):
        a = b = c = d = zero
        for unit in layers[layer, : HIDDEN if layer else INPUTS]:
            a += splat(unit) * load(network, at)
            b += splat(unit) * load(network, at + WIDTH)
            c += splat(unit) * load(network, at + 2 * WIDTH)
            d += splat(unit) * load(network, at + 3 * WIDTH)
            at += HIDDEN
        for index, sums in enumerate((a, b, c, d)):
            store(
                layers[layer + 1], index * WIDTH, where_above(sums, zero, sums, zero) if layer < 2 else sums
            )
        layers[layer + 1, HIDDEN - 1] = 1


@inlined
def _list_terms(knows: Knowledge, mind: Mind) -> None:
    """Scaled so that moves differ by about one, however scarce information is."""
    terms, costs, classes = mind.terms, mind.costs[0], len(knows.likelihoods)
    here, mass, memory = mind.nodes[0].site, mind.nodes[0].mass, mind.memory[0]
    came = here - memory.trail[(memory.steps + TRAIL - 1) % TRAIL]
    weigh_space(knows, mind)
    for move in range(len(costs)):
        terms[move, 1] = costs[move] * math.log(2)
    weigh_information(knows, mind, 0)
    gain, space, nearest, hits = 1e-9, math.inf, math.inf, 1e-12
    for move in range(len(costs)):
        if costs[move] < math.inf:
            terms[move, 2] = terms[move, 4] = 0
            for hit in range(classes):
                terms[move, 2] += mind.sums[move, hit, 2] / mass
                terms[move, 4] += mind.chances[0, move, hit] if hit else 0.0
            gain, space = max(gain, -costs[move]), min(space, terms[move, 1])
            nearest, hits = min(nearest, terms[move, 2]), max(hits, terms[move, 4])
    for move in range(len(costs)):
        if costs[move] == math.inf:
            for term in range(TERMS):
                terms[move, term] = 0
        else:
            terms[move, 0] = 10 * (max(-costs[move], 0.0) / gain - 1)
            terms[move, 1] = 10 * max((space - terms[move, 1]) / (gain + 1e-4), -1.0)
            terms[move, 2] = nearest - terms[move, 2]
            terms[move, 3] = 10 * min(mind.chances[0, move, classes] / gain, 0.5)
            terms[move, 4] = 5 * (terms[move, 4] / hits - 1)
            terms[move, 5] = knows.moves[move] == came
            terms[move, 6] = knows.moves[move] == -came


@inlined
def weigh_worth(knows: Knowledge, mind: Mind) -> None:
    """Each move's cost is minus its worth."""
    _list_terms(knows, mind)
    if len(knows.network):
        describe(knows, mind, 0, mind.layers[0])
        _think(knows.network, mind.layers)
    outputs = mind.layers[3]
    for move in range(len(knows.moves)):
        if is_open(knows, mind.nodes[0].site + knows.moves[move]):
            worth = float(outputs[TERMS + move])
            for term in range(TERMS):
                worth += (UNLEARNED[term] + outputs[term]) * mind.terms[move, term]
            mind.costs[0, move] = -worth
