"""Proximal policy optimisation (Schulman et al. 2017) on whole sequences, so that memory can be learnt."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from upwind.sim.tasks.base import ARRIVED, CUT_SHORT, Task
from upwind.training.model import ActorCritic
from upwind.training.recipe import PpoSettings


class Rollout(NamedTuple):
    """Each has the shape (time, agent, ...)."""

    first_state: Tensor  # with one time
    inputs: Tensor
    hints: Tensor
    continues: Tensor
    actions: Tensor
    log_chances: Tensor
    advantages: Tensor
    returns: Tensor


def advantages_of(rewards: Tensor, values: Tensor, outcomes: Tensor, discount: float, gae: float) -> Tensor:
    """Generalised advantage estimation (Schulman et al. 2016). `values` has one time more than the others.

    An episode that was cut short would have gone on, and its last value stands in for the next.
    """
    running = outcomes == 0
    following = values[1:] * running + values[:-1] * (outcomes == CUT_SHORT)
    advantages = rewards + discount * following - values[:-1]
    carried = discount * gae * running
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += carried[t] * advantages[t + 1]
    return advantages


@contextmanager
def _quick_products() -> Iterator[None]:
    """Through oneDNN, which is twice as fast as MKL on AMD. A CPU with AMX also rounds the factors."""
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    users, products.fp32_precision = products.fp32_precision, "bf16"
    try:
        yield
    finally:
        products.fp32_precision = users


class Learner:
    def __init__(
        self, model: ActorCritic, optimiser: torch.optim.Optimizer, task: Task, settings: PpoSettings
    ) -> None:
        self.model, self.optimiser, self.task, self.settings = model, optimiser, task, settings
        self.episodes = self.arrivals = 0
        self._device = model.log_spread.device
        self._state = torch.zeros(settings.agents, model.state_size, device=self._device)
        self._continues = torch.zeros(settings.agents, device=self._device)
        task.restart(np.arange(settings.agents))
        torch.empty(8_000_000)  # once so large a block is freed, glibc stops handing smaller ones back

    @_quick_products()
    def improve(self, learning_rate: float) -> None:
        """Gather one rollout and learn from it."""
        rollout, settings = self._gather(), self.settings
        self.optimiser.param_groups[0]["lr"] = learning_rate
        for _ in range(settings.epochs):
            for agents in torch.randperm(settings.agents, device=self._device).chunk(settings.minibatches):
                self.optimiser.zero_grad()
                self._loss(Rollout(*(part.index_select(1, agents) for part in rollout))).backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), settings.gradient_norm, foreach=True)
                self.optimiser.step()

    def _copy(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.copy()).to(self._device)

    @torch.no_grad()
    def _gather(self) -> Rollout:
        model, task, settings = self.model, self.task, self.settings
        first_state, steps = self._state[None], []
        spread = model.log_spread.exp()
        noises = torch.randn(settings.horizon, settings.agents, len(spread), device=self._device) * spread
        for noise in noises:
            inputs, hints, continues = self._copy(task.inputs()), self._copy(task.hints), self._continues
            self._state = model.remember(inputs[None], self._state, continues[None])[0]
            actions, values = model.means(self._state) + noise, model.values(self._state, hints)
            task.step(actions.tanh().numpy(force=True))
            rewards, outcomes = self._copy(task.rewards), self._copy(task.outcomes)
            steps.append((inputs, hints, continues, actions, values, rewards, outcomes))
            self._continues = (outcomes == 0).float()
            task.restart(np.flatnonzero(task.outcomes))
        inputs, hints, continues, actions, values, rewards, outcomes = map(
            torch.stack, zip(*steps, strict=True)
        )
        self.episodes += int(outcomes.count_nonzero())
        self.arrivals += int((outcomes == ARRIVED).sum())

        state = model.remember(self._copy(task.inputs())[None], self._state, self._continues[None])
        values = torch.cat([values, model.values(state, self._copy(task.hints)[None])])
        rewards *= settings.reward_scale
        advantages = advantages_of(rewards, values, outcomes, settings.discount, settings.gae)
        standard = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_chances = model.log_chance(actions - noises, actions)
        returns = advantages + values[:-1]
        return Rollout(first_state, inputs, hints, continues, actions, log_chances, standard, returns)

    def _loss(self, batch: Rollout) -> Tensor:
        model, settings = self.model, self.settings
        states = model.remember(batch.inputs, batch.first_state[0], batch.continues)
        ratio = (model.log_chance(model.means(states), batch.actions) - batch.log_chances).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = torch.minimum(ratio * batch.advantages, clipped * batch.advantages).mean()
        value_error = (model.values(states, batch.hints) - batch.returns).square().mean()
        loss = settings.value * value_error - gain - settings.entropy * model.log_spread.sum()
        if model.guess:  # an auxiliary task (Mirowski et al. 2017), from which memory forms far sooner
            truth = batch.hints[..., -model.guess.out_features :]
            loss = loss + settings.guessing * (model.guess(states) - truth).square().mean()
        return loss
