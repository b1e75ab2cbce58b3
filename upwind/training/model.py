"""The actor and critic in torch. They share one memory, as in Singh et al. (2023)."""

from typing import Any

import torch
from torch import Tensor, nn

from upwind.controller.neural.weights import ACTIONS, Design, Tensors
from upwind.training.memory import Gru, Rnn, tanh_


def _head(inputs: int, units: int, outputs: int) -> nn.ModuleList:
    return nn.ModuleList([nn.Linear(inputs, units), nn.Linear(units, units), nn.Linear(units, outputs)])


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        context.mark_dirty(x)
        context.save_for_backward(tanh_(x))
        return x

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return torch.ops.aten.tanh_backward(gradient, *context.saved_tensors)


def _through(head: nn.ModuleList, x: Tensor) -> Tensor:
    rows = x.flatten(0, -2)
    for layer in (head[0], head[1]):
        rows = _Tanh.apply(layer(rows))  # type: ignore[no-untyped-call]
    result: Tensor = head[2](rows).unflatten(0, x.shape[:-1])
    return result


class ActorCritic(nn.Module):
    """Actions are Gaussian, and pass through tanh on their way to the task."""

    def __init__(self, design: Design, inputs: int, hints: int, actor: Tensors, guessed: int = 0) -> None:
        super().__init__()
        self.kind, self.state_size = design.kind, design.state_size(inputs)
        layers = design.layers(inputs)
        if design.kind != "mlp":
            self.sense, self.recur = nn.Linear(*layers["sense"][::-1]), nn.Linear(*layers["recur"][::-1])
        self.actor = _head(self.state_size, design.units, ACTIONS)
        self.critic = _head(self.state_size + hints, design.units, 1)
        self.guess = nn.Linear(self.state_size, guessed) if guessed else None
        self.log_spread = nn.Parameter(torch.full((ACTIONS,), -0.5))
        self._exported = list(actor)
        self.load_state_dict({name: torch.tensor(tensor) for name, tensor in actor.items()}, strict=False)

    def export(self) -> Tensors:
        """The actor alone."""
        return {name: self.get_parameter(name).numpy(force=True).copy() for name in self._exported}

    def remember(self, inputs: Tensor, state: Tensor, continues: Tensor) -> Tensor:
        """The state after each step of (time, agent, input). `continues` is 0 where an episode begins."""
        keep = continues.unsqueeze(-1)
        if self.kind != "mlp":
            cell: Any = Rnn if self.kind == "rnn" else Gru
            states: Tensor = cell.apply(self.sense(inputs), state, keep, self.recur.weight, self.recur.bias)
            return states
        histories = [state]
        for now, kept in zip(inputs, keep, strict=True):
            histories.append(torch.cat([histories[-1][:, now.shape[1] :] * kept, now], 1))
        return torch.stack(histories[1:])

    def means(self, states: Tensor) -> Tensor:
        return _through(self.actor, states)

    def values(self, states: Tensor, hints: Tensor) -> Tensor:
        return _through(self.critic, torch.cat([states, hints], -1) if hints.numel() else states).squeeze(-1)

    def log_chance(self, means: Tensor, actions: Tensor) -> Tensor:
        """Less a constant."""
        scaled = (actions - means) * torch.exp(-self.log_spread)
        return -0.5 * scaled.square().sum(-1) - self.log_spread.sum()
