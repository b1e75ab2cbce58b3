"""A wheeled robot's search, with the simulator's plume and sensor and the controller's own perception.

Agents share a site's wind and plume, but each has its own fence round them, so each has its own source place.
The belief is too costly to run here. In its stead an episode ends once the robot has come near the source and
has smelt enough there to locate it.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from upwind.controller.arena import Arena
from upwind.controller.errors import InputError
from upwind.controller.kernels import (
    Matrix32,
    new_record,
)
from upwind.controller.navigation import Navigator
from upwind.controller.neural.senses import INPUTS, SENSES
from upwind.controller.perception.airflow import Airflow
from upwind.controller.perception.detector import new_state
from upwind.controller.searching.search import default_precision, search_speed
from upwind.controller.settings import ArenaSettings, ControllerSettings
from upwind.sim.plume import Plume
from upwind.sim.sensors import gas_traits
from upwind.sim.settings import SensorModel, WorldSettings
from upwind.sim.sites import weakest_rate
from upwind.sim.tasks.base import CUT_SHORT, RUNNING, Task
from upwind.sim.tasks.rover_steps import (
    AGENT,
    HINTS,
    MOMENTS_A_TICK,
    SENSOR_TRAITS,
    SITE,
    WARM_UP_TICKS,
    start_episode,
    take_stride,
)
from upwind.sim.world import World

AGENTS_A_SITE = 32
SITE_STRIDES = 600  # after which another is drawn
DrawSite = Callable[[np.random.Generator], tuple[ControllerSettings, WorldSettings]]


class _Site:
    def __init__(self, site: ControllerSettings, settings: WorldSettings, seed: int) -> None:
        if not site.arena.bounds or site.arena.holes:
            raise InputError(
                "arena: a rover trains within plain bounds, without holes; it then runs in any arena"
            )
        if (
            not settings.source.rate
            or settings.other_sources
            or settings.landscape
            or settings.plume.model != "filaments"
        ):
            raise InputError("world: a rover trains on one leak and its filament plume")
        length, width = np.ptp(site.arena.outline(), axis=0).tolist()
        arena = Arena(ArenaSettings(bounds=(0, 0, length, width)))
        robot = site.robot.model_copy(update={"start": None})
        around = site.model_copy(
            update={"arena": ArenaSettings(bounds=(-length, -width, length, width)), "robot": robot}
        )
        centred = settings.model_copy(
            update={"source": settings.source.model_copy(update={"x": 0.0, "y": 0.0})}
        )
        world = World(around, centred, seed)
        assert isinstance(world.plume, Plume)
        self.parts = (*world.plume.parts, arena.edges)

        name, nose = next(iter(site.measuring("gas").items()))
        traits = gas_traits(nose, settings.sensors.get(name, SensorModel()))
        stride, speed = default_precision(arena.diagonal), search_speed(site, arena.diagonal)
        self.state = new_record(
            SITE,
            **{key: traits[key] for key in SENSOR_TRAITS},
            speed=speed,
            accel=robot.max_accel,
            turn_rate=robot.max_turn_rate,
            turn_accel=world.robot.max_turn_accel,
            nose_x=nose.mount[0],
            nose_y=nose.mount[1],
            length=length,
            width=width,
            streakiness=world.streakiness,
            air_speed=world.air_speed,
            stride_s=stride / speed,
            time_limit_s=site.time_limit_s,
            strength=math.log10(
                settings.source.rate / weakest_rate(nose.kind, settings.wind, settings.plume)
            ),
            has_vane=bool(site.measuring("wind")),
        )
        keep_out = Navigator(arena, robot, site.rate_hz).keep_out
        self.newcomer = new_record(AGENT, detector=new_state(nose))
        for key in ("rise_s", "recovery_s", "exponent"):
            self.newcomer["element"][key] = traits[key]
        u, v = Airflow(site.wind).mean
        wind = {"mean_u": u, "mean_v": v, "recent_u": u, "recent_v": v}
        self.newcomer["senses"] = new_record(
            SENSES, stride=stride, stride_s=stride / speed, diagonal=arena.diagonal, keep_out=keep_out, **wind
        )


class RoverTask(Task):
    """`draw` gives one site of a suite. A step is one stride, which takes its own time on each site.

    With `renewing`, sites are replaced in turn, which cuts short the episodes on them. A lone agent gets a
    new site for each episode instead.
    """

    def __init__(self, agents: int, seed: int | Sequence[int], draw: DrawSite, renewing: bool = True) -> None:
        super().__init__(agents, len(INPUTS), HINTS)
        self._rng, self._draw = np.random.default_rng(seed), draw
        self._sites = [self._new_site() for _ in range(math.ceil(agents / AGENTS_A_SITE))]
        self._site_of = np.zeros(agents, np.int64)
        self._strides, self._renewing = 0, renewing and agents > 1
        self.agents = np.zeros(agents, AGENT)
        ppm = np.zeros(WARM_UP_TICKS * MOMENTS_A_TICK)
        self._arrays = (ppm, self.agents, self.observations, self.hints, self.rewards, self.outcomes)

    def _new_site(self) -> _Site:
        return _Site(*self._draw(self._rng), int(self._rng.integers(2**53)))

    def restart(self, which: NDArray[np.int64]) -> None:
        """Sites are chosen evenly. Were an agent to stay on its site, easy sites would get most episodes."""
        for index, (choice, *shares) in zip(
            which.tolist(), self._rng.random((len(which), 6)).tolist(), strict=True
        ):
            self._site_of[index] = choice = int(choice * len(self._sites))
            if len(self.agents) == 1:
                self._sites[0] = self._new_site()
            site = self._sites[choice]
            self.agents[index] = site.newcomer
            start_episode(*site.parts, site.state, *self._arrays, index, *shares)

    def step(self, actions: Matrix32) -> None:
        running = self.outcomes == RUNNING
        self.rewards[:] = 0
        self._strides += 1
        for number, site in enumerate(self._sites):
            members = np.flatnonzero(running & (self._site_of == number))
            if len(members):
                take_stride(*site.parts, site.state, *self._arrays, members, actions)
            if self._renewing and self._strides % SITE_STRIDES == number * SITE_STRIDES // len(self._sites):
                self.outcomes[members] = np.where(self.outcomes[members], self.outcomes[members], CUT_SHORT)
                self._sites[number] = self._new_site()
