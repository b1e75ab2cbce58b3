"""Training and judging a fly."""

import math
from collections.abc import Sequence

import numpy as np

from upwind.controller.neural.weights import Limits, Weights
from upwind.sim.tasks import fly
from upwind.sim.tasks.base import ARRIVED, Task
from upwind.sim.tasks.weather import Condition
from upwind.training.course import TESTING, Course, play_out

TEST_PLUMES = 30
SHARING = 8  # agents on a plume. The few hard plumes teach most, so a batch should hold many
JUDGED: tuple[Condition, ...] = ("constant", "sparse", "switch-once", "switch-many")


def fly_success(weights: Weights, condition: Condition, seeds: Sequence[Sequence[int]]) -> float:
    """Per cent of the paper's 240 episodes, over one plume for each seed."""
    shares = []
    for seed in seeds:
        play_out(trials := fly.FlyTrials(condition, seed), weights)
        shares.append(np.mean(trials.outcomes == ARRIVED))
    return 100 * float(np.mean(shares))


class FlyCourse(Course):
    inputs, hints, guessed, rate_hz = fly.INPUTS, fly.HINTS, 4, 1 / fly.STEP_S
    limits = Limits(max_speed=fly.MAX_SPEED, max_turn_rate=fly.MAX_TURN_RATE)

    def task(self, agents: int, seed: Sequence[int]) -> Task:
        settings = self.recipe.fly
        return fly.FlyTask(
            agents,
            seed,
            settings.conditions,
            off_odour_penalty=settings.off_odour_penalty,
            sharing=SHARING,
            hinted=True,
        )

    def advance(self, task: Task, progress: float) -> None:
        assert isinstance(task, fly.FlyTask)
        shares, *starts = zip(*sorted(self.recipe.fly.curriculum), strict=True)
        task.rules["nearest"], task.rules["farthest"] = (np.interp(progress, shares, each) for each in starts)

    def judge(self, weights: Weights, purpose: int) -> tuple[float, dict[str, float]]:
        plumes = TEST_PLUMES if purpose == TESTING else math.ceil(self.recipe.validation_episodes / 960)
        seeds = [(purpose, plume) for plume in range(plumes)]
        figures: dict[str, float] = {f"{name} %": fly_success(weights, name, seeds) for name in JUDGED}
        return sum(figures.values()), figures
