"""Fitting `lookahead`'s network to a case, by proximal policy optimisation (Schulman et al. 2017).

A second network, the critic, estimates the steps that remain. Its errors are averaged over the classes of
hit, whose chances are known. That takes the luck of the hits out of each move's advantage, which is why
minutes suffice.
"""

from typing import Any, NamedTuple

import numpy as np

from upwind.controller.errors import InputError
from upwind.controller.kernels import compile_kernels
from upwind.controller.lattice import policies
from upwind.controller.lattice.lookahead import HIDDEN, INPUTS, NETWORK_ROWS, TERMS, UNLEARNED
from upwind.lattice.policy import Policy
from upwind.lattice.running import Progress
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.practice import STEP, practise
from upwind.sim.lattice.world import world_of

STEPS_A_ROUND = 16_384
MINIBATCH = 1024
EPOCHS = 2
CRITIC_FIRST = 15  # rounds before the policy starts to change
ACTOR_RATE, CRITIC_RATE = 1e-3, 1e-3
CLIP = 0.2
HORIZON = 0.25  # of the mean search: how far on a move's consequences are followed
EXPLORATION = 0.003  # the weight of the policy's entropy at first
LONGEST = 15  # mean searches, after which practice starts afresh


class _Network:
    """The layers of `lookahead.py`, with their gradient and Adam."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.weights, self._gradient, self._mean, self._square = np.zeros(
            (4, NETWORK_ROWS, HIDDEN), np.float32
        )
        self._layers = np.split(self.weights, [INPUTS, INPUTS + HIDDEN])
        for layer in self._layers[:2]:
            layer[:] = rng.normal(0, len(layer) ** -0.5, layer.shape)
        self._updates = 0

    def __call__(self, inputs: Any, outputs: int) -> Any:
        self._units = [inputs]
        for layer in self._layers[:2]:
            hidden = self._units[-1] @ layer
            np.maximum(hidden, 0, out=hidden)
            hidden[:, -1] = 1
            self._units.append(hidden)
        return hidden @ self._layers[2][:, :outputs]

    def descend(self, slope: Any, rate: float) -> None:
        """`slope` is that of the loss, by the last call's outputs."""
        gradients = np.split(self._gradient, [INPUTS, INPUTS + HIDDEN])
        slope = slope.astype(np.float32)
        for index in (2, 1, 0):
            units, width = self._units[index], slope.shape[1]
            gradients[index][:, :width] = units.T @ slope
            if index:
                slope = np.dot(slope, self._layers[index][:, :width].T) * (units > 0)
                slope[:, -1] = 0
        self._updates += 1
        self._mean += 0.1 * (self._gradient - self._mean)
        self._square += 0.001 * (self._gradient**2 - self._square)
        rate *= (1 - 0.999**self._updates) ** 0.5 / (1 - 0.9**self._updates)
        self.weights -= rate * self._mean / (np.sqrt(self._square) + 1e-6)


class _Practice(NamedTuple):
    """The arrays that `practise` fills."""

    steps: Any
    seen: Any
    terms: Any
    worths: Any
    chances: Any
    foreseen: Any


def _softmax(worths: Any) -> Any:
    odds = np.exp(worths - worths.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _advantages(practice: _Practice, now: Any, after: Any, horizon: float) -> Any:
    """How many steps longer each move made the search than the critic expected."""
    surprises = (1 + (practice.chances * after).sum(axis=1) - now).tolist()
    firsts, kept = practice.steps["first"].tolist(), horizon / (1 + horizon)
    for row in range(len(surprises) - 1, 0, -1):
        if not firsts[row]:
            surprises[row - 1] += kept * surprises[row]
    return np.array(surprises, np.float32)


def _actor_slope(outputs: Any, practice: _Practice, rows: Any, delays: Any, exploration: float) -> Any:
    terms, old = practice.terms[rows], practice.worths[rows]
    worths = (
        np.einsum("nmt,nt->nm", terms, outputs[:, :TERMS] + np.array(UNLEARNED, np.float32))
        + outputs[:, TERMS:]
    )
    shares = _softmax(np.where(np.isfinite(old), worths, -np.inf))
    taken = np.arange(len(rows)), practice.steps["move"][rows]
    ratio = shares[taken] / np.maximum(_softmax(old)[taken], 1e-12)
    pull = ratio * delays * np.where(delays < 0, ratio < 1 + CLIP, (ratio > 1 - CLIP) & (ratio < 3))
    logs = np.log(shares + 1e-12)
    slope = shares * (exploration * (logs - (shares * logs).sum(axis=1, keepdims=True)) - pull[:, None])
    slope[taken] += pull
    return np.hstack([np.einsum("nm,nmt->nt", slope, terms), slope])


def fit(case: Case, rounds: int, seed: int, progress: Progress) -> Any:
    """The network's weights, learned on the searcher's own model with the source unknown."""
    if len(case.extent) != 2:
        raise InputError("learning needs a lattice in two dimensions")
    if rounds < 1:
        raise InputError(f"rounds should be at least 1, not {rounds}")
    compile_kernels()
    world, rng = world_of(case), np.random.default_rng(seed)
    actor, critic = _Network(rng), _Network(rng)
    knows, mind = Policy(policies.LOOKAHEAD, 2, actor.weights).equip(world)
    size, moves, classes = STEPS_A_ROUND, len(knows.moves), world.classes
    shapes = (INPUTS,), (moves, TERMS), (moves,), (classes,), (classes, INPUTS)
    practice = _Practice(np.zeros(size, STEP), *(np.zeros((size, *shape), np.float32) for shape in shapes))
    episodes = world.plan(case, seed, range(size))
    counter = episodes["seed"][:1].copy()

    practise(knows, mind, episodes, counter, min(case.max_steps, size // 8), *practice)
    usual = size / float(practice.steps["first"].sum())
    middle, spread = practice.seen.mean(axis=0), practice.seen.std(axis=0) + np.float32(0.03)
    middle[-1], spread[-1] = 0, 1

    def remaining(inputs: Any) -> Any:
        return usual * np.exp(critic(inputs, 1)[:, 0].clip(-10, 5))

    for number in progress(range(rounds), rounds):
        practise(knows, mind, rng.permutation(episodes), counter, int(LONGEST * usual), *practice)
        for inputs in (practice.seen, practice.foreseen):
            inputs -= middle
            inputs /= spread
        now, after = remaining(practice.seen), remaining(practice.foreseen.reshape(-1, INPUTS))
        delays = _advantages(practice, now, after.reshape(size, classes), HORIZON * usual)
        targets, delays = now + delays, (delays - delays.mean()) / (delays.std() + 1e-6)
        left = 1 - number / rounds
        for _ in range(EPOCHS):
            for rows in rng.permutation(size).reshape(-1, MINIBATCH):
                inputs = practice.seen[rows]
                critic.descend((remaining(inputs) - targets[rows])[:, None] / usual, CRITIC_RATE * left)
                if number >= min(CRITIC_FIRST, rounds // 2):
                    outputs = actor(inputs, TERMS + moves)
                    slope = _actor_slope(outputs, practice, rows, delays[rows], EXPLORATION * left)
                    actor.descend(slope, ACTOR_RATE * left)
        # The kernel takes the inputs as they come, so their scaling moves into the first layer.
        knows.network[:] = actor.weights
        knows.network[:INPUTS] /= spread[:, None]
        knows.network[INPUTS - 1] -= middle @ knows.network[:INPUTS]
    return knows.network.copy()
