"""A table's rows as the controller's samples, tick by tick."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from upwind.config import Config
from upwind.controller.frames import apparent_wind
from upwind.controller.motion import Track
from upwind.controller.samples import Gas, Pose, Sample, Wind
from upwind.logs.columns import TableColumns
from upwind.logs.table import Table

HEADING_SPAN_S = 0.5


def wanted_columns(columns: TableColumns) -> list[str]:
    winds = [name for wind in columns.wind.values() for name in (wind.u, wind.v)]
    return [*filter(None, (columns.pose.x, columns.pose.y, columns.pose.yaw)), *columns.gas.values(), *winds]


def table_batches(
    table: Table, columns: TableColumns, config: Config
) -> Iterator[tuple[float, list[Sample]]]:
    """Each tick that has samples, with its time from the first row."""
    seconds = table.seconds - table.seconds[0]
    xs, ys = table.columns[columns.pose.x], table.columns[columns.pose.y]
    yaws = table.columns[columns.pose.yaw] if columns.pose.yaw else _heading_from_motion(seconds, xs, ys)
    gases = [(name, table.columns[column]) for name, column in columns.gas.items()]
    ticks = np.ceil(seconds * config.rate_hz - 1e-6) / config.rate_hz
    track = Track()
    batch: list[Sample] = []
    for row in range(len(seconds)):
        t = float(seconds[row])
        pose = Pose(t, float(xs[row]), float(ys[row]), float(yaws[row]))
        if not math.isnan(pose.x + pose.y + pose.yaw):
            batch.append(pose)
            track.add(pose)
        batch += [Gas(t, name, float(values[row])) for name, values in gases if not math.isnan(values[row])]
        for name, wind in columns.wind.items():
            u, v = float(table.columns[wind.u][row]), float(table.columns[wind.v][row])
            if track.latest and not math.isnan(u + v):
                if wind.frame == "world":
                    u, v = apparent_wind(u, v, track.at(t)[2], track.velocity(t), config.sensors[name].mount)
                batch.append(Wind(t, name, u, v))
        if row + 1 == len(seconds) or ticks[row + 1] > ticks[row]:
            yield float(ticks[row]) + 0.0, batch
            batch = []


def _heading_from_motion(
    seconds: NDArray[np.float64], xs: NDArray[np.float64], ys: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The way the robot moves; while it stands, the way it last moved."""
    known = ~np.isnan(xs + ys)
    path = xs[known] + 1j * ys[known]
    ahead, behind = (np.interp(seconds + side * HEADING_SPAN_S, seconds[known], path) for side in (1, -1))
    moved = np.abs(ahead - behind)
    moving = moved > 0.2 * np.quantile(moved, 0.9)
    last_moving = np.maximum.accumulate(np.where(moving, np.arange(len(seconds)), moving.argmax()))
    return np.asarray(np.angle(ahead - behind)[last_moving])
