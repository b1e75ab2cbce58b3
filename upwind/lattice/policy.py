"""A policy by its name, and the file of `lookahead`'s learned weights."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from upwind.controller.errors import InputError, suggest
from upwind.controller.lattice import policies
from upwind.controller.lattice.lanes import aligned_zeros
from upwind.controller.lattice.lookahead import HIDDEN, NETWORK_ROWS
from upwind.controller.lattice.mind import Knowledge, Mind
from upwind.lattice.cases import CASES
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.world import World

MAX_DEPTH = 6
WEIGHTS_VERSION = 1
MAX_WEIGHTS_BYTES = 1_000_000
_TOLD = (
    "extent",
    "lattice",
    "boundary",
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
    if (name, key) == ("lookahead", "weights"):
        if len(case.extent) != 2:
            raise InputError(f"{text}: learned weights need a lattice in two dimensions")
        return Policy(number, network=_read_weights(Path(value))[0])
    if option:
        raise InputError(f"{text}: the only settings are infotaxis:steps=N and lookahead:weights=FILE")
    for path in sorted(CASES.glob("*.npz")) if name == "lookahead" else ():
        network, learned_on = _read_weights(path)
        if learned_on == _fingerprint(case):
            return Policy(number, network=network)
    return Policy(number)


def _fingerprint(case: Case) -> str:
    """Of all that the searcher is told."""
    return hashlib.sha256(
        repr([tuple(case.mask or ()), *(getattr(case, key) for key in _TOLD)]).encode()
    ).hexdigest()


def write_weights(path: Path, network: Any, case: Case) -> None:
    with path.open("wb") as file:
        np.savez(file, version=WEIGHTS_VERSION, case=_fingerprint(case), network=network)


def _read_weights(path: Path) -> tuple[Any, str]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WEIGHTS_BYTES:
                raise ValueError
        with np.load(path, allow_pickle=False) as stored:
            version, network, case = stored["version"].item(), stored["network"], str(stored["case"])
        if version == WEIGHTS_VERSION and (
            network.shape != (NETWORK_ROWS, HIDDEN) or not np.isfinite(network).all()
        ):
            raise ValueError
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, MemoryError, zipfile.BadZipFile):
        raise InputError(f"{path}: it is not a file of weights from 'upwind lattice --learn'") from None
    if version != WEIGHTS_VERSION:
        raise InputError(f"{path}: its format is {version}, and this release reads {WEIGHTS_VERSION}")
    return network, case
