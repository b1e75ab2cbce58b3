"""One simulated site: wind, plume and robot on a common clock."""

import math
from typing import Protocol

import numpy as np

from upwind.controller.arena import Arena
from upwind.controller.samples import Command
from upwind.controller.settings import ControllerSettings
from upwind.sim.placement import draw_placement
from upwind.sim.plume import Plume
from upwind.sim.robot import Robot
from upwind.sim.settings import WorldSettings
from upwind.sim.wind import WindField

MAX_STEP_S = 0.1
SPIN_UP_STEP_S = 0.25
MAX_SPIN_UP_S = 400.0


class Follower(Protocol):
    due_t: float  # the world takes care to stop at this time

    def follow(self, t: float, dt: float) -> None: ...


class World:
    """It is also the robot's `Base`. The plume is fully grown at time 0."""

    def __init__(self, site: ControllerSettings, settings: WorldSettings, seed: int) -> None:
        self.seed = seed
        self.t = 0.0
        self.arena = Arena(site.arena)
        placing, blowing, releasing = (np.random.default_rng([seed, stream]) for stream in range(3))
        source, wind, start = draw_placement(site, settings, self.arena, placing)
        self.source = (source.x or 0.0, source.y or 0.0)
        self.leaking = source.rate > 0
        self.streakiness = settings.plume.streakiness
        self.air_speed = math.hypot(wind.speed or 0.0, site.robot.max_speed)  # typical, past the nose
        self.robot = Robot(site.robot, start)

        crossing_s = 1.3 * self.arena.diagonal / max(wind.speed or 0.0, 1e-3)
        steps = math.ceil(min(crossing_s, MAX_SPIN_UP_S) / SPIN_UP_STEP_S)
        self.wind = WindField(wind, blowing, start_t=-steps * SPIN_UP_STEP_S)
        margin = 1.0 + 0.1 * self.arena.diagonal  # puffs that leave may be blown back
        xmin, ymin, xmax, ymax = self.arena.bounds
        x, y = self.source
        region = (min(xmin, x) - margin, min(ymin, y) - margin, max(xmax, x) + margin, max(ymax, y) + margin)
        self.plume = Plume(source, settings.plume, self.wind, region, releasing)
        self.plume.advance(SPIN_UP_STEP_S, steps)
        self._followers: list[Follower] = []

    def attach(self, follower: Follower) -> None:
        self._followers.append(follower)

    def advance_to(self, t: float) -> None:
        while self.t < t - 1e-9:
            due_t = min([follower.due_t for follower in self._followers], default=t)
            end = max(min(t, due_t, self.t + MAX_STEP_S + 1e-9), self.t)
            dt, self.t = end - self.t, end
            self.robot.advance(dt)
            self.plume.advance(dt)
            for follower in self._followers:
                follower.follow(end, dt)

    def send(self, t: float, command: Command) -> Command:
        self.advance_to(t)
        self.robot.target = command
        return command
