"""A wheeled robot's search, with the simulator's plume and sensor and the controller's own perception.

Agents share a site's wind and plume, but each has its own fence round them, so each has its own source place.
The belief is too costly to run here. In its stead an episode ends once the robot has come near the source and
has smelt enough there to locate it.
"""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from upwind.controller.arena import Arena
from upwind.controller.errors import InputError
from upwind.controller.kernels import (
    Counter,
    Cube32,
    Indices,
    Matrix,
    Matrix32,
    Vector,
    Vector32,
    inlined,
    kernel,
    new_record,
)
from upwind.controller.navigation import TURN_GAIN, Navigator, steering
from upwind.controller.neural.senses import INPUTS, SENSES, end_stride, note_gas, step_ahead
from upwind.controller.perception.airflow import STEP_S, Airflow, averaged, meander_of
from upwind.controller.perception.detector import DETECTOR, VERDICT, add_reading, new_state
from upwind.controller.perception.pipeline import CLEAR_RISE, TRANSPORT_S
from upwind.controller.searching.search import default_precision, search_speed
from upwind.controller.settings import ArenaSettings, ControllerSettings
from upwind.sim.plume import Plume, PlumeState, advance_plume, expose
from upwind.sim.randomness import three_normals
from upwind.sim.robot import approach
from upwind.sim.sensors import ELEMENT, WIND_NOISE, add_streaks, converted, drifted, gas_traits, respond
from upwind.sim.settings import SensorModel, WorldSettings
from upwind.sim.sites import weakest_rate
from upwind.sim.tasks.base import ARRIVED, CUT_SHORT, RUNNING, Task
from upwind.sim.wind import WindState, wind_at
from upwind.sim.world import World

TICK_S, TICKS_A_PLUME_STEP, MOMENTS_A_TICK = 0.1, 5, 2
WARM_UP_TICKS = 45
AGENTS_A_SITE = 32
SITE_STRIDES = 600  # after which another is drawn
WHIFFS_TO_LOCATE, WHIFF_STRIDES = 5, 3.0  # strides with gas, and how near to the source they must be
STRIDE_COST, NEAR_REWARD, WHIFF_REWARD = 0.01, 1.0, 0.2
HINTS = 9

_BODY = ("v", "w", "t", "drift", "variance", "source_x", "source_y", "goal_x", "goal_y", "from_x", "from_y")
_AGENT = np.dtype(
    [
        ("senses", SENSES),
        ("detector", DETECTOR),
        ("element", ELEMENT),
        *[(name, "f8") for name in _BODY],
        *[(name, "i8") for name in ("wind_steps", "near", "near_whiffs")],
    ],
    align=True,
)
_ROBOT = ("speed", "accel", "turn_rate", "turn_accel", "nose_x", "nose_y")
_SENSOR = ("gain", "baseline", "noise", "drift", "step", "ceiling")
_SITE = np.dtype(
    [
        *[(name, "f8") for name in (*_ROBOT, *_SENSOR, "length", "width", "streakiness", "air_speed")],
        *[(name, "f8") for name in ("stride_s", "time_limit_s", "strength", "has_vane")],
    ]
)
Agents = Annotated[Any, _AGENT, 1]
SiteState = Annotated[Any, _SITE, 0]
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
            _SITE,
            **{key: traits[key] for key in _SENSOR},
            **dict(
                zip(
                    _ROBOT,
                    (
                        speed,
                        robot.max_accel,
                        robot.max_turn_rate,
                        world.robot.max_turn_accel,
                        *nose.mount[:2],
                    ),
                    strict=True,
                )
            ),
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
        self.keep_out = Navigator(arena, robot, site.rate_hz).keep_out
        self.newcomer = new_record(_AGENT, detector=new_state(nose))
        for key in ("rise_s", "recovery_s", "exponent"):
            self.newcomer["element"][key] = traits[key]
        wind = Airflow(site.wind).mean
        senses = dict(stride=stride, stride_s=stride / speed, diagonal=arena.diagonal, keep_out=self.keep_out)  # noqa: C408
        senses |= dict(zip(("mean_u", "mean_v", "recent_u", "recent_v"), wind * 2, strict=True))
        self.newcomer["senses"] = new_record(SENSES, **senses)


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
        self.agents = np.zeros(agents, _AGENT)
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
            _start(*site.parts, site.state, *self._arrays, index, *shares)

    def step(self, actions: Matrix32) -> None:
        running = self.outcomes == RUNNING
        self.rewards[:] = 0
        self._strides += 1
        for number, site in enumerate(self._sites):
            members = np.flatnonzero(running & (self._site_of == number))
            if len(members):
                _stride(*site.parts, site.state, *self._arrays, members, actions)
            if self._renewing and self._strides % SITE_STRIDES == number * SITE_STRIDES // len(self._sites):
                self.outcomes[members] = np.where(self.outcomes[members], self.outcomes[members], CUT_SHORT)
                self._sites[number] = self._new_site()


