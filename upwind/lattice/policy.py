"""A policy by its name."""

from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from upwind.controller.errors import InputError, suggest
from upwind.controller.lattice import policies
from upwind.controller.lattice.lanes import aligned_zeros
from upwind.controller.lattice.lookahead import HIDDEN, NETWORK_ROWS
from upwind.controller.lattice.mind import Knowledge, Mind
from upwind.lattice.cases import CASES, load_case
from upwind.lattice.weights import read_weights
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.world import World

MAX_DEPTH = 6
# All that the searcher is told. Shipped weights serve any case that agrees with theirs in these.
_told = attrgetter(
    "extent",
    "lattice",
    "boundary",
    "mask",
    "stay",
    "model",
    "hit_classes",
    "start",
    "random_start",
    "first_hit",
)


class Policy(NamedTuple):
    number: int  # in policies.NAMES
    depth: int = 1
    network: Any = None

    def equip(self, world: World) -> tuple[Knowledge, Mind]:
        knows = world.knowledge(self.number)
        if self.network is not None:
            knows = knows._replace(network=aligned_zeros(NETWORK_ROWS, HIDDEN))
            knows.network[:] = self.network
        return knows, policies.new_mind(knows, self.depth)


def policy_named(text: str, case: Case) -> Policy:
    """From `NAME`, `infotaxis:steps=N` or `lookahead:weights=FILE`."""
    name, _, option = text.partition(":")
    if name not in policies.NAMES:
        raise InputError(f"unknown policy '{name}'; {suggest(name, policies.NAMES)}")
    number, (key, _, value) = policies.NAMES.index(name), option.partition("=")
    if (name, key) == ("infotaxis", "steps"):
        if value not in map(str, range(1, MAX_DEPTH + 1)):
            raise InputError(f"{text}: steps should be from 1 to {MAX_DEPTH}")
        return Policy(number, int(value))
    if (name, key) == ("lookahead", "weights") and value:
        if len(case.extent) != 2:
            raise InputError(f"{text}: learned weights need a lattice in two dimensions")
        return Policy(number, network=read_weights(Path(value)))
    if option:
        raise InputError(f"{text}: the only settings are infotaxis:steps=N and lookahead:weights=FILE")
    return Policy(number, network=shipped_network(case) if name == "lookahead" else None)


def shipped_network(case: Case) -> Any:
    """`lookahead`'s weights for this case, or `None`."""
    return next((network for told, network in _shipped() if told == _told(case)), None)


@cache
def _shipped() -> list[tuple[Any, Any]]:
    paths = CASES.glob("*.safetensors")
    return [(_told(load_case(path.with_suffix(".yaml"))), read_weights(path)) for path in paths]
