"""How a mission ended."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from upwind.controller.loop import Timing
from upwind.controller.samples import Estimate, Goal, Status, WayHome


class Position(NamedTuple):
    x: float
    y: float


@dataclass(kw_only=True)
class Result:
    status: Status
    reason: str | None  # why it is not "found"
    time_s: float
    path_m: float
    estimate: Estimate | None
    covered: float  # the share of the arena ruled out
    seed: int
    goal: Goal = "source"
    way_home: WayHome | None = None
    log: Path | None = None
    log_error: str | None = None
    picture: Path | None = None
    timing: Timing | None = None  # on the wall clock

    @property
    def faulted(self) -> bool:
        return self.status == "holding" or self.log_error is not None

    @property
    def radius95(self) -> float | None:
        """How large `error_m` is believed to be at most."""
        if self.way_home:
            return self.way_home.distance + self.way_home.radius95
        return self.estimate.radius95 if self.estimate else None

    def as_json(self) -> dict[str, Any]:
        plain = {field.name: _plain(getattr(self, field.name)) for field in fields(self)}
        return {key: value for key, value in plain.items() if value is not None or key != "timing"}


@dataclass(kw_only=True)
class SimResult(Result):
    source: Position | None  # None on a site with no leak; under homing, home
    error_m: float | None  # of the estimate; under homing, of the robot itself
    reached_s: float | None  # when the robot first came within `tolerance_m` of the source
    tolerance_m: float
    time_limit_s: float
    collided: bool  # the robot's body touched a wall or the fence

    @property
    def correct(self) -> bool:
        return self.status == "found" and self.error_m is not None and self.error_m <= self.tolerance_m

    @property
    def wrong(self) -> bool:
        return self.status == "found" and not self.correct


class Difference(NamedTuple):
    t: float
    logged_v: float
    logged_w: float
    v: float
    w: float


@dataclass(kw_only=True)
class ReplayResult(Result):
    samples_used: int
    ticks: int
    commands_match: bool | None = None  # None for an outside log, which has no commands
    commands_differing: int = 0
    first_difference: Difference | None = None
    detections: int = 0
    samples_by_sensor: dict[str, int] | None = None  # of an outside log
    is_survey: bool = False
    rows_skipped: int = 0
    notes: tuple[str, ...] = ()  # what could not be read


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    return value._asdict() if hasattr(value, "_asdict") else value
