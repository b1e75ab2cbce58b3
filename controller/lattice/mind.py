"""What a searcher knows and remembers, as the arrays that the kernels take.

A *site* is a flat index into a box about twice as wide as the lattice. A *table* holds a quantity for each
offset of the source from the searcher, with the same strides. Seen from site `here`, the entry for a source
at `site` is therefore `table[site + centre - here]`, and every expectation is a dot product of the belief
with a shifted table. The belief is worked in *blocks* of 16 sites; those that hold no mass are left out.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upwind.controller.kernels import Indices, Matrix32, Vector32

Cube = NDArray[np.float64]

# One for each level of a tree search. Level 0 is where the searcher really is.
NODE = np.dtype([("site", np.int64), ("mass", np.float64), ("branch", np.int64)])
TRAIL = 16
MEMORY = np.dtype(
    [
        ("live", np.int64),  # how many blocks hold mass
        ("steps", np.int64),
        ("trail", np.int64, TRAIL),  # the latest sites, by step modulo its length
        ("goal", np.int64),
        ("steps_to_goal", np.int64),
    ]
)

_INDICES, _VECTOR32, _MATRIX32 = np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros((0, 0), np.float32)


class Knowledge(NamedTuple):
    """The lattice, the model and the policy. Tables that the policy does not use are empty."""

    policy: int = 0
    centre: int = 0
    stride: int = 1  # from one row of sites to the next
    moves: Indices = _INDICES  # what each adds to the site
    uniform: Vector32 = _VECTOR32  # the same chance on each open site, and zero elsewhere
    blocks: Indices = _INDICES  # the first site of each that has an open one
    likelihoods: Matrix32 = _MATRIX32  # a table for each class of hit; all are zero at no offset
    log_likelihoods: Matrix32 = _MATRIX32
    doubt: Vector32 = _VECTOR32  # the entropy of the class of hit
    distance: Vector32 = _VECTOR32  # in moves
    cones: Matrix32 = _MATRIX32  # for each move, one within 45 degrees of it
    hats: Matrix32 = _MATRIX32  # see lookahead.py, for this and the next
    network: Matrix32 = _MATRIX32


class Mind(NamedTuple):
    beliefs: Matrix32 = _MATRIX32  # by level and site; each sums to its node's mass, which is near one
    nodes: Any = np.zeros(0, NODE)
    memory: Any = np.zeros(1, MEMORY)
    live: Indices = _INDICES  # the blocks that hold mass come first
    costs: NDArray[np.float64] = np.zeros((0, 0))  # by level and move; infinite where there is no site
    chances: Cube = np.zeros((0, 0, 0))  # by level, move and class of hit; last comes finding the source
    sums: Cube = np.zeros((0, 0, 0))  # by move and class of hit: see belief.four_moments
    heavy: Indices = _INDICES  # room for one run of blocks, here and in the next
    logs: Vector32 = _VECTOR32
    terms: NDArray[np.float64] = np.zeros((0, 0))  # see lookahead.py, for this and the next two
    pooled: Vector32 = _VECTOR32
    layers: Matrix32 = _MATRIX32
