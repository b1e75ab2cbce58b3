"""Simulated missions."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from upwind.api import Controller
from upwind.config import Config, require_loaded, resolve_config
from upwind.controller.errors import InputError
from upwind.controller.homing.task import home_precision
from upwind.controller.kernels import Matrix, compile_kernels
from upwind.controller.loop import SteppedClock, WallClock
from upwind.files.yaml_file import Document
from upwind.logs.outside.columns import TimeColumn
from upwind.logs.outside.table import read_table
from upwind.missions.home_simulation import raised_at_home
from upwind.missions.mission import Mission, Watcher
from upwind.missions.result import Position, SimResult
from upwind.missions.trace import Truth
from upwind.sim.sensors import simulate_sensors
from upwind.sim.settings import Recording
from upwind.sim.sites import draw_site
from upwind.sim.wind import RECORDING_STEP_S
from upwind.sim.world import World


def site_for_seed(config: Config, seed: int) -> Config:
    """One site of a suite of random ones, and under homing a robot that knows its home."""
    require_loaded(config)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed {seed!r}: it must be a whole number, 0 or more")
    if config.world.random_site:
        config = resolve_config(
            Document(config.file, draw_site(config.model_dump(mode="json"), seed)), Path()
        )
    if config.homing:
        return raised_at_home(config, seed)
    if config.world.landscape:
        raise InputError(
            f"{config.file}: world.landscape: it has no source for '{config.policy.name}' to find"
        )
    return config


def build_world(config: Config, seed: int) -> World:
    recording = config.world.wind.recording
    with config.blamed():
        return World(config, config.world, seed, _read_wind(recording) if recording else None)


@lru_cache(maxsize=4)
def _read_wind(recording: Recording) -> Matrix:
    """On an even time step, with gaps bridged."""
    time = TimeColumn(column=recording.time, unit="date" if recording.dates else "s")
    table = read_table(Path(recording.file), time, [recording.u, recording.v])
    u, v = table.columns[recording.u], table.columns[recording.v]
    seconds = table.seconds[np.isfinite(u + v)]
    if not len(seconds) or not 10 <= np.ptp(seconds) <= 1e6:
        raise InputError(f"world.wind.recording: {recording.file} must hold between 10 s and 11 days of wind")
    even = np.arange(seconds[0], seconds[-1], RECORDING_STEP_S)
    return np.column_stack([np.interp(even, seconds, values[np.isfinite(u + v)]) for values in (u, v)])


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
    world = build_world(config, seed)
    sensors = simulate_sensors(controller.settings.sensors, config.world.sensors, world)
    compile_kernels()
    clock = WallClock(config.rate_hz) if realtime else SteppedClock(config.rate_hz)
    folder = None if out is None else Path(out)
    referee = Referee(world, config)
    with Mission(controller, "sim", folder, watch) as mission:
        for tick in mission.ticks(sensors, world, clock):
            referee.watch(tick.t)
        result = referee.result(mission)
        mission.finish(
            result, folder if picture else None, Truth(result.source, world.plume.raster, world.landscape)
        )
    return result


def simulate_one_of_many(config: Config, seed: int, among: str = "") -> SimResult:
    """An error says which mission it came from. `among` names the scenario, where there are several."""
    which = f"seed {seed} of {among}" if among else f"seed {seed}"
    try:
        return simulate(config, seed)
    except InputError as error:
        raise InputError(f"{error} (in {which})") from None
    except Exception as error:
        error.add_note(f"in {which}")
        raise


class Referee:
    """Scores a mission against the truth. A leak that the config excludes does not count."""

    def __init__(self, world: World, config: Config) -> None:
        self._world = world
        self._config = config
        self._tolerance_m = max(0.75, 0.025 * world.arena.diagonal)
        self._sources = [
            source
            for source in world.sources
            if all(math.dist(source, known) > self._tolerance_m for known in config.declare.exclude)
        ]
        if world.landscape:
            self._tolerance_m, self._sources = home_precision(config, world.arena), [world.landscape.home]
        self.reached_s: float | None = None
        self.collided = False
        self._room = min(config.robot.radius, world.arena.clearance(*world.robot.pose[:2])) - 1e-3

    def watch(self, t: float) -> None:
        x, y, _ = self._world.robot.pose
        if self.reached_s is None and any(math.dist((x, y), at) <= self._tolerance_m for at in self._sources):
            self.reached_s = t
        self.collided = self.collided or self._world.arena.clearance(x, y) < self._room

    def result(self, mission: Mission) -> SimResult:
        estimate = mission.controller.estimate
        place = estimate[:2] if estimate else self._world.robot.pose[:2]
        source = min(self._sources, key=lambda at: math.dist(at, place), default=None)
        return SimResult(
            **mission.outcome(path_m=self._world.robot.path_m),
            source=source and Position(*source),
            error_m=source and math.dist(place, source),
            reached_s=self.reached_s,
            tolerance_m=self._tolerance_m,
            time_limit_s=self._config.time_limit_s,
            collided=self.collided,
        )
