"""What every mission shares: the loop, its log, its picture and its result."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from upwind.api import Controller
from upwind.controller.interfaces import Base, Clock, Sensor
from upwind.controller.loop import Tick, WallClock, run_loop
from upwind.files.output import new_file
from upwind.missions.result import Result
from upwind.missions.trace import Trace, Truth

Watcher = Callable[[Controller, Tick], None]


class Mission:
    """With `out`, a log is written there. Use it as a context manager, so that the log is always closed."""

    def __init__(
        self, controller: Controller, kind: str, out: Path | None, watch: Watcher | None = None
    ) -> None:
        self.controller = controller
        self.trace = Trace()
        self.time_s = 0.0
        self.path_m = 0.0
        self._kind = kind
        self._watch = watch
        self._wall_clock: WallClock | None = None
        self._log = self._recorder = None
        if out is not None:
            from upwind.logs.recorder import Recorder

            self._log = new_file(out, kind, ".mcap")
            self._recorder = Recorder(self._log, kind, controller)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._recorder:
            self._recorder.close(None)

    @property
    def log_error(self) -> str | None:
        return self._recorder.error if self._recorder else None

    def ticks(
        self, sensors: Sequence[Sensor], base: Base, clock: Clock, to_the_end: bool = False
    ) -> Iterator[Tick]:
        """Run until the controller finishes or, with `to_the_end`, until the clock does."""
        controller, track = self.controller, self.controller.perception.track
        if isinstance(clock, WallClock):
            self._wall_clock = clock
        before = None
        with closing(run_loop(controller, sensors, base, clock)) as loop:
            for tick in loop:
                self.time_s = tick.t
                if before and track.latest:
                    self.path_m += math.hypot(track.latest.x - before.x, track.latest.y - before.y)
                before = track.latest
                self.trace.add(controller, tick)
                if self._recorder:
                    self._recorder.record(tick)
                if self._watch:
                    self._watch(controller, tick)
                yield tick
                if controller.finished and not to_the_end:
                    break

    def outcome(self, **instead: Any) -> dict[str, Any]:
        """The fields that every `Result` has."""
        controller = self.controller
        return {
            "status": controller.status,
            "reason": controller.reason,
            "time_s": self.time_s,
            "path_m": self.path_m,
            "estimate": controller.estimate,
            "goal": controller.task.goal,
            "way_home": controller.way_home,
            "covered": controller.covered,
            "seed": controller.seed,
            "log": self._log,
            "timing": self._wall_clock.timing if self._wall_clock else None,
        } | instead

    def finish(self, result: Result, picture_in: Path | None = None, truth: Truth | None = None) -> None:
        """Close the log with the result, and draw the picture if asked."""
        if recorder := self._recorder:
            self._recorder = None
            recorder.close(result.as_json())
            result.log_error = recorder.error
        if picture_in is not None and not result.log_error:
            from upwind.missions.picture import draw_mission

            beside_log = self._log and self._log.with_suffix(".png")
            fresh = beside_log and not beside_log.exists()
            result.picture = beside_log if beside_log and fresh else new_file(picture_in, self._kind, ".png")
            draw_mission(result.picture, self.controller, self.trace, result, truth)
