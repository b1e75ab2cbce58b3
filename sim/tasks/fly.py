"""The task of Singh et al. (2023): a fly senses wind and odour, and has 12 s to reach the source.

The body, the observations and the reward are those of the authors' code. Agents that start at about the same
time share a new plume, since moving a plume costs far more than moving an agent.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from upwind.controller.kernels import (
    Counter,
    Cube32,
    Indices,
    Matrix32,
    Vector32,
    inlined,
    kernel,
    new_record,
)
from upwind.sim.puffs import odour
from upwind.sim.randomness import new_counter, uniform
from upwind.sim.tasks import weather
from upwind.sim.tasks.base import ARRIVED, RUNNING, STRAYED, TOO_LATE, Task
from upwind.sim.tasks.weather import Condition, age, centreline_at, earliest_start, edges_at, grow, strayed_by

INPUTS = ("wind_forward", "wind_left", "log_odour")
HINTS = 6
STEP_S, STEPS = 0.04, 299
MAX_SPEED, MAX_TURN_RATE = 2.0, 3.125 * math.pi  # m/s through the air; rad/s
HOME_M, STRAY_M = 0.2, 2.0
FAINTEST = 1e-4
OFF_ODOUR_PENALTY = 5 / 30
NEAREST_START, FARTHEST_START, BESIDE_PLUME = 1.0, 8.5, 0.5  # m
ADMITTING_S = 1.0  # for which a new plume takes agents

AGENT = np.dtype(
    [*[(name, "f8") for name in ("x", "y", "yaw", "speed", "gain")], ("plume", "i8"), ("steps", "i8")]
)
Agents = Annotated[Any, AGENT, 1]
Plumes = Annotated[Any, weather.WEATHER, 1]
_RULES = np.dtype(
    [
        ("nearest", "f8"),
        ("farthest", "f8"),
        ("sharing", "i8"),
        ("off_odour_penalty", "f8"),
        ("newest", "i8"),
        ("used", "i8"),
    ]
)
Rules = Annotated[Any, _RULES, 0]


class FlyTask(Task):
    """Each plume draws one of `conditions`. Starts are in or beside it, up to `farthest` metres along x."""

    def __init__(
        self,
        agents: int,
        seed: int | Sequence[int],
        conditions: Sequence[Condition] = ("constant",),
        farthest: float = FARTHEST_START,
        off_odour_penalty: float = OFF_ODOUR_PENALTY,
        sharing: int = 32,  # agents on a plume
        hinted: bool = False,
    ) -> None:
        super().__init__(agents, len(INPUTS), HINTS if hinted else 0)
        self.rules = new_record(
            _RULES,
            nearest=NEAREST_START,
            sharing=sharing,
            farthest=farthest,
            off_odour_penalty=off_odour_penalty,
        )
        self.agents = np.zeros(agents, AGENT)
        # Room for a plume each; the memory of those that are never used is never touched.
        self.plumes = np.zeros(agents, weather.WEATHER)
        self.puffs = np.zeros((agents, 3, weather.CAPACITY), np.float32)
        self._conditions = np.array([weather.CONDITIONS.index(name) for name in conditions])
        self._counter = new_counter(np.random.default_rng(seed))
        self._state = (self.rules, self.agents, self.plumes, self.puffs, self._counter)
        self._results = (self.observations, self.hints, self.rewards, self.outcomes)

    def restart(self, which: NDArray[np.int64]) -> None:
        _restart(*self._state, *self._results, self._conditions, which)

    def step(self, actions: Matrix32) -> None:
        """The actions are speed, from none to full, and turn, from right to left."""
        _step(*self._state, *self._results, actions)

    def inputs(self) -> Matrix32:
        """Odour spans four decades, so it is taken as a logarithm: 0 for none, and from 1 at the faintest."""
        inputs = self.observations.copy()
        inputs[:, 2] = np.where(inputs[:, 2] > 0, 1 + 0.5 * np.log10(inputs[:, 2] / FAINTEST + 1e-9), 0)
        return inputs


class FlyTrials(FlyTask):
    """The paper's 240 test episodes on one plume: 2 times, 3 distances, 5 places across and 8 headings."""

    def __init__(self, condition: Condition, seed: int | Sequence[int]) -> None:
        super().__init__(240, seed, [condition])
        index = int(self._conditions[0])
        grow(self.plumes[0], self.puffs[0], self._counter, index, earliest_start(index), 1.0)
        self.plumes[1], self.puffs[1] = self.plumes[0], self.puffs[0]
        age(self.plumes[1], self.puffs[1], self._counter, 1.0)
        starts = []
        for plume in range(2):
            for x in (4.0, 6.0, 8.0):
                low, high = edges_at(self.plumes[plume], x)
                beside = [low - BESIDE_PLUME, low, (low + high) / 2, high, high + BESIDE_PLUME]
                across = np.linspace(low, high, 5) if condition.startswith("switch") else beside
                starts += [(x, y, k * math.pi / 4, 0.0, 1.0, plume, 0) for y in across for k in range(8)]
        self.agents[:], self.outcomes[:] = starts, RUNNING
        self.plumes["agents"][:2], self.rules["used"] = 120, 2
        _observe_all(self.agents, self.plumes, self.puffs, self.observations)


