"""What a mission's picture shows, kept in bounded memory."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from upwind.controller.core import Core
from upwind.controller.loop import Tick
from upwind.controller.samples import Gas
from upwind.sim.landscape import Landscape

MAX_POINTS = 8000
BREAK_S = 29.0  # the path is not drawn across a longer gap, as between two runs


class Truth(NamedTuple):
    source: tuple[float, float] | None
    plume: Callable[[Any, Any], Any] | None = None  # ppm on a grid of xs and ys
    landscape: Landscape | None = None


class Series:
    """Keeps every point, then every second, every fourth and so on."""

    def __init__(self) -> None:
        self.points: list[tuple[float, ...]] = []
        self._stride = 1
        self.offered = 0

    def add(self, *point: float) -> None:
        if self.offered % self._stride == 0:
            self.points.append(point)
            if len(self.points) > MAX_POINTS:
                del self.points[1::2]
                self._stride *= 2
        self.offered += 1


class Trace:
    def __init__(self) -> None:
        self.path = Series()  # x, y
        self.detections = Series()  # t, x, y, strength
        self.gas: defaultdict[str, Series] = defaultdict(Series)  # t, value
        self.way_home = Series()  # t, distance, radius95
        self.is_survey = False  # its path is then places in no order
        self._t = math.inf

    def add(self, controller: Core, tick: Tick) -> None:
        if tick.t - self._t > BREAK_S:
            self.path.add(math.nan, math.nan)
        self._t = tick.t
        if pose := controller.perception.track.latest:
            self.path.add(pose.x, pose.y)
        if way := controller.way_home:
            self.way_home.add(tick.t, way.distance, way.radius95)
        for sample in tick.samples:
            if isinstance(sample, Gas):
                self.gas[sample.sensor].add(sample.t, sample.value)
        for seen in controller.observations:
            if seen.strength:
                self.detections.add(seen.t, seen.x, seen.y, seen.strength)
