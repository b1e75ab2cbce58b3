"""Simulated sensors, each with its own rate, latency and dropouts."""

import math
from abc import ABC, abstractmethod
from collections import deque
from random import Random
from typing import Annotated, Any

import numpy as np

from upwind.controller.kernels import Counter, Vector, kernel, new_record, shared
from upwind.controller.perception.frames import Placement, apparent_wind, compose, rotate, wrap
from upwind.controller.samples import Gas, Pose, Sample, Wind
from upwind.controller.settings import SensorSettings
from upwind.sim.randomness import new_counter, three_normals
from upwind.sim.settings import SensorModel
from upwind.sim.world import World

EXPOSURE_STEP_S = 0.02
STREAK_M, PATCH_M = 0.2, 3.0  # correlation lengths, chosen to match whiffs measured outdoors
DRIFT_S = 300.0  # correlation time of the baseline
WIND_NOISE = 0.04  # m/s

# A MOX sensor on a 10-bit converter (counts), a PID (ppm), and two slow kinds (ppm).
_FIELDS = ("rise_s", "recovery_s", "exponent", "gain", "baseline", "noise", "drift", "step", "ceiling")
GAS_DEFAULTS = {
    "mox": dict(zip(_FIELDS, (2.0, 10.0, 0.6, 100.0, 150.0, 1.0, 5.0, 1.0, 1023.0), strict=True)),
    "pid": dict(zip(_FIELDS, (0.1, 0.1, 1.0, 1.0, 0.1, 0.01, 0.01, 0.001, 200.0), strict=True)),
    "ndir": dict(zip(_FIELDS, (4.0, 4.0, 1.0, 200.0, 420.0, 3.0, 5.0, 1.0, 10_000.0), strict=True)),
    "electrochemical": dict(zip(_FIELDS, (12.0, 15.0, 1.0, 1.0, 0.5, 0.01, 0.03, 0.001, 100.0), strict=True)),
}


def gas_traits(settings: SensorSettings, model: SensorModel) -> dict[str, float]:
    return GAS_DEFAULTS[settings.kind] | model.model_dump(include=set(_FIELDS), exclude_none=True)


class SimulatedSensor(ABC):
    """A sample is stamped when it arrives, as on a serial port, so latency is hidden from the controller."""

    def __init__(self, name: str, settings: SensorSettings, model: SensorModel, world: World) -> None:
        self.name = name
        self.due_t = 0.0
        self._settings = settings
        self._model = model
        self._world = world
        self._rng = Random(f"{world.seed} {name}")
        self._taken = 0
        self._in_flight: deque[Sample] = deque()
        world.attach(self)

    def poll(self, t: float) -> list[Sample]:
        self._world.advance_to(t)
        arrived = []
        while self._in_flight and self._in_flight[0].t <= t + 1e-9:
            arrived.append(self._in_flight.popleft())
        return arrived

    def follow(self, t: float, dt: float) -> None:
        """Called by the world after each of its steps."""
        if t >= self.due_t - 1e-9:
            model = self._model
            sample = self._measure(self.due_t + model.latency_s)
            lost = model.dropout and self._rng.random() < model.dropout
            if not lost and not (model.outages and any(start <= t < end for start, end in model.outages)):
                self._in_flight.append(sample)
            self._taken += 1
            self.due_t = self._taken / model.rate_hz

    @abstractmethod
    def _measure(self, stamp: float) -> Sample: ...


ELEMENT = np.dtype(
    [(name, "f8") for name in ("rise_s", "recovery_s", "exponent", "response", "streak", "patch")]
)
Element = Annotated[Any, ELEMENT, 0]


@kernel
def add_streaks(element: Element, counter: Counter, ppm: Vector, deviation: float, swept_m: float) -> None:
    """Real gas comes in streaks within patches: a log-normal factor of mean 1 along the air that passes."""
    streak_kept, patch_kept = (
        math.exp(-swept_m / len(ppm) / STREAK_M),
        math.exp(-swept_m / len(ppm) / PATCH_M),
    )
    for moment in range(len(ppm)):
        first, second, _ = three_normals(counter)
        element.streak = streak_kept * element.streak + math.sqrt(1 - streak_kept**2) * first
        element.patch = patch_kept * element.patch + math.sqrt(1 - patch_kept**2) * second
        ppm[moment] *= math.exp(deviation * (0.6 * element.streak + 0.8 * element.patch) - deviation**2 / 2)


@kernel
def respond(element: Element, ppm: Vector, dt: float) -> float:
    """A power law above 1 ppm, linear below it, behind a first-order lag with two time constants."""
    rising = 1 - math.exp(-dt / len(ppm) / element.rise_s)
    falling = 1 - math.exp(-dt / len(ppm) / element.recovery_s)
    for moment in range(len(ppm)):
        gap = (1 + ppm[moment]) ** element.exponent - 1 - element.response
        element.response += gap * (rising if gap > 0 else falling)
    response: float = element.response
    return response


@shared
def drifted(drift: float, deviation: float, rate_hz: float, normal: float) -> float:
    kept = math.exp(-1 / (rate_hz * DRIFT_S))
    return kept * drift + normal * (deviation * math.sqrt(1 - kept * kept))


