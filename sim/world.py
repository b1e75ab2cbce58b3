"""One simulated site: wind, plume and robot on a common clock."""

import math
from typing import TYPE_CHECKING, Protocol

import numpy as np

from upwind.controller.arena import Arena
from upwind.controller.errors import InputError, suggest
from upwind.controller.kernels import Matrix
from upwind.controller.samples import Command
from upwind.controller.settings import ControllerSettings
from upwind.sim.landscape import Landscape
from upwind.sim.placement import draw_home, draw_placement
from upwind.sim.plume import Plume
from upwind.sim.robot import Robot
from upwind.sim.settings import WorldSettings
from upwind.sim.walls import Walls
from upwind.sim.wind import WindField

if TYPE_CHECKING:
    from upwind.sim.puff_plume import PuffPlume

MAX_STEP_S = 0.1
SPIN_UP_STEP_S = 0.25
MAX_SPIN_UP_S = 400.0


class Follower(Protocol):
    due_t: float  # the world takes care to stop at this time

    def follow(self, t: float, dt: float) -> None: ...


class World:
    """It is also the robot's `Base`. The plume is fully grown at time 0.

    With a landscape nothing leaks. `at_home` puts the robot at that landscape's home, on another day.
    """

    def __init__(
        self,
        site: ControllerSettings,
        settings: WorldSettings,
        seed: int,
        recorded_wind: Matrix | None = None,
        at_home: bool = False,
    ) -> None:
        self.seed = -1 - seed if at_home else seed  # of the sensors' noise
        self.t = 0.0
        self.arena = Arena(site.arena)
        placing, blowing, releasing = (np.random.default_rng([seed, stream]) for stream in range(3))
        source, wind, start = draw_placement(site, settings, self.arena, placing)
        rows = [(source.x, source.y, source.z, source.rate)]
        rows += [(other.x, other.y, other.z, other.rate) for other in settings.other_sources]
        self.landscape: Landscape | None = None
        if settings.landscape:
            noses = [*site.measuring("gas")]
            for name in settings.landscape.toward_deg.keys() - noses:
                raise InputError(f"world.landscape.toward_deg.{name}: no such sensor; {suggest(name, noses)}")
            home, start = draw_home(site, settings.landscape, self.arena, placing)
            weather = np.random.default_rng([seed, 4, at_home])
            self.landscape = Landscape(settings.landscape, noses, home, placing, weather)
            rows, start = [], (*home, 0.0) if at_home else start
        leaks = np.array([row for row in rows if row[3]], float).reshape(-1, 4)
        self.sources: list[tuple[float, float]] = [(x, y) for x, y in leaks[:, :2].tolist()]
        self.streakiness = settings.plume.streakiness
        self.air_speed = math.hypot(wind.speed or 0.0, site.robot.max_speed)  # typical, past the nose
        self.robot = Robot(site.robot, start)

        crossing_s = 1.3 * self.arena.diagonal / max(wind.speed or 0.0, 1e-3)
        steps = math.ceil(min(crossing_s, MAX_SPIN_UP_S) / SPIN_UP_STEP_S)
        walls = Walls(self.arena, site.arena.map is not None, self.sources)
        self.wind = WindField(wind, blowing, -steps * SPIN_UP_STEP_S, walls, recorded_wind)
        margin = 1.0 + 0.1 * self.arena.diagonal  # puffs that leave may be blown back
        corners = np.vstack([site.arena.outline(), leaks[:, :2]])
        (xmin, ymin), (xmax, ymax) = corners.min(axis=0) - margin, corners.max(axis=0) + margin
        duty = (source.on_s, source.off_s)
        self.plume: Plume | PuffPlume
        if settings.plume.model == "filaments":
            self.plume = Plume(leaks, settings.plume, self.wind, (xmin, ymin, xmax, ymax), releasing, duty)
        elif len(leaks) != 1 or leaks[0, 2] or source.off_s or self.arena.walls.size:
            raise InputError(
                "world.plume.model: puffs need one steady source at the nose's height, and no walls"
            )
        else:
            from upwind.sim import puff_plume  # only then are its kernels compiled

            self.plume = puff_plume.PuffPlume(
                leaks[0], self.wind, math.hypot(xmax - xmin, ymax - ymin), releasing
            )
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
