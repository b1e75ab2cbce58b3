"""Drawing a search."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from upwind.lattice.running import Search
from upwind.sim.lattice.case import Case
from upwind.sim.lattice.world import world_of

CLOSED = "#d9c7a7"  # unlike any grey of the open sites
KEY = "A path runs from blue to red, and grey is the rate of hits that the searcher expects"


def draw_search(axes: Any, case: Case, search: Search, with_source: bool = True) -> None:
    """The path, coloured by time, over the model's rate of hits. A line is drawn against time."""
    path, source = search.path[:, :2], search.source[:2]
    if path.shape[1] == 1:
        path = np.column_stack([path, np.arange(len(path))])
        source = np.append(source, search.steps)
        axes.set(xlabel="x", ylabel="step")
    else:
        axes.set(xlabel="x", ylabel="y", aspect="equal")
    if len(case.extent) == 2 and with_source:
        _shade_rates(axes, case, search.source)
    legs = np.stack([path[:-1], path[1:]], axis=1)
    axes.add_collection(LineCollection(list(legs), array=np.arange(len(legs)), cmap="turbo", linewidth=1.5))
    axes.plot(*path[search.hits > 0].T, "o", color="black", markersize=3, label="hit")
    axes.plot(*path[0], "^", color="white", markeredgecolor="black", markersize=9, label="start")
    if with_source:
        axes.plot(*source, "*", color="red", markeredgecolor="black", markersize=13, label="source")


def _shade_rates(axes: Any, case: Case, source: Any) -> None:
    world = world_of(case)
    grid = world.grid
    rates = np.full(grid.shape, np.nan)
    table = np.flip(world.rates).copy()
    table[tuple(np.subtract(grid.shape, 1))] = table.max()  # or the source would look like a hole
    rates[grid.open] = grid.seen_from(grid.site_near(source, "source"), table)
    x, y = np.moveaxis(
        grid.place(np.moveaxis(np.indices([sites + 1 for sites in grid.shape]), 0, -1) - 0.5), -1, 0
    )
    most = max(np.nanmax(rates), 1e-30)
    scale = LogNorm(most / 3000, most * 10)
    axes.pcolormesh(x, y, np.maximum(rates, most / 1000), cmap="Greys", norm=scale, rasterized=True)
    axes.set(xlim=(-1, case.extent[0]), ylim=(-1, case.extent[1]), facecolor=CLOSED)


def search_figure(case: Case, search: Search, title: str) -> Figure:
    figure = Figure(figsize=(8, 6.5), layout="compressed")
    axes = figure.subplots()
    draw_search(axes, case, search)
    ending = "found" if search.found else "not found"
    axes.set_title(f"{title}: {ending} in {search.steps} steps", parse_math=False)
    key = ("A path runs from blue to red", KEY, "A path, seen along z, runs from blue to red")[
        len(case.extent) - 1
    ]
    figure.legend(loc="outside lower center", ncols=3, title=key)
    return figure
