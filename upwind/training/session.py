"""One seed's training, from a checkpoint if there is one, to the weights that validated best."""

import json
import math
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from upwind.controller.errors import InputError
from upwind.controller.kernels import compile_kernels
from upwind.controller.neural.weights import metadata_of
from upwind.training.course import TRAINING, VALIDATION, Course, Curve, course_for
from upwind.training.model import ActorCritic
from upwind.training.ppo import Learner
from upwind.training.recipe import Recipe


class Session:
    """Each leg between validations has its own seed, so a resumed run equals an unbroken one."""

    def __init__(self, recipe: Recipe, seed: int, checkpoint: Path) -> None:
        torch.set_num_threads(1)  # the matrices are too small to gain from more; seeds run side by side
        torch.set_flush_denormal(True)
        torch.manual_seed(seed)
        self.recipe, self.seed, self.checkpoint = recipe, seed, checkpoint
        self.course: Course = course_for(recipe)
        self.curve: Curve = []
        untrained = self.course.untrained(seed)
        self.best = untrained.to_bytes()
        device = "cuda" if torch.cuda.is_available() else "cpu"
        sizes, guessed = (
            (len(self.course.inputs), self.course.hints),
            self.course.guessed * (recipe.ppo.guessing > 0),
        )
        self.model = ActorCritic(recipe.network, *sizes, untrained.tensors, guessed).to(device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), eps=1e-5, fused=True)
        self._rollout = recipe.ppo.agents * recipe.ppo.horizon
        self._rollouts = math.ceil(recipe.steps / self._rollout)
        self._legs = min(recipe.validations, self._rollouts)
        if checkpoint.exists():
            self._load()

    def run(self) -> None:
        while len(self.curve) < self._legs:
            self._train_leg(len(self.curve))
            self._save()
            point = dict(self.curve[-1])
            done, seconds, _ = (point.pop(key) for key in ("steps", "seconds", "score"))
            figures = ", ".join(f"{name} {value:.1f}" for name, value in point.items())
            left = seconds * (self._rollouts * self._rollout / done - 1)
            print(
                f"seed {self.seed}: {done / 1e6:5.1f} M steps, {left / 60:4.1f} min left; {figures}",
                file=sys.stderr,
            )

    def _train_leg(self, leg: int) -> None:
        ppo, course = self.recipe.ppo, self.course
        first, end = (self._rollouts * number // self._legs for number in (leg, leg + 1))
        seed = (TRAINING, self.seed, leg)
        torch.manual_seed(np.random.default_rng(seed).integers(2**63))
        task = course.task(ppo.agents, seed)
        compile_kernels()
        began = time.perf_counter()
        course.advance(task, first / self._rollouts)
        learner = Learner(self.model, self.optimiser, task, ppo)
        for rollout in range(first, end):
            course.advance(task, rollout / self._rollouts)
            learner.improve(ppo.learning_rate * (1 - rollout / self._rollouts))

        weights = course.weights(self.model.export(), self.seed, end * self._rollout)
        score, figures = course.judge(weights, VALIDATION)
        if all(score >= point["score"] for point in self.curve):
            self.best = weights.to_bytes()
        seconds = time.perf_counter() - began + (self.curve[-1]["seconds"] if self.curve else 0.0)
        training = {"training %": 100 * learner.arrivals / max(learner.episodes, 1)}
        self.curve.append(
            {"steps": weights.about.steps, "seconds": seconds, "score": score} | training | figures
        )

    def _save(self) -> None:
        """By renaming, so that a kill leaves either the last checkpoint or this one."""
        tensors = {f"model {name}": tensor for name, tensor in self.model.state_dict().items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{index} {name}": tensor for name, tensor in moments.items()}
        tensors["best weights"] = torch.frombuffer(bytearray(self.best), dtype=torch.uint8)
        partial = self.checkpoint.with_suffix(".partial")
        try:
            partial.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(
                    safetensors.torch.save(
                        tensors, {"upwind": json.dumps({"version": 1, "curve": self.curve})}
                    )
                )
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.checkpoint)
        except OSError as error:
            raise InputError(f"{self.checkpoint}: cannot write it: {error.strerror}") from None

    def _load(self) -> None:
        parts: dict[str, dict[str, Any]] = {}
        try:
            content = self.checkpoint.read_bytes()
            for key, tensor in safetensors.torch.load(content).items():
                owner, name = key.split()
                parts.setdefault(owner, {})[name] = tensor.clone()
            self.curve = metadata_of(content)["curve"]
            self.best = parts.pop("best")["weights"].numpy().tobytes()
            self.model.load_state_dict(parts.pop("model"))
            moments = {int(index): part for index, part in parts.items()}
            self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        except (safetensors.SafetensorError, KeyError, ValueError, RuntimeError, OSError):
            raise InputError(
                f"{self.checkpoint}: this checkpoint is damaged; remove it to start again"
            ) from None
        print(f"seed {self.seed}: resuming from {self.checkpoint}", file=sys.stderr)