@inlined
def _drive(site: SiteState, agent: Any, dt: float) -> None:
    s = agent.senses
    dx, dy, cos, sin = agent.goal_x - s.x, agent.goal_y - s.y, math.cos(s.yaw), math.sin(s.yaw)
    distance, error = math.sqrt(dx * dx + dy * dy), math.atan2(dy * cos - dx * sin, dx * cos + dy * sin)
    v, w = steering(error, distance, site.speed, site.turn_rate, TURN_GAIN)
    if distance < 0.3 * site.speed:
        v = w = 0.0
    agent.v = approach(agent.v, v, site.speed, site.accel * dt)
    agent.w = approach(agent.w, w, site.turn_rate, site.turn_accel * dt)
    s.x, s.y = _fenced(site, s, s.x + agent.v * cos * dt, s.y + agent.v * sin * dt)
    s.yaw += agent.w * dt
    agent.near |= (s.x - agent.source_x) ** 2 + (s.y - agent.source_y) ** 2 <= s.stride**2


@inlined
def _fenced(site: SiteState, s: Any, x: float, y: float) -> tuple[float, float]:
    return min(max(x, s.keep_out), site.length - s.keep_out), min(max(y, s.keep_out), site.width - s.keep_out)


@kernel
def _sense(
    plume: PlumeState,
    puffs: Matrix,
    counter: Counter,
    wind: WindState,
    patterns: Cube32,
    walls: Cube32,
    frame: Vector,
    site: SiteState,
    ppm: Vector,
    agents: Agents,
    index: int,
    seconds: float,
) -> None:
    """Read the nose and the vane over the last `seconds`, in which the nose has come from its last place."""
    agent = agents[index]
    s, detector, ticks = agent.senses, agent.detector, len(ppm) // MOMENTS_A_TICK
    cos, sin = math.cos(s.yaw), math.sin(s.yaw)
    x, y = s.x + site.nose_x * cos - site.nose_y * sin, s.y + site.nose_x * sin + site.nose_y * cos
    vx, vy = ((x - agent.from_x) / seconds, (y - agent.from_y) / seconds) if agent.t else (0.0, 0.0)
    agent.from_x, agent.from_y = x, y
    expose(plume, puffs, walls, frame, x - agent.source_x, y - agent.source_y, vx, vy, seconds, ppm)
    add_streaks(agent.element, counter, ppm, site.streakiness, site.air_speed * seconds)
    agent.t += seconds
    for tick in range(ticks):
        response = respond(
            agent.element, ppm[tick * MOMENTS_A_TICK : (tick + 1) * MOMENTS_A_TICK], seconds / ticks
        )
        noise, wander, _ = three_normals(counter)
        agent.drift = drifted(agent.drift, site.drift, ticks / seconds, wander)
        value = site.baseline + site.gain * response + agent.drift + site.noise * noise
        t = agent.t - seconds * (ticks - 1 - tick) / ticks
        if add_reading(detector, t, converted(value, site.step, site.ceiling)) == VERDICT:
            ago = agent.t - detector.out_t + TRANSPORT_S
            note_gas(
                s,
                x - vx * ago,
                y - vy * ago,
                detector.out_strength,
                detector.out_rise,
                detector.out_level,
                detector.out_masked,
            )

    u, v = wind_at(wind, patterns, s.x - agent.source_x, s.y - agent.source_y)
    mean, recent = (s.mean_u, s.mean_v), (s.recent_u, s.recent_v)
    while site.has_vane and agent.wind_steps * STEP_S < agent.t:
        agent.wind_steps += 1
        first, second, _ = three_normals(counter)
        noise = WIND_NOISE * math.sqrt(TICK_S / STEP_S)
        mean, recent, agent.variance = averaged(
            mean if agent.wind_steps > 1 else (u, v),
            recent,
            agent.variance,
            agent.wind_steps,
            u + noise * first,
            v + noise * second,
        )
    (s.mean_u, s.mean_v), (s.recent_u, s.recent_v) = mean, recent
    s.meander = meander_of(mean, agent.variance, agent.wind_steps)


