"""A trained actor, run in numba. It is double precision, because a recurrent net amplifies rounding."""

from typing import Any

import numpy as np

from upwind.controller.kernels import Indices, Matrix, Matrix32, Vector, inlined, kernel
from upwind.controller.neural.weights import Weights

KINDS = ("rnn", "gru", "mlp")
RNN, GRU, MLP = range(3)


class Network:
    """It holds the memory of each of `agents`, in the rows of `states`."""

    def __init__(self, weights: Weights, agents: int = 1) -> None:
        design, tensors = weights.about.network, weights.tensors
        self._kind = KINDS.index(design.kind)
        # A layer is its transposed weights, with the biases as a last row.
        self._layers: Any = tuple(
            np.vstack([tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]]).astype(float, order="C")
            if f"{name}.weight" in tensors
            else np.zeros((1, 0))
            for name in ("sense", "recur", "actor.0", "actor.1", "actor.2")
        )
        self.states = np.zeros((agents, design.state_size(len(weights.about.inputs))))
        self._actions = np.zeros((agents, self._layers[-1].shape[1]), np.float32)
        self._everyone = np.arange(agents)
        self._scratch = np.zeros((3, max(max(layer.shape) for layer in self._layers)))

    def act(self, inputs: Matrix32, which: Indices | None = None) -> Matrix32:
        """Take a row of inputs for each agent, and give actions between -1 and 1 to all, or to `which`."""
        which = self._everyone if which is None else which
        _act(self._kind, self.states, self._scratch, inputs, which, self._actions, *self._layers)
        return self._actions


@inlined
def _tanh(x: float) -> Any:
    """Good to 1e-12, in a form that LLVM vectorises: exp(-2|x|) is a short series, squared eight times."""
    z = min(abs(x), 20.0) / -128
    power = 1 / 24 + z * (1 / 120 + z * (1 / 720 + z / 5040))
    power = 1 + z * (1 + z * (1 / 2 + z * (1 / 6 + z * power)))
    for _ in range(8):
        power *= power
    return np.copysign((1 - power) / (1 + power), x)


@inlined
def _sigmoid(x: float) -> Any:
    return 0.5 + 0.5 * _tanh(0.5 * x)


@inlined
def _affine(layer: Matrix, x: Any, out: Vector) -> None:
    size, units = layer.shape[0] - 1, layer.shape[1]
    for unit in range(units):
        out[unit] = layer[size, unit]
    for row in range(0, size - 3, 4):  # four at a time, since storing the sums is what takes longest
        a, b, c, d = layer[row], layer[row + 1], layer[row + 2], layer[row + 3]
        xa, xb, xc, xd = x[row], x[row + 1], x[row + 2], x[row + 3]
        for unit in range(units):
            out[unit] += xa * a[unit] + xb * b[unit] + xc * c[unit] + xd * d[unit]
    for row in range(size - size % 4, size):
        a, xa = layer[row], x[row]
        for unit in range(units):
            out[unit] += xa * a[unit]


@inlined
def _dense(layer: Matrix, x: Vector, out: Vector) -> None:
    _affine(layer, x, out)
    for unit in range(layer.shape[1]):
        out[unit] = _tanh(out[unit])


@kernel
def _act(
    kind: int,
    states: Matrix,
    scratch: Matrix,
    inputs: Matrix32,
    which: Indices,
    actions: Matrix32,
    sense: Matrix,
    recur: Matrix,
    first: Matrix,
    second: Matrix,
    last: Matrix,
) -> None:
    units, sensed, recalled = states.shape[1], scratch[0], scratch[1]
    for agent in which:
        state, now = states[agent], inputs[agent]
        if kind == MLP:  # the state is the history, oldest first
            for unit in range(units):
                later = unit + len(now)
                state[unit] = state[later] if later < units else now[later - units]
        else:
            _affine(sense, now, sensed)
            _affine(recur, state, recalled)
        if kind == RNN:
            for unit in range(units):
                state[unit] = _tanh(sensed[unit] + recalled[unit])
        elif kind == GRU:  # Cho et al. (2014), with the gates in torch's order: reset, update, new
            gates = scratch[2]
            for unit in range(2 * units):
                gates[unit] = _sigmoid(sensed[unit] + recalled[unit])
            kept, new, old = gates[units:], sensed[2 * units :], recalled[2 * units :]
            for unit in range(units):
                candidate = _tanh(new[unit] + gates[unit] * old[unit])
                state[unit] = candidate + kept[unit] * (state[unit] - candidate)
        _dense(first, state, sensed)
        _dense(second, sensed, recalled)
        _dense(last, recalled, sensed)
        for action in range(actions.shape[1]):
            actions[agent, action] = sensed[action]
