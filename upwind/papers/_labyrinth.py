"""The maze of Rosenberg, Zhang, Perona and Meister (2021), and their measures of a walk in it.

It is a binary tree laid out as an H-tree. Node k has the children 2k + 1 and 2k + 2, nodes 63 to 126 are dead
ends, and 127 is the exit. A walk is one array of nodes, in which each bout runs from node 0 to the exit.
"""

import math
from pathlib import Path

import numpy as np

from upwind.controller.errors import InputError
from upwind.controller.kernels import Indices, Matrix, Vector
from upwind.files.opening import require_on_disk
from upwind.logs.outside.columns import TimeColumn
from upwind.logs.outside.table import CUT_OFF, read_table

FIRST_END, EXIT = 63, 127
MAX_BYTES = 20_000_000  # a night's recording takes about 0.1 MB
DEEPEST_HISTORY = 6
FOLDS = 5

PARENT = np.array([EXIT, *((node - 1) // 2 for node in range(1, EXIT)), -1])
LEVEL = np.log2(np.arange(EXIT + 1) + 1).astype(int)
PLACE = np.full(EXIT + 1, 7 + 7j)  # x + iy in cells, with y running down
PLACE[EXIT] = 7j
for _node in range(1, EXIT):
    PLACE[_node] = PLACE[PARENT[_node]] + (-1) ** _node * (4j, 4, 2j, 2, 1j, 1)[LEVEL[_node] - 1]
HEADING = PLACE - PLACE[PARENT]  # on the way in to each node
TURNED_LEFT = (HEADING * HEADING[PARENT].conj()).imag < 0

_RING = np.maximum(abs(PLACE.real - 7), abs(PLACE.imag - 7))
INNER = np.flatnonzero((LEVEL == 6) & (_RING <= 3))
OUTER = np.setdiff1d(np.flatnonzero((LEVEL == 6) & (_RING == 7)), [115, 116, 117, 118])  # the water's chamber


def neighbours(node: int) -> list[int]:
    """The way out comes first."""
    children = [2 * node + 1, 2 * node + 2] if node < FIRST_END else []
    return [0] if node == EXIT else [int(PARENT[node]), *children]


def read_walk(path: Path) -> Indices:
    """From a table with the columns `bout` and `node`. A bout's last row may be the exit."""
    require_on_disk(path, MAX_BYTES, f"{MAX_BYTES / 1e6:g} MB, the limit for node sequences")
    table = read_table(path, TimeColumn(column="bout"), ["node"])
    # With no final newline, a short last node looks cut off. A walk can spare it.
    if table.skipped and not table.examples[0].endswith(CUT_OFF):
        raise InputError(f"{path}, {table.examples[0].replace('no time', 'no bout')}")
    starts = np.flatnonzero(np.diff(table.seconds, prepend=-np.inf))
    walk = [EXIT]
    for bout, nodes in zip(table.seconds[starts], np.split(table.columns["node"], starts[1:]), strict=True):
        for row, node in enumerate(nodes.tolist(), 1):
            if node not in neighbours(walk[-1]):
                raise InputError(
                    f"{path}: bout {bout:g}, row {row}: node {node:g} cannot follow {walk[-1]}; "
                    f"a bout starts at 0, node k leads to 2k+1 and 2k+2, and {EXIT} is the exit"
                )
            walk.append(int(node))
        while walk[-1] != EXIT:  # a bout that was cut short; the measures leave out the run home
            walk.append(int(PARENT[walk[-1]]))
    return np.array(walk[1:])


def choices(walk: Indices) -> Indices:
    """The indices at which a walk chose its way: at junctions but the first, and not on a run home."""
    inward = np.flatnonzero(np.append(PARENT[walk[:-1]] != walk[1:], True))
    home_run = walk[inward[np.searchsorted(inward, np.arange(len(walk)))]] == EXIT
    home_run[inward[-1] :] = True
    return np.flatnonzero((walk > 0) & (walk < FIRST_END) & ~home_run)


def discovery(walk: Indices) -> Matrix:
    """Rows: a number of successive visits to dead ends, and how many different ones they hold on average."""
    ends = walk[LEVEL[walk] == 6]
    widths = np.unique(np.geomspace(1, 1000, 60).astype(int))
    widths = widths[widths <= len(ends)]
    seen = np.zeros((len(ends) + 1, EXIT - FIRST_END), np.int16)  # differences survive its wrapping round
    seen[np.arange(len(ends)) + 1, ends - FIRST_END] = 1
    seen = seen.cumsum(axis=0, dtype=np.int16)
    found = [np.count_nonzero(seen[width:] != seen[:-width]) / (len(seen) - width) for width in widths]
    return np.array([widths, found])


def efficiency(walk: Indices) -> float:
    """Singla's eq. 4.1: 32 over the visits that it takes to see 32 dead ends."""
    visits, found = discovery(walk)
    return float(32 / np.interp(32, found, visits, right=math.nan)) if len(visits) else math.nan


def outer_preference(walk: Indices) -> float:
    visits = np.bincount(walk, minlength=EXIT)
    return float(visits[OUTER].mean() / visits[INNER].mean()) if visits[INNER].any() else math.nan


def biases(walk: Indices) -> Vector:
    """P_SF, P_SA, P_BF and P_BS, each a mean over the junctions."""
    at = choices(walk)
    before, here, after = walk[at - 1], walk[at], walk[at + 1]
    from_stem, forward = before == PARENT[here], after != before

    def share(cases: np.ndarray, among: np.ndarray) -> float:
        totals, hits = np.bincount(here[among]), np.bincount(here[among], cases[among])
        return float((hits[totals > 0] / totals[totals > 0]).mean()) if among.any() else math.nan

    return np.array(
        [
            share(forward, from_stem),
            share(TURNED_LEFT[after] != TURNED_LEFT[here], from_stem & forward),
            share(forward, ~from_stem),
            share(after == PARENT[here], ~from_stem & forward),
        ]
    )


def cross_entropy(walk: Indices) -> float:
    """Bits a choice, on held-out fifths of the walk, for a Markov chain of the best depth.

    Junctions of one level that are entered by the same turn count as one.
    """
    at = choices(walk)
    if len(at) < 20 * FOLDS:
        return math.nan
    action = np.where(walk[at + 1] == PARENT[walk[at]], 2, TURNED_LEFT[walk[at + 1]])
    fold, kind = np.arange(len(at)) * FOLDS // len(at), 2 * LEVEL + TURNED_LEFT
    history, best = np.zeros(len(at), int), math.inf
    for back in range(DEEPEST_HISTORY):
        history = np.unique(history * 16 + kind[walk[at - back]], return_inverse=True)[1]
        counts = np.zeros((FOLDS, history.max() + 1, 3))
        np.add.at(counts, (fold, history, action), 1)
        trained = counts.sum(axis=0) - counts + 1
        best = min(best, -(counts * np.log2(trained / trained.sum(axis=2, keepdims=True))).sum() / len(at))
    return best
