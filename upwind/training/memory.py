"""The recurrent cells over whole sequences, with their gradients written out.

Autograd would record a dozen small operations at each step, and form the weights' gradient at each step too.
Sequences have the shape (time, agent, ...). `sensed` is the input layer's output, and `keep` is 0 where an
episode begins.
"""

from typing import Any

import torch
from torch import Tensor


def tanh_(x: Tensor) -> Tensor:
    """In place, by way of the sigmoid, which torch computes several times faster on a CPU."""
    return x.add_(x).sigmoid_().lerp_(x.new_ones(()), -1.0)


def _layer_gradients(outputs: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Of the weights and the bias, from the gradient of what the layer gave."""
    return outputs.flatten(0, 1).T @ inputs.flatten(0, 1), outputs.sum((0, 1))


class Rnn(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, sensed: Tensor, state: Tensor, keep: Tensor, weight: Tensor, bias: Tensor
    ) -> Any:
        states, before, transposed = sensed + bias, torch.empty_like(sensed), weight.T
        for now, last, kept in zip(states, before, keep, strict=True):
            state = tanh_(now.addmm_(torch.mul(state, kept, out=last), transposed))
        context.save_for_backward(states, before, keep, weight)
        return states

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        states, before, keep, weight = context.saved_tensors
        inner, carried = torch.empty_like(states), torch.zeros_like(states[0])
        for given, state, kept, out in reversed([*zip(gradient, states, keep, inner, strict=True)]):
            torch.ops.aten.tanh_backward.grad_input(carried.add_(given), state, grad_input=out)
            carried = (out @ weight).mul_(kept)
        return inner, carried, None, *_layer_gradients(inner, before)


class Gru(torch.autograd.Function):
    """Cho et al. (2014), with the gates in torch's order: reset, update, new."""

    @staticmethod
    def forward(
        context: Any, sensed: Tensor, state: Tensor, keep: Tensor, weight: Tensor, bias: Tensor
    ) -> Any:
        units, transposed = state.shape[1], weight.T
        states = sensed.new_empty(len(sensed), *state.shape)
        before, context.steps = torch.empty_like(states), []
        gating, new = torch.split(sensed, [2 * units, units], 2)
        for gating_now, new_now, kept, last, out in zip(gating, new, keep, before, states, strict=True):
            recalled = torch.addmm(bias, torch.mul(state, kept, out=last), transposed)
            gates, old = torch.split(recalled, [2 * units, units], 1)
            gates = (gates + gating_now).sigmoid_()
            reset, update = gates.chunk(2, 1)
            candidate = tanh_(torch.addcmul(new_now, reset, old))
            state = torch.lerp(candidate, last, update, out=out)
            context.steps.append((kept, last, gates, reset, update, old, candidate))
        context.save_for_backward(before, weight)
        return states

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        before, weight = context.saved_tensors
        units, aten = before.shape[2], torch.ops.aten
        recalled = before.new_empty(*before.shape[:2], 3 * units)
        new, carried = torch.empty_like(before), torch.zeros_like(before[0])
        outputs = zip(recalled, recalled[..., : 2 * units], *recalled.chunk(3, 2), new, strict=True)
        for given, step, output in reversed([*zip(gradient, context.steps, outputs, strict=True)]):
            kept, last, gates, reset, update, old, candidate = step
            d_recalled, d_gates, d_reset, d_update, d_old, d_new = output
            passed = carried.add_(given) * update
            torch.mul(carried, last - candidate, out=d_update)
            aten.tanh_backward.grad_input(carried.sub_(passed), candidate, grad_input=d_new)
            torch.mul(d_new, old, out=d_reset)
            torch.mul(d_new, reset, out=d_old)
            aten.sigmoid_backward.grad_input(d_gates, gates, grad_input=d_gates)
            carried = passed.addmm_(d_recalled, weight).mul_(kept)
        of_layer = _layer_gradients(recalled, before)
        recalled[..., 2 * units :] = new  # the input layer shares the gates' gradient
        return recalled, carried, None, *of_layer
