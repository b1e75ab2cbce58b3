import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from upwind.files.named import SHIPPED
from upwind.lattice.weights import read_weights

GOOD = SHIPPED / "lattice/isotropic-19.safetensors"
NETWORK = read_weights(GOOD)


def packed(network, about='{"version": 1}'):
    return safetensors.numpy.save({"lookahead": network}, {"upwind": about})


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "not a file of weights"),
        (GOOD.read_bytes()[:-9], "it is damaged"),
        (pickle.dumps(NETWORK), "not a file of weights"),
        ((SHIPPED / "weights/rover.safetensors").read_bytes(), "not a file of weights"),
        (packed(NETWORK, "[" * 100_000), "not a file of weights"),
        (packed(NETWORK, '{"version": 2}'), "format 2, and this release reads 1"),
        (packed(NETWORK[1:]), "it should hold 301 x 64"),
        (packed(NETWORK.astype(int)), "in single precision"),
        (packed(NETWORK * np.nan), "not a number"),
        (packed(NETWORK * 1e30), "huge"),
        (bytes(2_000_000), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_weights_are_refused(run_cli, content, said):
    Path("mine").write_bytes(content)
    status, _, errors = run_cli("lattice", "isotropic-19", "--policy", "lookahead:weights=mine")
    assert status == 2
    assert "mine: " in errors
    assert said in errors


@pytest.mark.parametrize("name", ["isotropic-19", "isotropic-53", "windy-medium", "windy-low"])
@pytest.mark.parametrize(("change", "learned"), [("max_steps=20", True), ("stay=true", False)])
def test_the_command_says_when_lookahead_has_no_weights(run_cli, name, change, learned):
    status, _, errors = run_cli("lattice", name, "--policy", "lookahead", "--set", change, "--episodes", 1)
    assert (status, "No weights" not in errors) == (0, learned)
