"""Logged positions as the robot's poses. A log shows what came next, which a live robot cannot know."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from upwind.controller.kernels import Matrix
from upwind.controller.perception.frames import Placement, compose, rotate, wrap
from upwind.controller.perception.pipeline import MAX_POSE_GAP_S
from upwind.controller.samples import Pose
from upwind.logs.outside.timeline import Row

BLOCK = 2048  # positions
HEADING_SPAN_S = 0.5
SLOW_S, FILL_S = 0.15, 0.1  # positions further apart than the first get others between them
FILLED = "filled in"  # the sensor's name on a pose that was not logged


def poses(rows: Iterator[Row], mount: Placement) -> Iterator[Pose]:
    """`mount` is where on the body the position was taken."""
    before = None
    for pose in _facing(rows, mount):
        if before and SLOW_S < (gap := pose.t - before.t) <= MAX_POSE_GAP_S:
            steps, turn = math.ceil(gap / FILL_S - 1e-3), wrap(pose.yaw - before.yaw)
            for share in (step / steps for step in range(1, steps)):
                x, y = before.x + share * (pose.x - before.x), before.y + share * (pose.y - before.y)
                yield Pose(
                    round(before.t + share * gap, 6), x, y, before.yaw + share * turn, FILLED, pose.sigma
                )
        yield pose
        before = pose


def begun_at(start: Placement, path: Iterator[Pose]) -> Iterator[Pose]:
    """The same path, moved and turned."""
    frame = None
    for pose in path:
        frame = frame or compose(start, (*rotate(-pose.x, -pose.y, -pose.yaw), -pose.yaw))
        yield Pose(pose.t, *compose(frame, (pose.x, pose.y, pose.yaw)), pose.sensor, pose.sigma)


def _facing(rows: Iterator[Row], mount: Placement) -> Iterator[Pose]:
    """Without a yaw, the robot faces the way it moves; while it stands, the way it last faced."""

    def block() -> Matrix:
        return np.array(list(islice(rows, BLOCK)), float).reshape(-1, 5)

    behind, here, ahead = np.empty((0, 5)), block(), block()
    least_move, last_yaw = 0.0, math.nan
    while len(here):
        t, x, y, yaw, sigma = here.T
        if np.isnan(yaw).all():
            times, xs, ys = np.vstack([behind, here, ahead]).T[:3]
            later, earlier = (np.interp(t + side * HEADING_SPAN_S, times, xs + 1j * ys) for side in (1, -1))
            moved = np.abs(later - earlier)
            least_move = max(least_move, 0.2 * np.quantile(moved, 0.9))
            yaw = np.where(moved > least_move, np.angle(later - earlier), math.nan)
        else:
            yaw = yaw - mount[2]
        known = np.concatenate([[last_yaw], yaw])
        is_known = ~np.isnan(known)
        yaw = np.nan_to_num(
            known[np.maximum.accumulate(np.where(is_known, np.arange(len(known)), is_known.argmax()))]
        )[1:]
        centre = x + 1j * y - complex(*mount[:2]) * np.exp(1j * yaw)
        for *place, deviation in np.column_stack([t, centre.real, centre.imag, yaw, sigma]).tolist():
            yield Pose(*place, "pose", deviation)  # type: ignore[call-arg]
        behind, here, ahead, last_yaw = here, ahead, block(), yaw[-1]
