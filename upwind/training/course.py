"""What differs between training a fly and a rover: the task, its curriculum, and how a network is judged."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pkgutil import resolve_name

import numpy as np

from upwind.controller.neural.inference import Network
from upwind.controller.neural.weights import VERSION, About, Limits, Tensors, Weights
from upwind.sim.tasks.base import RUNNING, Task
from upwind.training.recipe import Recipe

# The first part of a task's seed, so that these never meet the same plumes.
TRAINING, VALIDATION, TESTING = range(3)

Curve = list[dict[str, float]]  # the figures at each validation


class Course(ABC):
    inputs: Sequence[str]
    hints: int
    guessed: int  # so many of the last hints can be told from the inputs
    rate_hz: float
    limits: Limits

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.identity = recipe.model_dump_json()  # all that a checkpoint depends on

    @abstractmethod
    def task(self, agents: int, seed: Sequence[int]) -> Task: ...

    @abstractmethod
    def judge(self, weights: Weights, purpose: int) -> tuple[float, dict[str, float]]:
        """A score, by which the best checkpoint is chosen, and figures to show."""

    def advance(self, task: Task, progress: float) -> None:  # noqa: B027
        """Set the task's difficulty for this share of the training."""

    def weights(self, tensors: Tensors, seed: int, steps: int) -> Weights:
        recipe = self.recipe
        about = About(
            version=VERSION,
            task=recipe.task,
            network=recipe.network,
            inputs=list(self.inputs),
            rate_hz=self.rate_hz,
            limits=self.limits,
            seed=seed,
            steps=steps,
            recipe=recipe.written_out(),
        )
        return Weights(about, tensors)

    def untrained(self, seed: int) -> Weights:
        """As in Singh et al.: normal recurrent weights, orthogonal others. The first actions are near 0."""
        rng, tensors = np.random.default_rng(seed), {}
        for name, (rows, columns) in self.recipe.network.layers(len(self.inputs)).items():
            matrix = rng.normal(size=(rows, columns)) / math.sqrt(columns)
            if name != "recur":
                left, _, right = np.linalg.svd(matrix, full_matrices=False)
                matrix = left @ right * (0.01 if name == "actor.2" else math.sqrt(2))
            tensors[f"{name}.weight"] = matrix.astype(np.float32)
            tensors[f"{name}.bias"] = np.zeros(rows, np.float32)
        return self.weights(tensors, seed, 0)


def play_out(task: Task, weights: Weights) -> np.ndarray:
    """Run every agent to the end of its episode, without noise. Returns the steps that each took."""
    network, steps = Network(weights, len(task.outcomes)), np.zeros(len(task.outcomes))
    while (running := task.outcomes == RUNNING).any():
        task.step(network.act(task.inputs(), np.flatnonzero(running)))
        steps += running
    return steps


def course_for(recipe: Recipe) -> Course:
    """Imported on demand, so that one task does not compile the other's kernels."""
    course: Course = resolve_name(f"upwind.training.{recipe.task}_course:{recipe.task.title()}Course")(recipe)
    return course
