"""All that a report shows, gathered tick by tick."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from upwind.api import Controller
from upwind.controller.core import LARGEST_READING
from upwind.controller.kernels import Matrix, Vector
from upwind.controller.perception.pipeline import Observation
from upwind.controller.safety.health import MAX_DELAY_S
from upwind.controller.samples import Command, Estimate, Event, Gas, Pose, Sample, Wind
from upwind.controller.searching.task import SourceTask
from upwind.missions.surveying import SurveyController
from upwind.reporting.finding import SMELT, Finding

MAX_MOMENTS, MAX_BELIEFS = 2000, 200
SIMULATED = ("sim", "hil")
DRIVEN = (*SIMULATED, "drive")  # in any other kind of log, someone else chose the path

Item = TypeVar("Item")


class Rows:
    """A growing table of numbers, at eight bytes each."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._numbers = array("d")
        self.add = self._numbers.extend

    def columns(self) -> Matrix:
        return np.frombuffer(self._numbers).reshape(-1, self._width).T


class Timeline(Generic[Item]):
    """At most `most` items, at an interval that doubles whenever there are too many."""

    def __init__(self, most: int, interval_s: float) -> None:
        self.times: list[float] = []
        self.items: list[Item] = []
        self.due_t = -math.inf
        self._most, self._interval_s = most, interval_s

    def add(self, t: float, item: Item) -> None:
        if len(self.items) == self._most:
            del self.times[1::2], self.items[1::2]
            self._interval_s *= 2
        self.times.append(t)
        self.items.append(item)
        self.due_t = t + 0.999 * self._interval_s


class Moment(NamedTuple):
    pose: Pose | None
    wind: tuple[float, float]
    place: Estimate | None  # of the source or home, once there is a sign of one
    status: str
    covered: float


class Hold(NamedTuple):
    t: float
    until_t: float
    reason: str


class Story:
    def __init__(self, controller: Controller, kind: str) -> None:
        self.controller = controller
        self.config = controller.config
        self.kind = kind
        self.simulated, self.driven = kind in SIMULATED, kind in DRIVEN
        self.search = controller.task.search if isinstance(controller.task, SourceTask) else None
        self.survey = isinstance(controller, SurveyController)  # its ticks are places, in no order
        self.free = controller.arena.free  # as surveyed, before any bump
        self.ticks = Rows(3)  # t, and the command decided
        self.poses = Rows(4)  # t, x, y, yaw
        self.winds = Rows(3)  # t, and the true wind
        self.detections = Rows(4)  # t, x, y, strength
        self.gas: defaultdict[str, Rows] = defaultdict(partial(Rows, 2))  # t, value
        self.moments: Timeline[Moment] = Timeline(MAX_MOMENTS, 0.1)
        self.beliefs: Timeline[Vector] = Timeline(MAX_BELIEFS, 0.5)
        self.events: list[Event] = []
        self.holds: list[Hold] = []
        self.began_t = self.t = math.nan
        self._pose: Pose | None = None
        self._status = "warming_up"
        self._held: str | None = None

    def add(self, t: float, samples: Sequence[Sample], decided: Command) -> None:
        """Call it after the controller's step."""
        controller = self.controller
        if math.isnan(self.began_t):
            self.began_t = t
        self.t = t
        self.ticks.add((t, *decided))
        for sample in samples:
            if isinstance(sample, Gas):
                self.gas[sample.sensor].add((sample.t, sample.value))
            elif isinstance(sample, Wind):
                if controller.perception.airflow.measured and math.isfinite(sample.u + sample.v):
                    self.winds.add((t, *controller.perception.airflow.recent))
            elif isinstance(sample, Event) and (self.driven or sample.name != "pause"):
                self.events.append(sample._replace(t=t))
        if (pose := controller.perception.track.latest) and pose is not self._pose:
            self._pose = pose
            self.poses.add(pose[:4])
        self._add_detections(controller.observations)
        if self.survey:
            return
        self._follow_status(t)
        if t >= self.moments.due_t:
            self.moments.add(t, self.now())
        if self.search and t >= self.beliefs.due_t:
            self.beliefs.add(t, self.search.belief.probabilities())

    def now(self) -> Moment:
        controller, place = self.controller, None
        if way := controller.way_home:
            place = Estimate(*way[:3])
        elif self.search and self.search.smelt:
            place = controller.estimate
        return Moment(
            self._pose, controller.perception.airflow.recent, place, self._status, controller.covered
        )

    def close(self, place: Estimate | None, covered: float) -> None:
        """The last moment is the finding."""
        self.moments.add(self.t, self.now()._replace(place=place, covered=covered, status="ended"))
        if self.search:
            self.beliefs.add(self.t, self.search.belief.probabilities())

    def readings(self, nose: str) -> Matrix:
        """Rows of times and values, in order, without what is garbage or stamped on another clock."""
        times, values = table = self.gas[nose].columns()
        timely = (self.began_t - MAX_DELAY_S <= times) & (times <= self.t + MAX_DELAY_S)
        usable = table[:, timely & (np.abs(values) < LARGEST_READING)]
        return usable[:, np.argsort(usable[0], kind="stable")]

    def _add_detections(self, observations: Sequence[Observation]) -> None:
        for seen in observations:
            if seen.strength:
                self.detections.add((seen.t, seen.x, seen.y, seen.strength))

    def _follow_status(self, t: float) -> None:
        controller = self.controller
        held = controller.reason if controller.status == "holding" else None
        if not self.driven and held == "paused by the operator":  # which is how replay keeps still
            held, self._status = None, "searching"
        elif held or not controller.finished:  # the ending is for the log to tell
            self._status = controller.status
        if self._held:
            self.holds[-1] = self.holds[-1]._replace(until_t=t)
        if held and held != self._held:
            self.holds.append(Hold(t, t, held))
        self._held = held


@dataclass
class Account:
    """A log, read to its end."""

    name: str
    story: Story
    finding: Finding | None  # None if the log ends before it
    notes: list[str]  # what could not be read
    version: str  # of the upwind that wrote the log
    began: datetime | None = None
    policy: str | None = None

    def __post_init__(self) -> None:
        now = self.story.now()
        self.found = bool(self.finding and self.finding.status == "found")
        self.place = self._recorded_place(self.finding, now) if self.finding else now.place
        self.smelt = bool(self.place or not self.story.search)
        self.covered = self.finding.covered if self.finding else now.covered
        # Another version or policy may make something else of the same readings.
        self.agrees = not self.place or bool(
            now.place and math.dist(now.place[:2], self.place[:2]) <= 0.25 * self.place.radius95
        )
        self.story.close(self.place, self.covered)

    @staticmethod
    def _recorded_place(finding: Finding, now: Moment) -> Estimate | None:
        """A search has an estimate even when nothing was smelt, and then it means nothing."""
        if finding.way_home:
            return Estimate(*finding.way_home[:3])
        means_something = finding.status == "found" or finding.reason == SMELT or now.place
        return finding.estimate if means_something else None
