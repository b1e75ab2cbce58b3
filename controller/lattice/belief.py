"""Passes over the belief: Bayes' rule, and the sums that policies need. `mind.py` explains the layout."""

import math
from typing import Any

import numpy as np

from upwind.controller.kernels import Indices, Vector32, inlined
from upwind.controller.lattice.lanes import WIDTH, any_above, load, log, splat, store, total, where_above
from upwind.controller.lattice.mind import Knowledge, Mind

# No chance falls below this, so that nothing is denormal and a wrong model never rules out the source.
LEAST = 1e-30
MAGNIFIED = 2.0**90  # so that the product of two such chances is not denormal either, which is slow
# Blocks that go through all the tables together, so that a large belief is read from memory once.
RUN = 128


@inlined
def dot(belief: Vector32, blocks: Indices, table: Vector32, shift: int) -> Any:
    summed = splat(0.0)
    for block in blocks:
        summed += load(belief, block) * load(table, block + shift)
    return total(summed)


@inlined
def four_dots(belief: Vector32, blocks: Indices, table: Vector32, shifts: Any) -> Any:
    first = second = third = fourth = splat(0.0)
    for block in blocks:
        mass = load(belief, block)
        first += mass * load(table, block + shifts[0])
        second += mass * load(table, block + shifts[1])
        third += mass * load(table, block + shifts[2])
        fourth += mass * load(table, block + shifts[3])
    return total(first), total(second), total(third), total(fourth)


@inlined
def heavier_than(belief: Vector32, blocks: Indices, light: float, chosen: Indices) -> int:
    """Begin `chosen` with the blocks that have a site above `light`, and count them."""
    count = 0
    for block in blocks:
        chosen[count] = block
        count += any_above(load(belief, block), splat(light))
    return count


@inlined
def take_logs(belief: Vector32, blocks: Indices, logs: Vector32) -> Any:
    """Fill `logs` with each block's p, magnified, and then its ln p. Returns the sum of p ln p."""
    summed = splat(0.0)
    for index in range(len(blocks)):
        mass = load(belief, blocks[index])
        logarithm = log(mass)
        store(logs, 2 * index * WIDTH, mass * splat(MAGNIFIED))
        store(logs, (2 * index + 1) * WIDTH, logarithm)
        summed += mass * logarithm
    return total(summed)


@inlined
def _with_block(sums: Any, mass: Any, logarithm: Any, tables: Any, at: int) -> Any:
    likelihood, log_likelihood, distance = tables
    joint = mass * load(likelihood, at)
    order = joint * (logarithm + load(log_likelihood, at))
    return sums[0] + joint, sums[1] + order, sums[2] + joint * load(distance, at)


@inlined
def _totals(sums: Any) -> Any:
    return total(sums[0]) / MAGNIFIED, total(sums[1]) / MAGNIFIED, total(sums[2]) / MAGNIFIED


@inlined
def four_moments(logs: Vector32, blocks: Indices, tables: Any, shifts: Any) -> Any:
    """For each shift, with q the belief times a likelihood: the sums of q, q ln q and q times distance."""
    first = second = third = fourth = (splat(0.0), splat(0.0), splat(0.0))
    for index, block in enumerate(blocks):
        mass, logarithm = load(logs, 2 * index * WIDTH), load(logs, (2 * index + 1) * WIDTH)
        first = _with_block(first, mass, logarithm, tables, block + shifts[0])
        second = _with_block(second, mass, logarithm, tables, block + shifts[1])
        third = _with_block(third, mass, logarithm, tables, block + shifts[2])
        fourth = _with_block(fourth, mass, logarithm, tables, block + shifts[3])
    return _totals(first), _totals(second), _totals(third), _totals(fourth)


@inlined
def _multiply(before: Vector32, after: Vector32, blocks: Indices, factor: Any, negligible: float) -> Any:
    table, shift, scale = factor
    summed, zero, least, kept = splat(0.0), splat(0.0), splat(LEAST), 0
    for block in blocks:
        prior = load(before, block)
        mass = prior * (load(table, block + shift) * splat(scale))
        mass = where_above(prior, zero, where_above(mass, least, mass, least), zero)
        if any_above(mass, splat(negligible)):
            store(after, block, mass)
            summed += mass
            blocks[kept] = block
            kept += 1
        else:
            store(after, block, zero)
    return total(summed), kept


@inlined
def condition(
    knows: Knowledge, mind: Mind, levels: Any, site: int, hit: int, chance: float, negligible: float
) -> None:
    """Bayes' rule from one level to another, for a hit at a site that proved not to be the source.

    `chance` is that of the hit, roughly, or else zero. Blocks with no site above `negligible` are dropped.
    """
    before, after = levels
    blocks, table, shift = mind.live[: mind.memory[0].live], knows.likelihoods[hit], knows.centre - site
    expected = chance * mind.nodes[before].mass
    if chance < 1e-4:
        expected = max(dot(mind.beliefs[before], blocks, table, shift), LEAST)
    factor = table, shift, 1 / expected
    mass, kept = _multiply(mind.beliefs[before], mind.beliefs[after], blocks, factor, negligible)
    mind.beliefs[after, site] = 0
    mind.memory[0].live = kept
    mind.nodes[after].site, mind.nodes[after].mass = site, max(mass, LEAST)


@inlined
def forget(knows: Knowledge, mind: Mind, site: int) -> None:
    """Begin at a site, with every other one equally likely."""
    for index, block in enumerate(knows.blocks):
        mind.live[index] = block
        store(mind.beliefs, block, load(knows.uniform, block))
    mind.beliefs[0, site] = 0
    mind.nodes[0].site, mind.nodes[0].mass = site, 1.0 - knows.uniform[site]
    memory = mind.memory[0]
    memory.live, memory.steps, memory.steps_to_goal = len(knows.blocks), 0, 0
    for index in range(len(memory.trail)):
        memory.trail[index] = site


@inlined
def is_open(knows: Knowledge, site: int) -> Any:
    return 0 <= site < len(knows.uniform) and knows.uniform[site] > 0


@inlined
def entropy(mind: Mind, level: int) -> Any:
    """In nats."""
    order, live, mass = 0.0, mind.live[: mind.memory[0].live], mind.nodes[level].mass
    for first in range(0, len(live), RUN):
        order += take_logs(mind.beliefs[level], live[first : first + RUN], mind.logs)
    return max(math.log(mass) - order / mass, 0.0)


@inlined
def likeliest(knows: Knowledge, mind: Mind, by_distance: bool) -> int:
    """The first site with the greatest chance, or the greatest chance over distance."""
    best, most, shift = 0, np.float32(-1), knows.centre - mind.nodes[0].site
    for block in mind.live[: mind.memory[0].live]:
        if any_above(load(mind.beliefs, block), splat(most)):
            for site in range(block, block + WIDTH):
                merit = mind.beliefs[0, site]
                if by_distance:
                    merit /= max(knows.distance[site + shift], np.float32(1))
                if merit > most:
                    best, most = site, merit
    return best
