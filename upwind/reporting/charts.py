"""Gas, wind and the way home against time."""

import math
from typing import NamedTuple

import numpy as np

from upwind.controller.kernels import Vector
from upwind.reporting.plot import Axis, Plot, extremes
from upwind.reporting.story import Story

BINS = 1000
GAP_PERIODS, GAP_S = 5, 1.0  # a silence longer than both breaks the line
WAYS = "→↑←↓"


class Chart(NamedTuple):
    title: str
    remark: str
    style: str
    line: str
    ticks: list[tuple[float, str]]


def time_axis(story: Story) -> Axis:
    return Axis(story.began_t, max(story.t, story.began_t + 1))


def time_unit(axis: Axis) -> tuple[float, str]:
    """Its length in seconds, and its name."""
    return (3600, "hours") if axis.span > 5 * 3600 else (60, "minutes") if axis.span > 300 else (1, "seconds")


def charts(story: Story) -> list[Chart]:
    clock, drawn = time_axis(story), []
    for name, sensor in story.config.measuring("gas").items():
        times, values = story.readings(name)
        remark = f"in the sensor's own units; {'lower' if sensor.falls_with_gas else 'higher'} means more gas"
        drawn.append(_line(f"Gas sensor “{name}”", remark, "gas", clock, times, values))
    times, u, v = story.winds.columns()
    if len(times):
        drawn.append(
            _line("Wind speed", "metres a second", "wind", clock, times, np.hypot(u, v), from_zero=True)
        )
        drawn.append(_direction(clock, times, u + 1j * v))
    if not story.search:
        moments = zip(story.moments.times, story.moments.items, strict=True)
        rows = [(t, math.dist(pose[1:3], at[:2])) for t, (pose, _, at, *_) in moments if pose and at]
        if rows:
            times, distances = np.array(rows).T
            remark = "metres from the robot, as believed at the time"
            drawn.append(_line("Distance to home", remark, "home", clock, times, distances, from_zero=True))
    return drawn


def _line(
    title: str, remark: str, style: str, clock: Axis, times: Vector, values: Vector, from_zero: bool = False
) -> Chart:
    if len(times) < 2:
        return Chart(title, "no usable readings", style, "", [])
    low, high = 0.0 if from_zero else values.min(), values.max()
    margin = max(0.08 * (high - low), 1e-6 * abs(high), 1e-100) if high > low else 0.1 * abs(high) or 1.0
    plot = Plot(clock, Axis(high + 2 * margin, low if from_zero else low - margin))
    steps = np.diff(times)
    stretch = np.cumsum(
        np.append(0, steps > max(GAP_PERIODS * np.quantile(steps, 0.9), GAP_S, clock.span / BINS))
    )
    kept = extremes(times, values, BINS)
    parts = np.split(kept, np.flatnonzero(np.diff(stretch[kept])) + 1)
    line = "".join(plot.line(times[part], values[part]) + "h.001" for part in parts)
    return Chart(title, remark, style, line, plot.y.ticks(4))


def _direction(clock: Axis, times: Vector, winds: np.typing.NDArray[np.complex128]) -> Chart:
    """Centred on the prevailing wind, so that the usual direction is not split between top and bottom."""
    prevailing, every = winds.mean() or 1, -(-len(times) // (2 * BINS))
    middle = np.angle(prevailing, deg=True)
    plot = Plot(clock, Axis(middle + 180, middle - 180))
    dots = plot.dots(times[::every], middle + np.angle(winds[::every] / prevailing, deg=True))
    quarters = range(math.ceil(middle / 90 - 2), math.floor(middle / 90 + 2) + 1)
    ticks = [(plot.y.percent(90 * quarter), WAYS[quarter % 4]) for quarter in quarters]
    return Chart("Wind direction", "the way it blows, as on the map", "wind dots", dots, ticks)
