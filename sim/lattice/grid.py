"""The sites of a lattice, and their layout in memory (see `controller/lattice/mind.py`).

Every lattice is a box of whole-number coordinates with some sites closed. The triangular one has skewed
axes, and the hexagonal one is the triangular one with every third site closed.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upwind.controller.errors import InputError
from upwind.controller.lattice.lanes import WIDTH, aligned_zeros
from upwind.sim.lattice.case import Case

MAX_OFFSETS = 20_000_000  # 2,200 sites a side in two dimensions, and 130 in three
RISE = math.sqrt(3) / 2
SKEWED_MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1), (1, -1), (-1, 1)]
SLACK = 1e-9


class Grid:
    def __init__(self, case: Case) -> None:
        self.kind, self.extent = case.lattice, case.extent
        dimensions = len(self.extent)
        if self.kind == "square":
            self.shape, self._axes, self._corner = self.extent, np.eye(dimensions), np.zeros(dimensions)
            moves = [tuple(sign * axis) for axis in np.eye(dimensions, dtype=int) for sign in (-1, 1)]
        else:
            rows = int((self.extent[1] - 1) / RISE) + 1
            self.shape = self.extent[0] + rows // 2, rows
            self._axes, self._corner = np.array([[1, 0], [0.5, RISE]]), np.array([-(rows // 2), 0.0])
            moves = list(SKEWED_MOVES)
        self.steps = np.array(moves + [(0,) * dimensions] * case.stay)
        # An odd number of blocks a row spreads the rows over the cache's sets.
        self.stride = WIDTH * (-(-2 * self.shape[-1] // WIDTH) | 1)
        self._box = (*(2 * sites for sites in self.shape[:-1]), self.stride)
        if math.prod(self._box) > MAX_OFFSETS:
            raise InputError(
                "size: the limit is about 2,200 sites a side in two dimensions, and 130 in three"
            )
        self._strides = np.array([math.prod(self._box[axis + 1 :]) for axis in range(dimensions)])
        self.moves = self.steps @ self._strides
        self.centre = int((np.array(self.shape) - 1) @ self._strides)
        self.open = self._open_sites(case)
        self.sites = np.argwhere(self.open) @ self._strides
        if len(self.sites) < 2:
            raise InputError("the lattice should have at least two open sites that adjoin")

    def _open_sites(self, case: Case) -> NDArray[np.bool_]:
        if self.kind == "square" and case.boundary == "square" and not case.mask:
            return np.ones(self.shape, bool)
        from scipy import ndimage

        coordinates = np.moveaxis(np.indices(self.shape), 0, -1)
        span = np.array(self.extent) - 1
        across = (self.place(coordinates) - span / 2) / np.maximum(span / 2, SLACK)
        inside = (np.abs(across) <= 1 + SLACK).all(axis=-1)
        if case.boundary == "circle":
            inside &= (across**2).sum(axis=-1) <= 1 + SLACK
        elif case.boundary == "triangle":
            inside &= 2 * np.abs(across[..., 0]) + across[..., 1] <= 1 + SLACK
        if self.kind == "hexagonal":
            inside &= (coordinates[..., 0] - coordinates[..., 1]) % 3 != 0
        if case.mask:
            last = np.array(case.mask.shape) - 1
            nearest = np.rint((across.clip(-1, 1) + 1) / 2 * last).astype(int)
            inside &= case.mask.unpacked()[tuple(np.moveaxis(nearest, -1, 0))]
        # A source in a pocket could never be reached, so only the largest connected part stays open.
        adjoining = np.zeros((3,) * len(self.shape), bool)
        adjoining[tuple(self.steps.T + 1)] = True
        parts, _ = ndimage.label(inside, adjoining)
        return np.asarray(inside & (parts == np.bincount(parts[inside], minlength=1).argmax()))

    @property
    def directions(self) -> NDArray[np.float64]:
        """What each move adds to the position."""
        return np.asarray(self.steps @ self._axes)

    def place(self, coordinates: Any) -> NDArray[np.float64]:
        return np.asarray(coordinates @ self._axes + self._corner)

    def positions(self, sites: Any) -> NDArray[np.float64]:
        return self.place(np.stack(np.unravel_index(sites, self._box), -1))

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """The open sites' positions."""
        return self.positions(self.sites)

    def site_near(self, position: Any, name: str, within: float | None = None) -> int:
        squares = ((self.points - position) ** 2).sum(axis=1)
        nearest = squares.argmin()
        if within is None:
            within = 0.9 if self.kind == "square" else 1.5
        if squares[nearest] > within**2:
            raise InputError(f"{name}: there is no open site at {[float(value) for value in position]}")
        return int(self.sites[nearest])

    def _coordinate_offsets(self) -> Any:
        return np.ix_(*(np.arange(1 - sites, sites) for sites in self.shape))

    def offsets(self) -> list[Any]:
        """Each coordinate of the source less the searcher's, to broadcast over a table."""
        offsets = self._coordinate_offsets()
        return list(offsets) if self.kind == "square" else [offsets[0] + offsets[1] / 2, offsets[1] * RISE]

    def along(self, vector: Any) -> Any:
        return sum(offset * part for offset, part in zip(self.offsets(), vector, strict=True))

    def ranges(self) -> Any:
        """A table of the straight distance."""
        return np.sqrt(sum(offset**2 for offset in self.offsets()))

    def distances(self) -> Any:
        """A table of the fewest moves, were there no walls."""
        if self.kind == "square":
            return sum(map(np.abs, self._coordinate_offsets()))
        i, j = self._coordinate_offsets()
        if self.kind == "triangular":
            return (np.abs(i) + np.abs(j) + np.abs(i + j)) // 2
        # How often each of a site's three bonds is walked, signed. The three sum to -1, 0 or 1.
        middle = ((i - j + 1) % 3 - 1 - i + j) // 3
        return np.abs(middle + i) + np.abs(middle) + np.abs(middle - j)

    def seen_from(self, site: int, tables: Any) -> Any:
        """For each open site, the entry that holds if the source is there."""
        here = np.unravel_index(site, self._box)
        window = (
            slice(sites - 1 - at, 2 * sites - 1 - at) for sites, at in zip(self.shape, here, strict=True)
        )
        return tables[(..., *window)][..., self.open]

    def laid_out(self, tables: Any) -> Any:
        """Tables, or arrays over the lattice, as the kernels' rows. A spare block ends each."""
        size = math.prod(self._box)
        rows = aligned_zeros(len(tables), size + WIDTH)
        for row, table in zip(rows, tables, strict=True):
            row[:size].reshape(self._box)[tuple(map(slice, table.shape))] = table
        return rows
