"""A case made ready to run: its tables, and the episodes that a seed stands for."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from upwind.controller.errors import InputError
from upwind.controller.lattice import lookahead, policies
from upwind.controller.lattice.belief import LEAST
from upwind.controller.lattice.lanes import WIDTH
from upwind.controller.lattice.mind import Knowledge
from upwind.sim.lattice import rates
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.episodes import EPISODE, Rules
from upwind.sim.lattice.grid import Grid

MAX_ENTRIES = 120_000_000  # offsets times classes of hit
# What differs between cases that have the same tables.
_PLACES = {"start": None, "random_start": False}


def world_of(case: Case) -> "World":
    return _world(case.model_copy(update=_PLACES if case.movie else _PLACES | {"source": None}))


@lru_cache(2)
def _world(case: Case) -> "World":
    return World(case)


class World:
    def __init__(self, case: Case) -> None:
        self._case, self.grid = case, Grid(case)
        self.frames = case.movie.frames.unpacked() if case.movie else np.zeros((0, 0, 0), bool)
        if case.model:
            self.rates = rates.model_rates(case.model, self.grid)
        else:
            self.grid.site_near(case.source, "source")
            self.rates = rates.measured_rates(
                self.frames, np.clip(case.source or (), 0, np.subtract(case.extent, 1))
            )
        self.classes = 2 if case.movie else case.hit_classes or rates.usual_classes(self.rates)
        if self.classes * self.rates.size > MAX_ENTRIES:
            raise InputError(f"hit_classes: the limit at this size is {MAX_ENTRIES // self.rates.size}")
        self.likelihoods = truth = self._likelihoods(self.rates)
        self._tables = self._true_tables = self.grid.laid_out(self.likelihoods)
        if case.truth:
            truth = self._likelihoods(rates.model_rates(case.truth, self.grid))
            self._true_tables = self.grid.laid_out(truth)
        self.first_hit_chances = rates.first_hit_chances(case.truth or case.model, truth)
        self._knowledge: dict[int, Knowledge] = {}

    def _likelihoods(self, mean_hits: Any) -> Any:
        chances = np.maximum(rates.class_chances(mean_hits, self.classes), LEAST)
        chances[(slice(None), *np.subtract(self.grid.shape, 1))] = 0
        return chances

    @cached_property
    def _logs(self) -> Any:
        return np.log(np.maximum(self.likelihoods, LEAST))

    @cached_property
    def doubt(self) -> Any:
        """A table of the entropy of the class of hit, in nats."""
        return -np.einsum("h...,h...->...", self.likelihoods, self._logs)

    def knowledge(self, policy: int) -> Knowledge:
        if policy not in self._knowledge:
            self._knowledge[policy] = self._gather(policy)
        return self._knowledge[policy]

    def _gather(self, policy: int) -> Knowledge:
        grid = self.grid
        uniform, doubt, distance = grid.laid_out([grid.open / len(grid.sites), self.doubt, grid.distances()])
        uniform = uniform[: grid.centre // WIDTH * WIDTH + WIDTH]
        blocks = np.flatnonzero(uniform.reshape(-1, WIDTH).any(axis=1)) * WIDTH
        knows = Knowledge(policy, grid.centre, grid.stride, grid.moves, uniform, blocks, self._tables)
        knows = knows._replace(doubt=doubt, distance=distance)
        if policy in (policies.SPACE_AWARE, policies.LOOKAHEAD):
            knows = knows._replace(log_likelihoods=grid.laid_out(self._logs))
        if policy == policies.LOOKAHEAD and len(grid.shape) == 2:
            knows = knows._replace(hats=lookahead.hats(grid.shape))
        if policy == policies.VOTING:
            edge = grid.ranges() * math.sqrt(0.5) - 1e-9
            knows = knows._replace(cones=grid.laid_out([grid.along(way) >= edge for way in grid.directions]))
        return knows

    @cached_property
    def rules(self) -> Rules:
        case = self._case
        nats = (case.stop_entropy or 0.0) * math.log(2)
        rules = Rules(self._true_tables, stop_entropy=nats, stop_when_stuck=case.stop_when_stuck)
        if not case.movie:
            return rules
        pixels = np.zeros(self.grid.centre + 1, np.int64)
        pixels[self.grid.sites] = np.flatnonzero(self.grid.open)
        return rules._replace(
            frames=self.frames.reshape(len(self.frames), -1),
            pixels=pixels,
            frames_per_step=0 if case.movie.shuffled else case.movie.frames_per_step,
        )

    def start_of(self, case: Case) -> int:
        if case.start:
            return self.grid.site_near(case.start, "start")
        return self.grid.site_near(np.array(case.extent) // 2, "start", math.inf)

    def plan(self, case: Case, seed: int, numbers: range, draw_sources: bool = False) -> Any:
        """Episodes by their numbers. Each depends on the seed and its own number alone."""
        if not 0 <= seed < 2**64:
            raise InputError(f"seed should be from 0 to 2**64 - 1, not {seed}")
        bits = np.random.Philox(key=seed, counter=numbers.start).random_raw((len(numbers), 4))
        lucks = (bits[:, 1:].T >> 11) / 2**53
        episodes = np.zeros(len(numbers), EPISODE)
        episodes["seed"], episodes["source"], episodes["first_hit"] = bits[:, 0], -1, -1
        if case.source:
            self._place_round_source(case, episodes, lucks)
        else:
            self._place_by_belief(case, episodes, lucks, draw_sources or case.truth is not None)
        if case.truth or case.movie:
            episodes["least_prior"] = 0  # a wrong model may all but rule out the source, and then recover
        return episodes

    def _place_by_belief(self, case: Case, episodes: Any, lucks: Any, draw_sources: bool) -> None:
        sites = self.grid.sites
        episodes["least_prior"] = 1 / len(sites)
        episodes["start"] = (
            sites[(lucks[0] * len(sites)).astype(int)] if case.random_start else self.start_of(case)
        )
        if case.first_hit:
            episodes["first_hit"] = _draw(self.first_hit_chances, lucks[1])
        for start, hit in set(episodes[["start", "first_hit"]].tolist()) if draw_sources else ():
            alike = (episodes["start"] == start) & (episodes["first_hit"] == hit)
            prior = self._true_tables[hit, sites + self.grid.centre - start] if hit >= 0 else sites != start
            episodes["source"][alike] = sites[_draw(prior, lucks[2, alike])]

    def _place_round_source(self, case: Case, episodes: Any, lucks: Any) -> None:
        grid, frames, pixels = self.grid, self.rules.frames, self.rules.pixels
        episodes["source"] = source = grid.site_near(case.source, "source")
        starts = grid.sites[grid.sites != source] if case.random_start else np.array([self.start_of(case)])
        if starts[0] == source:
            raise InputError("start: it should not be on the source")
        if case.movie:
            allowed = frames[:, pixels[starts]] | (not case.first_hit)
            if not allowed.any():
                raise InputError("start: smoke never comes there; move it, or set first_hit to false")
            episodes["frame"], chosen = np.divmod(_draw(allowed.ravel(), lucks[0]), len(starts))
            episodes["start"], episodes["first_hit"] = starts[chosen], 1 if case.first_hit else -1
            return
        episodes["least_prior"] = 1 / len(grid.sites)
        if not case.first_hit:
            episodes["start"] = starts[(lucks[0] * len(starts)).astype(int)]
            return
        joint = self._true_tables[1:, source + grid.centre - starts]
        joint[1:] *= joint[1:] > 2 * LEAST  # where no hit is possible, the floor would make all classes alike
        above_one, chosen = np.divmod(_draw(joint.ravel(), lucks[0]), len(starts))
        episodes["start"], episodes["first_hit"] = starts[chosen], above_one + 1
        # No table is above one, so this is at most the source's prior.
        episodes["least_prior"] *= joint[above_one, chosen]


def _draw(weights: Any, lucks: Any) -> Any:
    steps = np.cumsum(weights, dtype=float)
    return np.searchsorted(steps, lucks * steps[-1], side="right")
