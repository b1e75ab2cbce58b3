"""Simulated missions."""

import math
from pathlib import Path

from upwind.api import Controller
from upwind.config import Config, resolve_config
from upwind.controller.kernels import compile_kernels
from upwind.controller.loop import SteppedClock, WallClock
from upwind.mission import Mission, Watcher
from upwind.result import Position, SimResult
from upwind.sim.sensors import simulate_sensors
from upwind.sim.sites import draw_site
from upwind.sim.world import World
from upwind.trace import Truth
from upwind.yaml_file import Document


def site_for_seed(config: Config, seed: int) -> Config:
    """One site of a suite of random ones; any other config is returned as it is."""
    if config.world.random_site is None:
        return config
    return resolve_config(Document(config.file, draw_site(config.model_dump(mode="json"), seed)), Path())


def simulate(
    config: Config,
    seed: int = 0,
    out: Path | str | None = None,
    *,
    picture: bool = False,
    realtime: bool = False,
    watch: Watcher | None = None,
) -> SimResult:
    """Run one mission. With `out`, write its log in that folder, and with `picture` a picture too."""
    config = site_for_seed(config, seed)
    controller = Controller(config, seed)
    with config.blamed():
        world = World(controller.settings, config.world, seed)
    sensors = simulate_sensors(controller.settings.sensors, config.world.sensors, world)
    compile_kernels()
    clock = WallClock(config.rate_hz) if realtime else SteppedClock(config.rate_hz)
    folder = None if out is None else Path(out)
    referee = Referee(world, config)
    with Mission(controller, "sim", folder, watch) as mission:
        for tick in mission.ticks(sensors, world, clock):
            referee.watch(tick.t)
        result = referee.result(mission)
        mission.finish(result, folder if picture else None, Truth(result.source, world.plume.raster))
    return result


class Referee:
    """Scores a mission against the truth."""

    def __init__(self, world: World, config: Config) -> None:
        self._world = world
        self._config = config
        self._tolerance_m = max(0.75, 0.025 * world.arena.diagonal)
        self.reached_s: float | None = None
        self.collided = False
        self._room = min(config.robot.radius, world.arena.clearance(*world.robot.pose[:2])) - 1e-3

    def watch(self, t: float) -> None:
        world = self._world
        x, y, _ = world.robot.pose
        if self.reached_s is None and world.leaking and math.dist((x, y), world.source) <= self._tolerance_m:
            self.reached_s = t
        self.collided = self.collided or world.arena.clearance(x, y) < self._room

    def result(self, mission: Mission) -> SimResult:
        world, estimate = self._world, mission.controller.estimate
        return SimResult(
            **mission.outcome(path_m=world.robot.path_m),
            source=Position(*world.source) if world.leaking else None,
            error_m=math.dist(estimate[:2], world.source) if estimate and world.leaking else None,
            reached_s=self.reached_s,
            tolerance_m=self._tolerance_m,
            time_limit_s=self._config.time_limit_s,
            collided=self.collided,
        )
