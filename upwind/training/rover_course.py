"""Training and judging a rover."""

import math
from collections.abc import Sequence

import numpy as np

from upwind.config import load_config
from upwind.controller.neural import senses
from upwind.controller.neural.weights import Limits, Weights
from upwind.controller.searching.search import default_precision
from upwind.controller.settings import ControllerSettings
from upwind.missions.simulation import site_for_seed
from upwind.sim.settings import WorldSettings
from upwind.sim.tasks.base import ARRIVED, Task
from upwind.sim.tasks.rover import RoverTask
from upwind.sim.tasks.rover_steps import HINTS
from upwind.training.course import Course, play_out
from upwind.training.recipe import Recipe


class RoverCourse(Course):
    inputs, hints, guessed, rate_hz = senses.INPUTS, HINTS, HINTS, 0.5 / default_precision(20.0)

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self._configs = [load_config(name) for name in recipe.rover.sites]
        self._shares = np.array([*recipe.rover.sites.values()]) / sum(recipe.rover.sites.values())
        self.identity += "".join(config.model_dump_json() for config in self._configs)
        robots = [config.robot for config in self._configs]
        self.limits = Limits(
            max_speed=max(recipe.rover.speeds or [robot.max_speed for robot in robots]),
            max_turn_rate=min(robot.max_turn_rate for robot in robots),
        )

    def task(self, agents: int, seed: Sequence[int], renewing: bool = True) -> Task:
        return RoverTask(agents, seed, self._draw, renewing)

    def _draw(self, rng: np.random.Generator) -> tuple[ControllerSettings, WorldSettings]:
        config = self._configs[rng.choice(len(self._configs), p=self._shares)]
        if speeds := self.recipe.rover.speeds:
            speed = math.exp(rng.uniform(*np.log(speeds)))
            config = config.model_copy(update={"robot": config.robot.model_copy(update={"max_speed": speed})})
        # Far above the seeds that people give to `sim` and `compare`.
        site = site_for_seed(config, int(rng.integers(2**52, 2**53)))
        return site, site.world

    def judge(self, weights: Weights, purpose: int) -> tuple[float, dict[str, float]]:
        task = self.task(self.recipe.validation_episodes, (purpose, 0), renewing=False)
        task.restart(np.arange(len(task.outcomes)))
        strides = float(play_out(task, weights).mean())
        return -strides, {"located %": 100 * float(np.mean(task.outcomes == ARRIVED)), "strides": strides}
