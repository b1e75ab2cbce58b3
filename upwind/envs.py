"""Gymnasium environments. Importing this registers `upwind/Fly-v0` and `upwind/Rover-v0`."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from upwind.controller.errors import InputError, suggest
from upwind.controller.kernels import compile_kernels
from upwind.controller.neural.weights import ACTIONS
from upwind.sim.tasks import fly
from upwind.sim.tasks.base import ARRIVED, RUNNING, TOO_LATE, Task
from upwind.sim.tasks.weather import CONDITIONS, Condition

MAX_AGENTS = 16_384
Array = NDArray[Any]
MakeTask = Callable[[int, int], Task]  # from a number of agents and a seed


def _fly(
    condition: Condition | Sequence[Condition] = "constant", farthest_start: float = fly.FARTHEST_START
) -> tuple[MakeTask, Box]:
    conditions: list[Any] = [condition] if isinstance(condition, str) else list(condition)
    for name in conditions or [""]:
        if name not in CONDITIONS:
            raise InputError(f"unknown condition '{name}'; {suggest(name, CONDITIONS)}")
    if not fly.NEAREST_START <= farthest_start <= fly.FARTHEST_START:
        raise InputError(f"farthest_start must be between {fly.NEAREST_START} and {fly.FARTHEST_START} m")
    space = Box(np.array([-2.51, -0.51, 0], np.float32), np.array([0.51, 0.51, 1], np.float32))
    return lambda agents, seed: fly.FlyTask(agents, seed, conditions, farthest_start), space


def _rover(config: str = "field", speeds: tuple[float, float] | None = None) -> tuple[MakeTask, Box]:
    from upwind.files.yaml_file import Document
    from upwind.training.recipe import Recipe
    from upwind.training.rover_course import RoverCourse

    recipe = {"task": "rover", "steps": 1, "rover": {"sites": {str(config): 1}, "speeds": speeds}}
    course = RoverCourse(Document("upwind/Rover-v0", recipe).validate(Recipe))
    return lambda agents, seed: course.task(agents, [seed]), Box(-10, 10, (len(course.inputs),))


_TASKS: dict[str, Callable[..., tuple[MakeTask, Box]]] = {"Fly": _fly, "Rover": _rover}


def _actions(given: Array, agents: int) -> Array:
    actions = np.array(given, np.float32, order="C")
    if actions.size != agents * ACTIONS or actions.shape[-1] != ACTIONS or np.isnan(actions).any():
        raise InputError(f"each of the {agents} agents needs {ACTIONS} actions, and none may be NaN")
    return actions.reshape(agents, ACTIONS)


class SingleEnv(gymnasium.Env[Array, Array]):
    def __init__(self, task: str, render_mode: None = None, **options: Any) -> None:
        self._make, self.observation_space = _TASKS[task](**options)
        self.action_space = Box(-1, 1, (ACTIONS,))
        self._task: Task | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._task is None:
            self._task = self._make(1, int(self.np_random.integers(2**63)))
            compile_kernels()
        self._task.restart(np.arange(1))
        return self._task.observations[0].copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if (task := self._task) is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        task.step(_actions(action, 1))
        outcome = int(task.outcomes[0])
        info = {"is_success": outcome == ARRIVED} if outcome != RUNNING else {}
        return (
            task.observations[0].copy(),
            float(task.rewards[0]),
            RUNNING < outcome < TOO_LATE,
            outcome >= TOO_LATE,
            info,
        )


class ManyEnv(VectorEnv[Array, Array, Array]):
    """An agent whose episode has ended starts its next on the following step, which ignores its action."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, task: str, num_envs: int = 1, render_mode: None = None, **options: Any) -> None:
        if not 1 <= num_envs <= MAX_AGENTS:
            raise InputError(f"num_envs must be between 1 and {MAX_AGENTS}")
        self.num_envs = num_envs
        self._make, self.single_observation_space = _TASKS[task](**options)
        self.single_action_space = Box(-1, 1, (ACTIONS,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._task: Task | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._task = self._make(self.num_envs, int(self.np_random.integers(2**63)))
        compile_kernels()
        self._task.restart(np.arange(self.num_envs))
        return self._task.observations.copy(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if (task := self._task) is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        ended = np.flatnonzero(task.outcomes)
        task.step(_actions(actions, self.num_envs))
        task.restart(ended)
        over, cut = task.outcomes != RUNNING, task.outcomes >= TOO_LATE
        info = {"is_success": task.outcomes == ARRIVED, "_is_success": over}
        return task.observations.copy(), task.rewards.astype(float), over & ~cut, cut, info


for _name in _TASKS:
    gymnasium.register(
        f"upwind/{_name}-v0",
        "upwind.envs:SingleEnv",
        vector_entry_point="upwind.envs:ManyEnv",
        kwargs={"task": _name},
    )
