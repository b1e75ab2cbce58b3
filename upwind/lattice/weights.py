"""The file of `lookahead`'s learned weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from upwind.controller.errors import InputError
from upwind.controller.lattice.lookahead import HIDDEN, NETWORK_ROWS
from upwind.controller.neural.weights import LARGEST_WEIGHT, metadata_of
from upwind.files.opening import read_small_file

VERSION = 1
MAX_BYTES = 1_000_000


def write_weights(path: Path, network: Any) -> None:
    path.write_bytes(
        safetensors.numpy.save({"lookahead": network}, {"upwind": json.dumps({"version": VERSION})})
    )


def read_weights(path: Path) -> Any:
    content = read_small_file(path, MAX_BYTES, f"{MAX_BYTES // 10**6} MB, the limit for lookahead's weights")
    try:
        network, version = safetensors.numpy.load(content)["lookahead"], metadata_of(content)["version"]
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"{path}: it is damaged, or is not a file of weights from 'upwind lattice --learn'"
        ) from None
    if version != VERSION:
        raise InputError(f"{path}: it has weights format {version}, and this release reads {VERSION}")
    if network.shape != (NETWORK_ROWS, HIDDEN) or network.dtype != np.float32:
        raise InputError(
            f"{path}: it is damaged: it should hold {NETWORK_ROWS} x {HIDDEN} in single precision"
        )
    if not abs(network).max() < LARGEST_WEIGHT:
        raise InputError(f"{path}: it is damaged: it holds a value that is huge or not a number")
    return network
