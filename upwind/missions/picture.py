"""A picture of one mission: the site from above, and beneath it the gas readings or the way home."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, PathPatch
from matplotlib.path import Path as Outline

from upwind.controller.arena import Arena
from upwind.controller.core import Core
from upwind.controller.kernels import Vector
from upwind.controller.searching.task import SourceTask
from upwind.missions.result import Result
from upwind.missions.shading import (
    BELIEF,
    DETECTION,
    ESTIMATE,
    PATH,
    PLUME,
    belief_shade,
    plume_shade,
    tinted,
)
from upwind.missions.trace import Trace, Truth

Grid = tuple[Vector, Vector]  # xs and ys


def draw_mission(path: Path, controller: Core, trace: Trace, result: Result, truth: Truth | None) -> None:
    figure = Figure(figsize=(10, 8), dpi=100)
    site = figure.add_axes((0.08, 0.31, 0.72, 0.63), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    below = figure.add_axes((0.08, 0.07, 0.72, 0.16), xlabel="time (s)")
    if trace.is_survey:
        below.set(xlabel="places, from west to east", xticks=[])
    grid, task = _draw_arena(site, controller.arena), controller.task
    if isinstance(task, SourceTask):
        legend = _draw_belief(site, grid, task, truth) + _draw_path(site, trace)
        legend += _draw_search(site, task, trace, result, truth)
    else:
        legend = _draw_path(site, trace) + _draw_homing(site, grid, result, truth)
    if trace.way_home.points:
        _draw_way_home(below, trace, result)
    else:
        _draw_readings(below, trace)
    figure.legend(handles=legend, loc="center left", bbox_to_anchor=(0.805, 0.625), frameon=False)
    outcome = result.status.replace("_", " ").capitalize()
    title = outcome + (" in a survey" if trace.is_survey else f" after {result.time_s:.0f} s")
    title += f": {result.reason}" if result.reason else ""
    figure.suptitle(title[:100], parse_math=False)
    figure.savefig(path, pil_kwargs={"compress_level": 1})


def _draw_arena(axes: Any, arena: Arena) -> Grid:
    xmin, ymin, xmax, ymax = arena.bounds
    pad = 0.03 * arena.diagonal
    xs, ys = np.linspace(xmin - pad, xmax + pad, 300), np.linspace(ymin - pad, ymax + pad, 300)
    axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]], facecolor="#d8d8d8")
    draw_ground(axes, arena.free)
    return xs, ys


def draw_ground(axes: Any, free: Any) -> None:
    """The free space, in white."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(free)))
    outline = Outline.make_compound_path(
        *[Outline(shapely.get_coordinates(ring), closed=True) for ring in rings]
    )
    axes.add_patch(PathPatch(outline, facecolor="white", edgecolor="#707070", zorder=0))


def _draw_belief(axes: Any, grid: Grid, task: SourceTask, truth: Truth | None) -> list[Any]:
    (xs, ys), belief = grid, task.search.belief
    extent = (xs[0], xs[-1], ys[0], ys[-1])

    def shade(share: Any, colour: str) -> None:
        axes.imshow(tinted(share, colour), extent=extent, origin="lower", interpolation="bilinear")

    legend = [Patch(color=BELIEF, label="belief")]
    if truth and truth.plume and (ppm := truth.plume(xs, ys)).max() > 0:
        shade(plume_shade(ppm, ppm.max()), PLUME)
        legend.append(Patch(color=PLUME, label="plume at the end"))
    shade(belief_shade(belief.probability_at(*np.meshgrid(xs, ys)), len(belief.prior)), BELIEF)
    return legend


def _draw_path(axes: Any, trace: Trace) -> list[Any]:
    path = np.array(trace.path.points).reshape(-1, 2)
    if trace.is_survey:
        return list(axes.plot(*path.T, ".", color=PATH, ms=2, label="places"))
    legend = axes.plot(*path.T, color=PATH, linewidth=1, label="path")
    return list(legend + axes.plot(*path[:1].T, "o", color=PATH, label="start"))


def _draw_answer(
    axes: Any, estimate: tuple[float, float, float] | None, truth: Truth | None, goal: str
) -> list[Any]:
    legend = []
    if estimate:
        x, y, radius95 = estimate
        axes.add_patch(Circle((x, y), radius95, fill=False, color=ESTIMATE, linewidth=2, zorder=4))
        legend += axes.plot(x, y, "+", color=ESTIMATE, ms=11, mew=2, zorder=6, label="estimate, 95 %")
    if truth and truth.source:
        legend += axes.plot(
            *truth.source, "*", mfc="gold", mec="black", ms=12, zorder=5, label=f"true {goal}"
        )
    return legend


def _draw_homing(axes: Any, grid: Grid, result: Result, truth: Truth | None) -> list[Any]:
    """Each odour has its home level along a line, and home is where those cross."""
    legend = _draw_answer(axes, result.way_home and result.way_home[:3], truth, "home")
    if truth and (land := truth.landscape):
        xs, ys = grid[0][::3], grid[1][::3]
        for index, name in enumerate([*land.toward_deg][:8]):
            ppm = [[land.level(name, x, y, result.time_s) for x in xs] for y in ys]
            axes.contour(xs, ys, ppm, [land.home_level], colors=f"C{index}", linewidths=0.8, alpha=0.7)
            label = name[:8].replace("$", "") + " as at home"
            legend.append(Line2D([], [], color=f"C{index}", linewidth=0.8, label=label))
    return legend


def _draw_way_home(axes: Any, trace: Trace, result: Result) -> None:
    times, distances, radii = np.array(trace.way_home.points).reshape(-1, 3).T
    axes.plot(times, distances, color=PATH, label="way home")
    axes.plot(times, radii, color=ESTIMATE, label="its 95 % radius")
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(ylabel="m", xlim=(0, max(result.time_s, 1)), ylim=(0, None))
    axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False)


def _draw_search(axes: Any, task: SourceTask, trace: Trace, result: Result, truth: Truth | None) -> list[Any]:
    _, xs, ys, strengths = np.array(trace.detections.points).reshape(-1, 4).T
    axes.scatter(xs, ys, s=5 + 5 * np.log(strengths), color=DETECTION, linewidths=0, zorder=3)
    legend = [Line2D([], [], marker=".", linestyle="", color=DETECTION, label="detections")]
    legend += _draw_answer(axes, result.estimate if task.search.smelt else None, truth, "source")
    u, v = task.perception.airflow.mean
    if u or v:
        arrow = [
            (0, 0),
            (-2, 0),
            (-2, 0.15),
            (0.6, 0.15),
            (0.6, 0.8),
            (2, 0),
            (0.6, -0.8),
            (0.6, -0.15),
            (-2, -0.15),
        ]
        turned = (np.array(arrow[1:] + arrow[1:2]) @ [1, 1j]) * complex(u, v)
        marker = Outline(np.column_stack([turned.real, turned.imag]))
        legend.append(
            Line2D([], [], marker=marker, linestyle="", ms=18, color=PATH, label="wind blows this way")
        )
    return list(legend)


def _draw_readings(axes: Any, trace: Trace) -> None:
    axes.set(ylabel="gas reading")
    lines = [axes.plot(*np.array(series.points).T, linewidth=0.8)[0] for series in trace.gas.values()]
    times = [point[0] for point in trace.detections.points]
    axes.plot(times, np.full(len(times), 0.97), "|", color=DETECTION, transform=axes.get_xaxis_transform())
    if lines:
        names = [name[:16] for name in trace.gas][:6]
        legend = axes.legend(lines[:6], names, loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
