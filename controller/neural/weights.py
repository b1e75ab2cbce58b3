"""The weights file: an actor's tensors in safetensors, with all that is needed to run or retrain it."""

import json
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field

from upwind.controller.errors import InputError
from upwind.controller.schema import Positive, Settings

VERSION = 1
ACTIONS = 2
LARGEST_WEIGHT = 1e6

Tensors = dict[str, NDArray[np.float32]]


class Design(Settings):
    kind: Literal["rnn", "gru", "mlp"] = "rnn"
    units: Annotated[int, Field(ge=1, le=512)] = 64  # of the memory, and of each of the actor's two layers
    history: Annotated[int, Field(ge=1, le=100)] = 2  # steps that an mlp sees

    def state_size(self, inputs: int) -> int:
        return self.history * inputs if self.kind == "mlp" else self.units

    def layers(self, inputs: int) -> dict[str, tuple[int, int]]:
        """The outputs and inputs of each."""
        units, gated = self.units, self.units * (3 if self.kind == "gru" else 1)
        memory = {} if self.kind == "mlp" else {"sense": (gated, inputs), "recur": (gated, units)}
        first = (units, self.state_size(inputs))
        return memory | {"actor.0": first, "actor.1": (units, units), "actor.2": (ACTIONS, units)}


class Limits(Settings):
    """Of the body that it was trained in."""

    max_speed: Positive  # m/s
    max_turn_rate: Positive  # rad/s


class About(Settings):
    version: Literal[1]
    task: Literal["fly", "rover"]
    network: Design
    inputs: Annotated[list[str], Field(min_length=1, max_length=200)]
    rate_hz: Positive  # decisions a second; a rover's is for 0.5 m/s on a small site, and scales
    limits: Limits
    seed: int
    steps: int  # of training, when these weights were taken
    recipe: dict[str, Any]


class Weights(NamedTuple):
    about: About
    tensors: Tensors

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(self.tensors, {"upwind": self.about.model_dump_json()})


def metadata_of(content: bytes) -> Any:
    """What we stored with the tensors. The library reads that only from a file, not from bytes."""
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return json.loads(header["__metadata__"]["upwind"])


def parse_weights(content: bytes) -> Weights:
    try:
        tensors = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError):
        raise InputError("it is damaged, or is not a safetensors file") from None
    try:
        described = metadata_of(content)
        if described["version"] != VERSION:
            raise InputError(
                f"it has weights format {described['version']}, and this release reads {VERSION}"
            )
        about = About.model_validate(described)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError("it does not hold weights from 'upwind train'") from None
    for layer, shape in about.network.layers(len(about.inputs)).items():
        for name, wanted in ((f"{layer}.weight", shape), (f"{layer}.bias", shape[:1])):
            if name not in tensors or tensors[name].shape != wanted:
                raise InputError(f"it is damaged: {name} should have the shape {list(wanted)}")
            if tensors[name].dtype.kind != "f" or not float(abs(tensors[name]).max()) < LARGEST_WEIGHT:
                raise InputError(f"it is damaged: {name} holds a value that is huge or not a number")
    return Weights(about, tensors)
