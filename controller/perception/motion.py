"""The robot's recent path: where it was, and how it moved, when a sample was taken."""

import math
from bisect import bisect_left
from collections import deque

from upwind.controller.perception.frames import Placement, drive_arc, wrap
from upwind.controller.samples import Command, Pose

MEMORY_S = 60.0
VELOCITY_SPAN_S = 0.19  # long enough to average out position noise, short beside a turn
SLOW_POSE_S = 0.3  # with longer between poses, the robot's own commands bridge the gap


class Track:
    def __init__(self) -> None:
        self.latest: Pose | None = None
        self._times: list[float] = []
        self._poses: list[Placement] = []  # yaw is unwrapped, so that it interpolates
        self._commands: deque[tuple[float, Command]] = deque(maxlen=5000)  # given since the latest pose

    def add(self, pose: Pose) -> None:
        if self._times and pose.t <= self._times[-1]:
            return
        yaw = self._poses[-1][2] + wrap(pose.yaw - self._poses[-1][2]) if self._poses else pose.yaw
        self.latest = pose
        while len(self._commands) > 1 and self._commands[1][0] <= pose.t:
            self._commands.popleft()
        self._times.append(pose.t)
        self._poses.append((pose.x, pose.y, yaw))
        if pose.t - self._times[0] > 2 * MEMORY_S:
            old = max(bisect_left(self._times, pose.t - MEMORY_S) - 1, 0)
            del self._times[:old], self._poses[:old]

    def drove(self, t: float, command: Command) -> None:
        """Note how the robot moves from time `t`."""
        self._commands.append((t, command))

    def _is_reckoned(self, t: float) -> bool:
        times = self._times
        return (
            t > times[-1] and bool(self._commands) and len(times) > 1 and times[-1] - times[-2] > SLOW_POSE_S
        )

    def _reckon(self, t: float) -> Placement:
        pose, (_, *until) = self._poses[-1], [*(began for began, _ in self._commands), t]
        for (began, command), ended in zip(self._commands, until, strict=True):
            pose = drive_arc(pose, command, max(min(ended, t) - max(began, self._times[-1]), 0.0))
        return pose

    def knows(self, t: float, within_s: float) -> bool:
        """Whether a pose was given near enough to time `t` to say where the robot was."""
        after = bisect_left(self._times, t - within_s)
        return after < len(self._times) and self._times[after] <= t + within_s

    def at(self, t: float) -> Placement:
        """The pose at time `t`, interpolated, or carried on from the last."""
        times = self._times
        if self._is_reckoned(t):
            return self._reckon(t)
        if t == times[-1]:
            return self._poses[-1]
        if t <= times[0] or len(times) == 1:
            return self._poses[0]
        if t > times[-1]:
            (x, y, yaw), (vx, vy, turn) = self._poses[-1], self.velocity(times[-1])
            ahead = min(t - times[-1], 1.0)
            return x + vx * ahead, y + vy * ahead, yaw + turn * ahead
        after = bisect_left(times, t)
        share = (t - times[after - 1]) / (times[after] - times[after - 1])
        (x0, y0, yaw0), (x1, y1, yaw1) = self._poses[after - 1], self._poses[after]
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0), yaw0 + share * (yaw1 - yaw0)

    def velocity(self, t: float) -> Placement:
        """World-frame vx, vy and turn rate around time `t`."""
        times = self._times
        if self._is_reckoned(t):
            (v, w), yaw = self._commands[-1][1], self._reckon(t)[2]
            return v * math.cos(yaw), v * math.sin(yaw), w
        last = min(max(bisect_left(times, t + VELOCITY_SPAN_S / 2), 1), len(times) - 1)
        first = max(bisect_left(times, times[last] - VELOCITY_SPAN_S) - 1, 0)
        span = times[last] - times[first]
        if span == 0:
            return 0.0, 0.0, 0.0
        (x0, y0, yaw0), (x1, y1, yaw1) = self._poses[first], self._poses[last]
        return (x1 - x0) / span, (y1 - y0) / span, (yaw1 - yaw0) / span