@inlined
def _hint(site: SiteState, agent: Any, out: Vector32) -> None:
    s = agent.senses
    toward, dx, dy = math.atan2(s.mean_v, s.mean_u), agent.source_x - s.x, agent.source_y - s.y
    along, across = (
        dx * math.cos(toward) + dy * math.sin(toward),
        dy * math.cos(toward) - dx * math.sin(toward),
    )
    distance = math.hypot(dx, dy) + 2 * s.stride
    out[0], out[1], out[2], out[3] = (
        3 * along / s.diagonal,
        3 * across / s.diagonal,
        along / distance,
        across / distance,
    )
    out[4], out[5] = math.log(distance / s.stride) - 2, site.strength - 1.5
    out[6], out[7], out[8] = agent.near, agent.near_whiffs / WHIFFS_TO_LOCATE, abs(across) / distance


@kernel
def _start(
    plume: PlumeState,
    puffs: Matrix,
    sources: Matrix,
    counter: Counter,
    wind: WindState,
    patterns: Cube32,
    shifts: Matrix,
    recording: Matrix,
    walls: Cube32,
    frame: Vector,
    fence: Matrix,
    site: SiteState,
    ppm: Vector,
    agents: Agents,
    observations: Matrix32,
    hints: Matrix32,
    rewards: Vector32,
    outcomes: Indices,
    index: int,
    x: float,
    y: float,
    yaw: float,
    source_x: float,
    source_y: float,
) -> None:
    """The last five are shares of their ranges."""
    agent = agents[index]
    s = agent.senses
    length, width = site.length - 2 * s.keep_out, site.width - 2 * s.keep_out
    s.x, s.y, s.yaw = s.keep_out + x * length, s.keep_out + y * width, yaw * math.tau
    agent.source_x, agent.source_y = s.keep_out + source_x * length, s.keep_out + source_y * width
    _sense(
        plume, puffs, counter, wind, patterns, walls, frame, site, ppm, agents, index, WARM_UP_TICKS * TICK_S
    )
    end_stride(s, fence, observations[index])
    _hint(site, agent, hints[index])
    outcomes[index] = RUNNING


@kernel
def _stride(
    plume: PlumeState,
    puffs: Matrix,
    sources: Matrix,
    counter: Counter,
    wind: WindState,
    patterns: Cube32,
    shifts: Matrix,
    recording: Matrix,
    walls: Cube32,
    frame: Vector,
    fence: Matrix,
    site: SiteState,
    ppm: Vector,
    agents: Agents,
    observations: Matrix32,
    hints: Matrix32,
    rewards: Vector32,
    outcomes: Indices,
    members: Indices,
    actions: Matrix32,
) -> None:
    for index in members:
        agent = agents[index]
        dx, dy = step_ahead(agent.senses, float(actions[index, 0]), float(actions[index, 1]))
        agent.goal_x, agent.goal_y = _fenced(site, agent.senses, agent.senses.x + dx, agent.senses.y + dy)
        rewards[index] = -STRIDE_COST - NEAR_REWARD * agent.near
    steps = math.ceil(site.stride_s / (TICK_S * TICKS_A_PLUME_STEP) - 1e-6)
    seconds = site.stride_s / steps
    ticks = max(round(seconds / TICK_S), 1)
    for _ in range(steps):
        advance_plume(
            plume, puffs, sources, counter, wind, patterns, shifts, recording, walls, frame, seconds, 1
        )
        for index in members:
            for _ in range(ticks):
                _drive(site, agents[index], seconds / ticks)
            moments = ppm[: ticks * MOMENTS_A_TICK]
            _sense(plume, puffs, counter, wind, patterns, walls, frame, site, moments, agents, index, seconds)
    for index in members:
        agent = agents[index]
        s = agent.senses
        close = math.hypot(s.x - agent.source_x, s.y - agent.source_y) < WHIFF_STRIDES * s.stride
        telling = close and s.rise > CLEAR_RISE and agent.near_whiffs < WHIFFS_TO_LOCATE
        agent.near_whiffs += telling
        rewards[index] += NEAR_REWARD * agent.near + WHIFF_REWARD * telling
        if agent.near and agent.near_whiffs == WHIFFS_TO_LOCATE:
            outcomes[index] = ARRIVED
        elif agent.t > site.time_limit_s:
            outcomes[index] = CUT_SHORT
        end_stride(s, fence, observations[index])
        _hint(site, agent, hints[index])
