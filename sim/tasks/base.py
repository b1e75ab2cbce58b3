"""What every training task provides."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from upwind.controller.kernels import Matrix32

RUNNING, ARRIVED, STRAYED, CUT_SHORT = range(4)


class Task(ABC):
    """Each array has a row for each agent, and is filled in place. An agent that has ended stands still."""

    def __init__(self, agents: int, observed: int, hinted: int) -> None:
        self.observations = np.zeros((agents, observed), np.float32)
        self.hints = np.zeros((agents, hinted), np.float32)  # the truth, for a critic and never for an actor
        self.rewards = np.zeros(agents, np.float32)
        self.outcomes = np.full(agents, CUT_SHORT)

    @abstractmethod
    def restart(self, which: NDArray[np.int64]) -> None:
        """Begin new episodes for these agents."""

    @abstractmethod
    def step(self, actions: Matrix32) -> None:
        """Each agent has two actions between -1 and 1."""

    def inputs(self) -> Matrix32:
        """The observations, as our networks take them."""
        return self.observations