@shared
def converted(value: float, step: float, ceiling: float) -> float:
    return min(max(round(value / step) * step if step else value, 0.0), ceiling)


class GasSensor(SimulatedSensor):
    def __init__(self, name: str, settings: SensorSettings, model: SensorModel, world: World) -> None:
        self._traits = gas_traits(settings, model)
        self._element = new_record(ELEMENT, **{key: self._traits[key] for key in _FIELDS[:3]})
        self._ppm = np.empty(16)
        self._response = 0.0
        self._drift = 0.0
        super().__init__(name, settings, model, world)
        self._counter = new_counter(np.random.default_rng(self._rng.getrandbits(64)))

    def follow(self, t: float, dt: float) -> None:
        x, y, _ = compose(self._world.robot.pose, self._settings.mount)
        ppm = self._ppm[: max(round(dt / EXPOSURE_STEP_S), 1)]
        world = self._world
        if world.landscape:
            ppm.fill(world.landscape.ppm(self.name, x, y, t))
            if not self._taken:  # the odours were there before the mission began
                respond(self._element, np.full(1, world.landscape.level(self.name, x, y, t)), math.inf)
        else:
            world.plume.exposure(x, y, dt, ppm)
            add_streaks(self._element, self._counter, ppm, world.streakiness, world.air_speed * dt)
        self._response = respond(self._element, ppm, dt)
        super().follow(t, dt)

    def _measure(self, stamp: float) -> Gas:
        traits, settings, gauss = self._traits, self._settings, self._rng.gauss
        self._drift = drifted(self._drift, traits["drift"], self._model.rate_hz, gauss(0, 1))
        baseline = traits["baseline"]
        value = baseline + traits["gain"] * self._response
        if settings.warmup_s:
            value += 0.5 * baseline * math.exp(-8 * stamp / settings.warmup_s)
        if settings.falls_with_gas:
            value = baseline * baseline / value  # resistance is the inverse of conductance
        value += self._drift + gauss(0, traits["noise"])
        return Gas(stamp, self.name, converted(value, traits["step"], traits["ceiling"]))


class Anemometer(SimulatedSensor):
    def _measure(self, stamp: float) -> Wind:
        robot, mount = self._world.robot, self._settings.mount
        x, y, _ = compose(robot.pose, mount)
        u, v = apparent_wind(*self._world.wind.at(x, y), robot.pose[2], robot.velocity, mount)
        noise = WIND_NOISE if self._model.noise is None else self._model.noise
        return Wind(stamp, self.name, self._rng.gauss(u, noise), self._rng.gauss(v, noise))


class PoseSensor(SimulatedSensor):
    """Exact, noisy, or dead reckoning whose position and heading errors grow with the distance driven."""

    HEADING_DRIFT = 0.05  # rad of heading error for each metre of position error

    def __init__(self, name: str, settings: SensorSettings, model: SensorModel, world: World) -> None:
        self._true = self._reckoned = world.robot.pose
        self._variance = 0.0
        self._lever = (0.0, 0.0)  # covariance of position with heading error
        self._heading_variance = 0.0
        super().__init__(name, settings, model, world)

    def _measure(self, stamp: float) -> Pose:
        pose, noise = self._world.robot.pose, self._model.noise or 0.0
        x, y, yaw = self._reckon(pose) if self._model.odometry_drift else pose
        if noise:
            x, y = self._rng.gauss(x, noise), self._rng.gauss(y, noise)
        return Pose(stamp, x, y, wrap(yaw), self.name, math.sqrt(self._variance + noise * noise))

    def _reckon(self, pose: Placement) -> Placement:
        heading_error = self._reckoned[2] - self._true[2]
        dx, dy = rotate(pose[0] - self._true[0], pose[1] - self._true[1], heading_error)
        deviation = self._model.odometry_drift * math.sqrt(math.hypot(dx, dy))
        gauss, (lever_x, lever_y) = self._rng.gauss, self._lever
        self._true = pose
        self._reckoned = (
            self._reckoned[0] + gauss(dx, deviation),
            self._reckoned[1] + gauss(dy, deviation),
            pose[2] + gauss(heading_error, self.HEADING_DRIFT * deviation),
        )
        swing = 2 * (lever_x * dx + lever_y * dy) + self._heading_variance * (dx * dx + dy * dy)
        self._variance = max(self._variance + deviation**2 + swing / 2, 0.0)
        self._lever = (lever_x + self._heading_variance * dx, lever_y + self._heading_variance * dy)
        self._heading_variance += (self.HEADING_DRIFT * deviation) ** 2
        return self._reckoned


def simulate_sensors(
    sensors: dict[str, SensorSettings], models: dict[str, SensorModel], world: World
) -> list[SimulatedSensor]:
    """A model of each sensor, and of a pose sensor named `pose` if the robot lists none."""
    if not any(sensor.measures == "pose" for sensor in sensors.values()):
        sensors = {"pose": SensorSettings(measures="pose"), **sensors}
    classes = {"gas": GasSensor, "wind": Anemometer, "pose": PoseSensor}
    return [
        classes[sensor.measures](name, sensor, models.get(name, SensorModel()), world)  # type: ignore[abstract]
        for name, sensor in sensors.items()
    ]
