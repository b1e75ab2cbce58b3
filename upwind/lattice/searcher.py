"""A searcher that the caller steps, with hits from anywhere."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upwind.controller.errors import InputError
from upwind.controller.kernels import compile_kernels
from upwind.controller.lattice import policies
from upwind.lattice.policy import policy_named
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.world import world_of

CUT = 1e-10  # OTTO leaves chances below this out of an entropy, and takes scores this near as tied


class _Walker:
    """What does not depend on the precision."""

    def __init__(self, case: Case, first_hit: int) -> None:
        self._world = world_of(case)
        self._grid, self._site = self._world.grid, self._world.start_of(case)
        self._first_hit = self._checked(first_hit) if case.first_hit else -1
        self.moves = self._grid.directions
        self.sites = self._grid.points

    @property
    def position(self) -> NDArray[np.float64]:
        return self._grid.positions(self._site)

    def _checked(self, hits: int) -> int:
        if not (hits >= 0 and float(hits).is_integer()):
            raise InputError(f"hits should be a count, not {hits}")
        return min(int(hits), self._world.classes - 1)

    def _leads_to(self, move: int) -> int | None:
        there = int(self._site + self._grid.moves[move])
        index = min(int(self._grid.sites.searchsorted(there)), len(self.sites) - 1)
        return there if self._grid.sites[index] == there else None

    def _walk(self, move: int) -> None:
        there = self._leads_to(move) if isinstance(move, Integral) and 0 <= move < len(self.moves) else None
        if there is None:
            raise InputError(f"move {move} leads to no open site from {self.position.tolist()}")
        self._site = there


class Searcher(_Walker):
    """Any policy, on the kernels that `evaluate` uses, in single precision."""

    def __init__(self, case: Case, policy: str = "infotaxis", first_hit: int = 1, seed: int = 0) -> None:
        from upwind.controller.lattice import stepping  # here, so that only its users compile it

        super().__init__(case, first_hit)
        self._knows, self._mind = policy_named(policy, case).equip(self._world)
        self._kernels, self._rng = stepping, np.random.default_rng(seed)
        compile_kernels()
        stepping.begin(self._knows, self._mind, self._site, self._first_hit)

    @property
    def belief(self) -> NDArray[np.float64]:
        """The chance that the source is at each of `sites`."""
        return np.asarray(self._mind.beliefs[0, self._grid.sites] / self._mind.nodes[0]["mass"])

    @property
    def entropy(self) -> float:
        """In bits."""
        return self._kernels.entropy(self._mind) / math.log(2)

    def choose(self) -> int:
        """The policy's move, as an index into `moves`."""
        return self._kernels.choose(self._knows, self._mind, self._rng.random())

    def scores(self) -> NDArray[np.float64]:
        """What the policy minimises, for each move. It is infinite where there is no site."""
        self._kernels.choose(self._knows, self._mind, 0.0)
        costs: NDArray[np.float64] = self._mind.costs[0].copy()
        return self.entropy + costs / math.log(2) if self._knows.policy == policies.INFOTAXIS else costs

    def step(self, move: int, hits: int) -> None:
        """Make a move that did not reach the source, and count the hits there."""
        hit = self._checked(hits)
        self._walk(move)
        self._kernels.advance(self._knows, self._mind, move, hit)


class ReferenceSearcher(_Walker):
    """`infotaxis` and `space-aware` straight from OTTO's definitions, in double precision, and slowly."""

    def __init__(self, case: Case, policy: str = "infotaxis", first_hit: int = 1) -> None:
        if policy not in ("infotaxis", "space-aware"):
            raise InputError(f"'{policy}' has no reference; choose from infotaxis, space-aware")
        super().__init__(case, first_hit)
        self._distances = self._grid.distances() if policy == "space-aware" else None
        self.belief = (self._grid.sites != self._site) / (len(self.sites) - 1)
        if self._first_hit >= 0:
            self._observe(self._first_hit)

    @property
    def entropy(self) -> float:
        return float(_bits(self.belief))

    def choose(self) -> int:
        scores = self.scores()
        return int(np.argmax(scores < scores.min() + CUT))

    def scores(self) -> NDArray[np.float64]:
        reached = map(self._leads_to, range(len(self.moves)))
        return np.array([math.inf if there is None else self._score(there) for there in reached])

    def step(self, move: int, hits: int) -> None:
        hit = self._checked(hits)
        self._walk(move)
        self._observe(hit)

    def _observe(self, hit: int) -> None:
        self.belief = self.belief * self._grid.seen_from(self._site, self._world.likelihoods[hit])
        self.belief /= self.belief.sum()

    def _score(self, there: int) -> float:
        if self.belief[self._grid.sites.searchsorted(there)] > 1 - CUT:
            return -CUT
        joint = self.belief * self._grid.seen_from(there, self._world.likelihoods)
        chances = joint.sum(axis=1)
        posteriors = joint / np.maximum(chances, CUT**20)[:, None]
        values = _bits(posteriors)
        if self._distances is not None:
            distances = posteriors @ self._grid.seen_from(there, self._distances)
            values = np.log2(np.maximum(distances + 2 ** (values - 1) - 0.5, 1))
        return float(chances @ values)


def _bits(chances: Any) -> Any:
    return -(chances * np.log2(np.where(chances > CUT, chances, 1))).sum(axis=-1)
