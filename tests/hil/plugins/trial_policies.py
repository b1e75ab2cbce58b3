"""Policies from an outside package. They move whatever the estimate says, and one misbehaves on cue."""

import math
import time
from pathlib import Path
from typing import Literal

from upwind.controller import schema
from upwind.controller.policies.base import Policy
from upwind.controller.samples import Command


class Circles(Policy):
    class Settings(schema.Settings):
        fails_by: Literal["raising", "nan", "sleeping", "spinning", "stalling"] | None = None
        after_s: float = 1.0
        marker: str | None = None  # a file that gets the monotonic time of the first failure

    began_t = None
    failed = False

    def decide(self, now):
        self.began_t = self.began_t or now.t
        how = self.settings.fails_by if now.t - self.began_t >= self.settings.after_s else None
        if how and not self.failed:
            self.failed = True
            if self.settings.marker:
                Path(self.settings.marker).write_text(str(time.monotonic()))
            time.sleep({"sleeping": 600, "stalling": 1.5}.get(how, 0))
        while how == "spinning":
            pass
        if how == "raising":
            raise RuntimeError("a bug")
        return Command(math.nan if how == "nan" else 0.2, 0.4)


class Laps(Policy):
    """From end to end of the arena for ever."""

    eastward = True

    def decide(self, now):
        xmin, ymin, xmax, ymax = now.navigator.arena.bounds
        goal = now.navigator.nearest_drivable(xmax if self.eastward else xmin, (ymin + ymax) / 2)
        self.eastward ^= math.dist(now.pose[:2], goal) < 0.5
        return now.navigator.steer(now.pose, goal)
