"""The controller: samples in, one safe command out. It does no I/O and reads no clock."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import get_args

from upwind.controller.arena import Arena
from upwind.controller.errors import InputError, place_of, suggest
from upwind.controller.homing.task import HomeTask
from upwind.controller.kernels import compile_kernels
from upwind.controller.perception.frames import Placement
from upwind.controller.perception.pipeline import Observation
from upwind.controller.safety.bumps import Bumps
from upwind.controller.safety.fence import POSE_SIGMAS, Fence
from upwind.controller.safety.health import Health
from upwind.controller.samples import (
    STOP,
    Command,
    Estimate,
    Event,
    EventName,
    Gas,
    Pose,
    Sample,
    Status,
    WayHome,
    Wind,
)
from upwind.controller.searching.task import SourceTask
from upwind.controller.settings import ControllerSettings
from upwind.controller.task import Task

# Beyond these a value is garbage, and is treated like NaN.
LARGEST_READING = 1e100
LARGEST_WIND = 1e3  # m/s
LARGEST_COORDINATE = 1e9  # m


class Core:
    """After each `step`: `status`, with its `reason` when holding or not found, and the findings."""

    def __init__(self, settings: ControllerSettings, seed: int = 0) -> None:
        self.settings = settings
        self.arena = Arena(settings.arena)
        self.task: Task = (HomeTask if settings.homing else SourceTask)(settings, self.arena, seed)
        self.perception = self.task.perception
        self.status: Status = "warming_up"
        self.reason: str | None = None
        self.failed = False  # a fault has ended the mission; the status stays "holding"
        self._health = Health(
            [*settings.measuring("gas"), *settings.measuring("wind"), "pose"], settings.rate_hz
        )
        self._fence = Fence(self.arena, settings.robot, settings.rate_hz)
        self._bumps = Bumps(self.task.navigator)
        self._t = -math.inf
        self._search_began_t: float | None = None
        self._fault_began_t: float | None = None
        self._paused = False
        compile_kernels()

    @property
    def finished(self) -> bool:
        return self.failed or self.status in ("found", "not_found")

    @property
    def estimate(self) -> Estimate | None:
        """Where the source is; None under homing. It goes on learning from samples after the mission ends."""
        return self.task.estimate

    @property
    def way_home(self) -> WayHome | None:
        """Under homing, once the odours have shown it."""
        return self.task.way_home

    @property
    def covered(self) -> float:
        """The share of the arena that has been ruled out."""
        return self.task.covered

    @property
    def observations(self) -> Sequence[Observation]:
        """What the noses made of this tick's samples."""
        return self.task.observations

    def step(self, t: float, samples: Iterable[Sample]) -> Command:
        """Take the samples that have arrived by time `t`, and decide how to move."""
        t = float(t)
        if not (abs(t) < LARGEST_READING and t >= self._t):
            raise InputError(f"time must be finite and must not run backwards: {t} s came after {self._t} s")
        dt = min(t - self._t, 2 / self.settings.rate_hz)
        self._t = t
        self.task.begin_tick()
        self._take(t, samples)
        command = STOP if self.finished else self._decide(t, dt)
        speed = self._fence.coast(command.v, dt)
        if self._search_began_t is not None and not self.finished:
            self.perception.track.drove(t, Command(speed, command.w))
        return command

    def end(self, reason: str) -> None:
        """End the mission without a declaration."""
        self.status, self.reason = "not_found", reason

    def conclude(self) -> None:
        """Judge by the belief alone. This is for a path that someone else drove, so nothing is confirmed."""
        self.failed = False
        if self.task.located:
            self.status, self.reason = "found", None
        else:
            self.end("area covered" if self.task.exhausted else self.task.why_not("the log ended first"))

    def _take(self, t: float, samples: Iterable[Sample]) -> None:
        """Poses go first, then wind, since each places what follows."""
        winds, gases = [], []
        accept = self._health.accept
        for sample in sorted(samples, key=itemgetter(0)):
            # Plain floats, since a caller's numpy.float32 would spread to kernels that cannot take it.
            if isinstance(sample, Gas):
                sample = Gas(float(sample.t), sample.sensor, float(sample.value))
                self._expect(sample.sensor, "gas")
                if accept(t, sample.sensor, sample.t, abs(sample.value) < LARGEST_READING):
                    gases.append(sample)
            elif isinstance(sample, Wind):
                sample = Wind(float(sample.t), sample.sensor, float(sample.u), float(sample.v))
                self._expect(sample.sensor, "wind")
                if accept(t, sample.sensor, sample.t, abs(sample.u) + abs(sample.v) < LARGEST_WIND):
                    winds.append(sample)
            elif isinstance(sample, Pose):
                stamp, x, y, yaw, name, sigma = sample
                sample = Pose(float(stamp), float(x), float(y), float(yaw), name, float(sigma))
                size = abs(sample.x) + abs(sample.y) + abs(sample.yaw) + abs(sample.sigma)
                if accept(t, "pose", sample.t, size < LARGEST_COORDINATE):
                    self.perception.track.add(sample)
            elif isinstance(sample, Event):
                self._take_event(t, sample)
            else:
                raise InputError(f"a sample is a Gas, Wind, Pose or Event, not {sample!r:.60}")
        for wind in winds:
            self.perception.add_wind(wind)
        for gas in gases:
            self._check_ceiling(gas)
            self.task.add_gas(gas)

    def _expect(self, name: str, quantity: str) -> None:
        sensor = self.settings.sensors.get(name)
        if sensor is None or sensor.measures != quantity:
            hint = suggest(name, self.settings.measuring(quantity))
            raise InputError(f"the config has no {quantity} sensor '{name}'; {hint}")

    def _check_ceiling(self, gas: Gas) -> None:
        """A sensor that is warming up can read anything, and nothing moves then."""
        sensor = self.settings.sensors[gas.sensor]
        if sensor.stop_above is not None and self.perception.is_warm(gas.sensor):
            beyond = gas.value < sensor.stop_above if sensor.falls_with_gas else gas.value > sensor.stop_above
            if beyond:
                self._fail(f"{gas.sensor} read {gas.value:g}, beyond its stop_above of {sensor.stop_above:g}")

    def _take_event(self, t: float, event: Event) -> None:
        if event.name not in get_args(EventName):
            raise InputError(f"unknown event '{event.name}'; {suggest(event.name, get_args(EventName))}")
        self._health.report(event)
        if event.name in ("pause", "resume"):
            self._paused = event.name == "pause"
        elif event.name == "stop" and not self.finished:
            self.end("stopped by the operator")
        elif event.name == "bump" and self._search_began_t is not None:
            self._bumps.add(t, self.perception.track.at(t))
            if self._bumps.repeated:
                self._fail("repeated bumps")

    def _decide(self, t: float, dt: float) -> Command:
        if self._search_began_t is not None and t - self._search_began_t >= self.settings.time_limit_s:
            self.end(self.task.why_not("time limit"))
            return STOP
        if fault := self._health.fault(t):
            return self._hold(t, fault)
        track = self.perception.track
        if not (track.latest and self.perception.warm and self._health.all_heard):
            self.status, self.reason, self._fault_began_t = "warming_up", None, None
            return STOP
        if self._paused:
            self.status, self.reason, self._fault_began_t = "holding", "paused by the operator", None
            return STOP
        pose = track.at(t)
        if self.arena.clearance(pose[0], pose[1]) < 0:
            return self._hold(t, "the robot is outside the arena's free space")
        return self._search(t, dt, pose, track.latest.sigma)

    def _search(self, t: float, dt: float, pose: Placement, pose_sigma: float) -> Command:
        if self._search_began_t is None:
            self._search_began_t = t
        task = self.task
        task.navigator.allow_for(POSE_SIGMAS * pose_sigma)
        try:
            if (command := self._bumps.escape(t) or task.decide(t, pose)) is None:
                return self._hold(t, "the policy returned no command")
            v, w = map(float, command)
        except InputError as error:
            return self._hold(t, str(error))
        except Exception as error:  # a plug-in may raise anything, and the robot must still be stopped
            return self._hold(t, f"the policy raised {error!r} at {place_of(error)}")
        if not math.isfinite(v + w):
            return self._hold(t, "the policy gave a command that is not finite")
        self._fault_began_t = None
        if task.found:
            self.status, self.reason = "found", None
        elif task.observations and task.exhausted:
            self.end("area covered")
        elif not (pose_sigma or task.navigator.has_room):
            self.end("the arena has no room for a robot of this radius")
        elif self._fence.hemmed_in:
            self.end("the pose is too uncertain to stay inside the fence")
        else:
            self.status, self.reason = "confirming" if task.confirming else "searching", None
            turning = self.perception.track.velocity(t)[2]
            return self._fence.limit(Command(v, w), pose, turning, pose_sigma, dt)
        return STOP

    def _hold(self, t: float, fault: str) -> Command:
        if self._fault_began_t is None:
            self._fault_began_t = t
        self.status, self.reason = "holding", fault
        self.failed = t - self._fault_began_t >= self.settings.fault_limit_s
        return STOP

    def _fail(self, fault: str) -> None:
        if not self.finished:
            self.status, self.reason, self.failed = "holding", fault, True
