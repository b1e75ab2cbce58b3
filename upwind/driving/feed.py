"""The loop's side of the live view. Drawing is another process's work, and a stalled terminal its problem."""

import json
import os
import sys
from collections import deque
from contextlib import suppress
from typing import Self

from upwind.controller.loop import Tick, WallClock
from upwind.controller.samples import Event, Gas
from upwind.driving.devices import finding_of
from upwind.driving.operator import Operator
from upwind.driving.view import Snapshot
from upwind.hardware.processes import end_process, module_process
from upwind.hardware.robot import SerialRobot
from upwind.missions.mission import Mission

PERIOD_S = 0.25
EVENTS_SHOWN = 4
EXIT_TIMEOUT_S = 2.0


class ViewFeed:
    def __init__(
        self,
        title: str,
        mission: Mission,
        robot: SerialRobot,
        clock: WallClock,
        operator: Operator,
        has_keys: bool,
    ) -> None:
        self._title = title
        self._mission = mission
        self._robot = robot
        self._clock = clock
        self._operator = operator
        self._has_keys = has_keys
        self._gas: dict[str, float] = {}
        self._events: deque[tuple[float, str]] = deque(maxlen=EVENTS_SHOWN)
        self._due_t = 0.0
        self._unsent = b""

    def __enter__(self) -> Self:
        theirs, self._pipe = os.pipe()
        self._process = module_process("upwind.driving.view", stdin=theirs, stdout=sys.stderr.fileno())
        os.close(theirs)
        os.set_blocking(self._pipe, False)
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._pipe)
        end_process(self._process, EXIT_TIMEOUT_S)

    def show(self, tick: Tick) -> None:
        for sample in tick.samples:
            if isinstance(sample, Gas):
                self._gas[sample.sensor] = sample.value
            elif isinstance(sample, Event):
                words = filter(None, (sample.name.replace("_", " "), sample.source, sample.detail))
                self._events.append((sample.t, ": ".join(words)))
        if tick.t >= self._due_t or self._mission.controller.finished:
            self._due_t = tick.t + PERIOD_S
            self._unsent = self._unsent or json.dumps(self._snapshot(tick)).encode() + b"\n"
            with suppress(BlockingIOError, BrokenPipeError):
                self._unsent = self._unsent[os.write(self._pipe, self._unsent) :]

    def _snapshot(self, tick: Tick) -> Snapshot:
        controller = self._mission.controller
        perception, pose = controller.perception, controller.perception.track.latest
        knows_wind = perception.airflow.measured or controller.config.wind
        return Snapshot(
            title=self._title,
            t=tick.t,
            status=controller.status,
            reason=controller.reason,
            paused=self._operator.paused,
            has_keys=self._has_keys,
            gas=[(name, value, perception.is_warm(name)) for name, value in self._gas.items()],
            wind=perception.airflow.recent if knows_wind else None,
            pose=(pose.x, pose.y, pose.yaw, pose.sigma) if pose else None,
            decided=tick.decided,
            sent=tick.sent,
            estimate=finding_of(controller).estimate,
            timing=self._clock.timing,
            rejected={name: stats.rejected for name, stats in self._robot.stats.items() if stats.rejected},
            events=list(self._events),
            log_error=self._mission.log_error,
        )
