"""The search for a source, as the core sees it."""

import math

from upwind.controller.arena import Arena
from upwind.controller.perception.frames import Placement
from upwind.controller.perception.pipeline import Perception
from upwind.controller.samples import Command, Estimate, Gas
from upwind.controller.searching.search import Search
from upwind.controller.settings import ControllerSettings
from upwind.controller.task import Task


class SourceTask(Task):
    goal = "source"

    def __init__(self, settings: ControllerSettings, arena: Arena, seed: int) -> None:
        self.perception = Perception(settings)
        self.search = Search(settings, arena, self.perception.airflow, seed)
        self.navigator, self.policy = self.search.now.navigator, self.search.policy

    @property
    def estimate(self) -> Estimate:
        x, y, radius95 = self.search.estimate
        pose = self.perception.track.latest
        # 2.45 deviations hold 95 % of a round Gaussian.
        return Estimate(x, y, math.hypot(radius95, 2.45 * pose.sigma) if pose else radius95)

    @property
    def covered(self) -> float:
        return self.search.belief.ruled_out()

    @property
    def exhausted(self) -> bool:
        return self.search.covered

    @property
    def located(self) -> bool:
        return self.search.located

    def why_not(self, ran_out: str) -> str:
        return "gas smelt but not located" if self.search.smelt or self.search.stray_gas else ran_out

    def begin_tick(self) -> None:
        self.observations = self.search.now.observations = []

    def add_gas(self, sample: Gas) -> None:
        if seen := self.perception.add_gas(sample):
            self.search.observe(seen)

    def decide(self, t: float, pose: Placement) -> Command:
        search = self.search
        search.now.t, search.now.pose = t, pose
        command = search.decide(self.perception.blind_s)
        self.found, self.confirming = search.found, search.confirming
        return command