@inlined
def _observe(agent: Any, plume: Any, puffs: Matrix32, observation: Vector32) -> None:
    cos, sin = math.cos(agent.yaw), math.sin(agent.yaw)
    smelt = agent.gain * odour(plume, puffs, agent.x, agent.y)
    observation[0] = plume.u * cos + plume.v * sin - agent.speed
    observation[1] = plume.v * cos - plume.u * sin
    observation[2] = min(smelt, 1.0) if smelt >= FAINTEST else 0.0


@inlined
def _hint(agent: Any, plume: Any, puffs: Matrix32, out: Vector32) -> None:
    """The time, the distance, and how the fly lies and faces against the plume a little way up it."""
    if not len(out):
        return
    x, y = max(agent.x, 0.0), agent.y
    here, ahead = centreline_at(plume, puffs, x), centreline_at(plume, puffs, max(x - 0.7, 0.0))
    offset = math.tanh(2 * (y - here))
    bearing = math.atan2(ahead - y, max(x - 0.7, 0.0) - agent.x) - agent.yaw
    out[0], out[1] = 2 * agent.steps / STEPS - 1, math.sqrt(agent.x**2 + y**2) / 2 - 2
    out[2], out[3], out[4], out[5] = 2 * abs(offset) - 1, offset, math.cos(bearing), math.sin(bearing)


@kernel
def _observe_all(agents: Agents, plumes: Plumes, puffs: Cube32, observations: Matrix32) -> None:
    for index in range(len(agents)):
        agent = agents[index]
        _observe(agent, plumes[agent.plume], puffs[agent.plume], observations[index])


@kernel
def _restart(
    rules: Rules,
    agents: Agents,
    plumes: Plumes,
    puffs: Cube32,
    counter: Counter,
    observations: Matrix32,
    hints: Matrix32,
    rewards: Vector32,
    outcomes: Indices,
    conditions: Indices,
    which: Indices,
) -> None:
    for index in which:
        agent = agents[index]
        plumes[agent.plume].agents -= outcomes[index] == RUNNING
        plume = plumes[rules.newest]
        if not plume.agents or plume.admitted >= rules.sharing or plume.t > plume.opened_t + ADMITTING_S:
            rules.newest = 0
            while plumes[rules.newest].agents:
                rules.newest += 1
            rules.used = max(rules.used, rules.newest + 1)
            plume = plumes[rules.newest]
            condition = conditions[int(uniform(counter) * len(conditions))]
            phase = uniform(counter) * (1.0 if condition == weather.SWITCH_ONCE else weather.SWITCH_EVERY_S)
            side = math.copysign(1.0, uniform(counter) - 0.5)
            grow(plume, puffs[rules.newest], counter, condition, earliest_start(condition) + phase, side)
        plume.agents += 1
        plume.admitted += 1
        agent.plume, agent.steps, agent.speed = rules.newest, 0, 0.0
        agent.x = rules.nearest + uniform(counter) * (rules.farthest - rules.nearest)
        low, high = edges_at(plume, agent.x)
        agent.y = low - BESIDE_PLUME + uniform(counter) * (high - low + 2 * BESIDE_PLUME)
        agent.yaw, agent.gain = math.tau * uniform(counter), 0.5 + uniform(counter)
        outcomes[index] = RUNNING
        _hint(agent, plume, puffs[agent.plume], hints[index])
        _observe(agent, plume, puffs[agent.plume], observations[index])


@kernel
def _step(
    rules: Rules,
    agents: Agents,
    plumes: Plumes,
    puffs: Cube32,
    counter: Counter,
    observations: Matrix32,
    hints: Matrix32,
    rewards: Vector32,
    outcomes: Indices,
    actions: Matrix32,
) -> None:
    for slot in range(rules.used):
        if plumes[slot].agents:
            age(plumes[slot], puffs[slot], counter, STEP_S)
    for index in range(len(agents)):
        rewards[index] = 0.0
        if outcomes[index] != RUNNING:
            continue
        agent = agents[index]
        plume = plumes[agent.plume]
        before = math.sqrt(agent.x**2 + agent.y**2)
        agent.speed = MAX_SPEED * (min(max(actions[index, 0], -1.0), 1.0) + 1) / 2
        agent.yaw += MAX_TURN_RATE * min(max(actions[index, 1], -1.0), 1.0) * STEP_S
        agent.x += (agent.speed * math.cos(agent.yaw) + plume.u) * STEP_S
        agent.y += (agent.speed * math.sin(agent.yaw) + plume.v) * STEP_S
        agent.steps += 1
        _observe(agent, plume, puffs[agent.plume], observations[index])

        distance, smelt = math.sqrt(agent.x**2 + agent.y**2), observations[index, 2] > 0
        progress = 5 * (before - distance)
        reward = progress if smelt else min(progress, 0.0) - rules.off_odour_penalty
        reward += 101.0 if distance <= HOME_M else -1 / 30
        stray = 0.0 if smelt else strayed_by(plume, agent.x, agent.y)  # in a puff, a landmark is always near
        if distance <= HOME_M:
            outcomes[index] = ARRIVED
        elif stray > STRAY_M:
            outcomes[index] = STRAYED
            reward -= (5 * distance + stray) * (2.0 if agent.x < 0 else 1.0)
        elif agent.steps >= STEPS:
            outcomes[index] = TOO_LATE
        plume.agents -= outcomes[index] != RUNNING
        rewards[index] = reward
        _hint(agent, plume, puffs[agent.plume], hints[index])
