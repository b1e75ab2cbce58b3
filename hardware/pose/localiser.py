"""One `Pose` stream from the robot's own motion and any number of absolute sources."""

import cmath
import math
from collections import deque
from collections.abc import Mapping
from typing import Literal

from upwind.controller.perception.frames import Placement
from upwind.controller.samples import Pose
from upwind.hardware.pose.filter import Drift, PoseFilter
from upwind.hardware.pose.odometry import Travel
from upwind.hardware.readings import Fix
from upwind.hardware.watchdog import Watchdog

Motion = Literal["wheels", "commands", "none"]

WHEELS_ALONE = Drift(position=0.01, heading=0.004)
# Set wider than the truth where fixes can correct it, so that they also absorb slip and a wrong wheel base.
WITH_FIXES: dict[Motion, Drift] = {
    "wheels": Drift(position=0.05, heading=0.04),
    "commands": Drift(position=0.1, heading=0.1),
    "none": Drift(position=0.0, heading=0.0),
}
START_YAW_SIGMA_ALONE = 0.01  # rad
START_YAW_SIGMA_WITH_FIXES = 0.3  # rad
NUDGE_M = 0.03  # in one second; lets fixes follow a robot that is moved while its wheels stand
OUTLIER_SIGMAS = 5.0
OUTLIER_MARGIN_M = 0.5
OUTLIERS_BELIEVED = 5  # so many in a row mean that the robot was carried
COURSE_SIGMAS = 4.0  # how far a carried sensor must move before its course is taken for its heading


class Localiser:
    """`mounts` places each absolute source on the body. `motion` says what will be given to `move`."""

    def __init__(self, start: Placement | None, mounts: Mapping[str, Placement], motion: Motion) -> None:
        self._mounts = mounts
        self._motion = motion
        self._stream = next(iter(mounts), "pose")
        x, y, yaw = start or (0.0, 0.0, 0.0)
        if mounts:
            first_yaw = yaw if start else None
            self._filter = PoseFilter(WITH_FIXES[motion], 0j, first_yaw, START_YAW_SIGMA_WITH_FIXES)
        else:
            self._filter = PoseFilter(WHEELS_ALONE, complex(x, y), yaw, START_YAW_SIGMA_ALONE)
        self._t: float | None = None
        self._waiting: deque[Fix] = deque(maxlen=100)
        self._fix_sigmas: dict[str, float] = {}
        self._outliers = dict.fromkeys(mounts, 0)
        self._course_from: complex | None = None
        self.watchdogs = {name: Watchdog() for name in mounts}

    @property
    def knows_heading(self) -> bool:
        return self._filter.knows_heading

    def fix(self, fix: Fix) -> list[Pose]:
        self.watchdogs[fix.sensor].feed(fix.t)
        if self._motion == "none":
            self._follow(fix)
            return self._pose(fix.t)
        self._waiting.append(fix)  # until the motion up to its time is known
        return []

    def move(self, t: float, travel: Travel) -> list[Pose]:
        """Poses come from here alone, so that they stop when the wheel counts do."""
        self._filter.widen(travel.unseen or 0.0)
        began, done = t if self._t is None else self._t, 0.0
        if self._mounts:
            self._filter.widen(NUDGE_M * math.sqrt(max(0.0, t - began)))
        while self._waiting and self._waiting[0].t <= t:
            fix = self._waiting.popleft()
            share = max(done, (fix.t - began) / (t - began)) if t > began else 1.0
            self._filter.advance(travel.distance * (share - done), travel.turn * (share - done))
            self._correct(fix)
            done = share
        self._filter.advance(travel.distance * (1 - done), travel.turn * (1 - done))
        self._t = t
        return self._pose(t)

    def _correct(self, fix: Fix) -> None:
        x, y, yaw = self._mounts[fix.sensor]
        measured = complex(fix.x, fix.y), fix.sigma, complex(x, y)
        distance, spread = self._filter.miss(*measured)
        wild = distance > OUTLIER_SIGMAS * spread + OUTLIER_MARGIN_M
        if wild and self._fix_sigmas and self._outliers[fix.sensor] + 1 < OUTLIERS_BELIEVED:
            self._outliers[fix.sensor] += 1
            return
        if fix.yaw is not None:
            self._filter.set_yaw(fix.yaw - yaw)
        if wild or not self._fix_sigmas:
            self._filter.place(*measured)
        else:
            self._filter.correct(*measured)
        self._outliers[fix.sensor] = 0
        self._fix_sigmas[fix.sensor] = fix.sigma

    def _follow(self, fix: Fix) -> None:
        """Without a base there is only the track, and the sensors are taken to face along it."""
        x, y, yaw = self._mounts[fix.sensor]
        here = complex(fix.x, fix.y)
        if fix.yaw is not None:
            self._filter.set_yaw(fix.yaw - yaw)
        elif fix.sensor == self._stream:
            if self._course_from is None:
                self._course_from = here
            elif abs(here - self._course_from) > COURSE_SIGMAS * fix.sigma:
                self._filter.set_yaw(cmath.phase(here - self._course_from))
                self._course_from = here
        self._filter.place(here, fix.sigma, complex(x, y))
        self._fix_sigmas[fix.sensor] = fix.sigma

    def _pose(self, t: float) -> list[Pose]:
        # Until a source's period is known, its silence could not be noticed in time.
        if not all(name in self._fix_sigmas and dog.knows_period for name, dog in self.watchdogs.items()):
            return []
        # A source's errors last for minutes, so averaging its fixes does not shrink them.
        sigma = max(self._filter.sigma, min(self._fix_sigmas.values(), default=0.0))
        return [Pose(t, *self._filter.placement, self._stream, sigma)]
