"""The kernels of the rover's task: driving, smelling and scoring one stride."""

import math
from typing import Annotated, Any

import numpy as np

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
)
from upwind.controller.navigation import TURN_GAIN, steering
from upwind.controller.neural.senses import SENSES, end_stride, note_gas, step_ahead
from upwind.controller.perception.airflow import STEP_S, averaged, meander_of
from upwind.controller.perception.detector import DETECTOR, VERDICT, add_reading
from upwind.controller.perception.pipeline import CLEAR_RISE, TRANSPORT_S
from upwind.sim.plume import PlumeState, advance_plume, expose
from upwind.sim.randomness import three_normals
from upwind.sim.robot import approach
from upwind.sim.sensors import ELEMENT, WIND_NOISE, add_streaks, converted, drifted, respond
from upwind.sim.tasks.base import ARRIVED, CUT_SHORT, RUNNING
from upwind.sim.wind import WindState, wind_at

TICK_S, TICKS_A_PLUME_STEP, MOMENTS_A_TICK = 0.1, 5, 2
WARM_UP_TICKS = 45
WHIFFS_TO_LOCATE, WHIFF_STRIDES = 5, 3.0  # strides with gas, and how near to the source they must be
STRIDE_COST, NEAR_REWARD, WHIFF_REWARD = 0.01, 1.0, 0.2
HINTS = 9

_BODY = ("v", "w", "t", "drift", "variance", "source_x", "source_y", "goal_x", "goal_y", "from_x", "from_y")
AGENT = np.dtype(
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
SENSOR_TRAITS = ("gain", "baseline", "noise", "drift", "step", "ceiling")
SITE = np.dtype(
    [
        *[(name, "f8") for name in (*_ROBOT, *SENSOR_TRAITS, "length", "width", "streakiness", "air_speed")],
        *[(name, "f8") for name in ("stride_s", "time_limit_s", "strength", "has_vane")],
    ]
)
Agents = Annotated[Any, AGENT, 1]
SiteState = Annotated[Any, SITE, 0]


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
def start_episode(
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
def take_stride(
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
