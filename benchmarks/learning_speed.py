"""Steps a second of the Gymnasium environments and of training, and the time of one inference, on one core.

python benchmarks/learning_speed.py
"""

import itertools
import os
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gymnasium
import numpy as np

import upwind.envs  # noqa: F401
from upwind.controller.neural.inference import Network
from upwind.controller.neural.weights import parse_weights
from upwind.files.named import read_weights
from upwind.sim.tasks.weather import CONDITIONS
from upwind.training.ppo import Learner
from upwind.training.recipe import load_recipe
from upwind.training.session import Session


def a_second(step, seconds=2.0) -> float:
    """After as long again to settle, so that episodes are at every stage."""
    for _ in range(2):
        began, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < seconds:
            step()
            calls += 1
    return calls / elapsed


def environment(name, agents, **options) -> float:
    rng = np.random.default_rng(10_000)
    actions = itertools.cycle(rng.uniform(-1, 1, (500, agents, 2)).astype(np.float32))
    if agents > 1:
        envs = gymnasium.make_vec(name, agents, **options)
        envs.reset(seed=10_000)
        return agents * a_second(lambda: envs.step(next(actions)))
    env = gymnasium.make(name, **options)
    env.reset(seed=10_000)
    return a_second(lambda: any(env.step(next(actions)[0])[2:4]) and env.reset())


def training(name) -> float:
    recipe = load_recipe(name)
    session = Session(recipe, 10_000, Path(os.devnull) / "none")
    learner = Learner(
        session.model, session.optimiser, session.course.task(recipe.ppo.agents, [0]), recipe.ppo
    )
    return recipe.ppo.agents * recipe.ppo.horizon * a_second(lambda: learner.improve(1e-3), 4.0)


def inference_us(name) -> float:
    weights = parse_weights(read_weights(name))
    network, inputs = Network(weights), np.ones((1, len(weights.about.inputs)), np.float32)
    return 1e6 / a_second(lambda: network.act(inputs), 0.5)


if __name__ == "__main__":
    for agents in (1, 64, 512, 4096):
        flies = [environment("upwind/Fly-v0", agents, condition=each) for each in ("constant", CONDITIONS)]
        rovers = environment("upwind/Rover-v0", agents)
        print(
            f"{agents:5} agents: fly {flies[0]:,.0f}, in all conditions {flies[1]:,.0f}; rover {rovers:,.0f}"
        )
    for name in ("fly", "fly-gru", "rover"):
        print(f"training {name}: {training(name):,.0f} steps a second")
    for name in ("fly", "rover"):
        print(f"inference, {name}: {inference_us(name):.1f} microseconds")
