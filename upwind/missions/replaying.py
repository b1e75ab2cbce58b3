"""Running the controller on recorded missions, or on logs from elsewhere."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from upwind.api import Controller
from upwind.config import Config, listed, require_loaded, resolve_config
from upwind.controller.errors import InputError
from upwind.controller.samples import STOP, Event
from upwind.files.yaml_file import Document
from upwind.logs.format import SURVEY, TABLE
from upwind.logs.outside.live_topics import live_topics
from upwind.logs.outside.opening import container_of, open_logs
from upwind.logs.outside.records import Intake
from upwind.logs.outside.store import Span, Store
from upwind.logs.outside.table_records import TableRecords
from upwind.logs.outside.ticks import Recording
from upwind.logs.playback import Batch, Playback
from upwind.logs.reader import MissionLog
from upwind.missions.mission import Mission, Watcher
from upwind.missions.polarity import seems_reversed
from upwind.missions.result import Difference, ReplayResult
from upwind.missions.trace import Truth

if TYPE_CHECKING:
    from upwind.logs.outside.survey import SurveyReadings

MAX_LOGS = 1000


@dataclass
class _Options:
    seed: int | None
    window: Span
    speed: float | None
    out: Path | None
    picture_in: Path | None
    watch: Watcher | None


def replay(
    log: Path | str | Sequence[Path | str],
    config: Config | None = None,
    *,
    overrides: Sequence[str] = (),
    policy: str | None = None,
    seed: int | None = None,
    from_s: float = 0.0,
    to_s: float = math.inf,
    speed: float | None = None,
    out: Path | str | None = None,
    picture: bool = False,
    watch: Watcher | None = None,
) -> ReplayResult:
    """Read one log, or several of one site, to the end. Only mission logs bring their own config and seed.

    `from_s` and `to_s` count from the first reading. `speed` paces it at that multiple of real time.
    With `out`, all but a single mission log from its start is written there as a new mission log.
    """
    paths = [Path(each) for each in listed(log)]
    if not 0 < len(paths) <= MAX_LOGS:
        raise InputError(f"replay takes between 1 and {MAX_LOGS} logs, not {len(paths)}")
    if not 0 <= from_s < to_s:
        raise InputError(
            f"--from {from_s:g} and --to {to_s:g}: they count seconds from 0, and --to is the later"
        )
    if speed is not None and not speed > 0:
        raise InputError(f"--speed {speed:g}: it must be above 0")
    folder = None if out is None else Path(out)
    options = _Options(seed, Span(from_s, to_s), speed, folder, folder if picture else None, watch)
    recorded = {path: MissionLog(path) for path in paths if container_of(path) == "mission"}
    if config is None:
        config = _recorded_config(paths, recorded, overrides, policy)
    else:
        require_loaded(config)
        config = config.changed(overrides, policy) if overrides or policy else config
    for path, each in recorded.items():
        if each.kind == SURVEY and (len(paths) > 1 or options.window != (0, math.inf)):
            raise InputError(f"{path}: a survey has no time, so it is replayed whole and alone")
        if len(paths) == 1 and not from_s:
            return _replay_mission(path, each, config, options)
    if recorded and len(recorded) < len(set(paths)):
        raise InputError(
            f"{next(iter(recorded))}: a mission log goes only with other mission logs; "
            "replay the other files first, and give the log that this writes"
        )
    # A mission log's samples are already in the controller's frames, whatever they were first read from.
    section = None if recorded else config.log or live_topics(config)
    try:
        return _replay_readings(paths, config.model_copy(update={"log": section}), options)
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{paths[0]}: it cannot be sorted in the folder for temporary files: {error}"
        ) from None


def controller_for(kind: str, config: Config, seed: int) -> Controller:
    """What the ticks of a mission log of this kind are fed to."""
    if kind != SURVEY:
        return Controller(config, seed)
    from upwind.missions.surveying import SurveyController

    return SurveyController(config, seed)


def _recorded_config(
    paths: list[Path], recorded: dict[Path, MissionLog], overrides: Sequence[str], policy: str | None
) -> Config:
    for path in paths:
        if path not in recorded:
            raise InputError(
                f"{path}: not an upwind log; a table needs --config, as does a bag or a capture. "
                f"'upwind replay {path}' prints one to start from"
            )
    first, *others = (
        resolve_config(Document(str(path), each.mission.get("config")), Path(), overrides, policy)
        for path, each in recorded.items()
    )
    for other in others:
        for key in ("arena", "wind"):
            if getattr(other, key) != getattr(first, key):
                raise InputError(
                    f"{other.file}: its '{key}' is not that of {first.file}; give --config for all"
                )
    return first


def _replay_mission(path: Path, recorded: MissionLog, config: Config, options: _Options) -> ReplayResult:
    logged, differing, first = STOP, 0, None

    def batches() -> Iterator[Batch]:
        nonlocal logged
        for t, samples, logged in recorded.ticks():  # noqa: B007
            if t > options.window.last:
                return
            yield t, samples

    seed = recorded.seed if options.seed is None else options.seed
    mission = Mission(controller_for(recorded.kind, config, seed), "replay", None, options.watch)
    playback = Playback(batches(), options.speed)
    try:
        for tick in mission.ticks([playback], playback, playback, to_the_end=True):
            # After a damaged stretch the controller no longer knows what the recorded one did.
            if tick.decided != logged and not recorded.damage:
                differing += 1
                first = first or Difference(tick.t, *logged, *tick.decided)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not playback.played:
        raise InputError(f"{path}: it holds no readable tick")
    if recorded.kind in (TABLE, SURVEY):
        mission.controller.conclude()
    elif not mission.controller.finished:
        mission.controller.end("the log ended first")
    result = ReplayResult(
        **_outcome(mission, recorded.kind, log=path),
        samples_used=playback.readings,
        ticks=playback.played,
        commands_match=not differing,
        commands_differing=differing,
        first_difference=first,
        notes=(recorded.damage,) if recorded.damage else (),
    )
    match recorded.result:
        case {"source": {"x": float(x) | int(x), "y": float(y) | int(y)}} if math.isfinite(x + y):
            mission.finish(result, options.picture_in, Truth((x, y)))
        case _:
            mission.finish(result, options.picture_in)
    return result


def _replay_readings(paths: list[Path], config: Config, options: _Options) -> ReplayResult:
    intake = Intake(config)
    logs = open_logs(paths, intake)
    if surveys := [log for log in logs if isinstance(log, TableRecords) and log.is_survey]:
        if len(surveys) < len(logs) or options.window != (0, math.inf):
            raise InputError(
                f"{surveys[0].path}: it has no log.time, so it takes no window and no timed logs with it"
            )
        from upwind.logs.outside.survey import SurveyReadings

        readings = SurveyReadings(surveys, intake)
        return _observe(SURVEY, readings, intake.settled({}), intake, options)
    with closing(Store(config.measuring("gas"))) as store:
        recording = Recording(logs, intake, store, options.window)
        settled = intake.settled({name: recording.warming_s(name) for name in config.measuring("gas")})
        return _observe(TABLE, recording, settled, intake, options)


def _observe(
    kind: str, readings: "Recording | SurveyReadings", config: Config, intake: Intake, options: _Options
) -> ReplayResult:
    """Someone else drove, so there is nothing to decide."""

    def batches() -> Iterator[Batch]:
        for number, (t, samples) in enumerate(readings.batches()):
            yield t, samples if number else [Event(t, "pause", "replay"), *samples]

    controller = controller_for(kind, config, options.seed or 0)
    with Mission(controller, kind, options.out, options.watch) as mission:
        playback = Playback(batches(), options.speed)
        for _ in mission.ticks([playback], playback, playback, to_the_end=True):
            pass
        controller.conclude()
        if not readings.has_gas:
            controller.end("the log has no gas readings")
        elif not (config.homing or kind == SURVEY or config.wind or controller.perception.airflow.measured):
            intake.tally.note("No wind is logged or stated, so gas can be detected but no source placed")
        for name, sensor in config.measuring("gas").items() if kind == TABLE and not config.homing else ():
            if name in mission.trace.gas and seems_reversed(sensor, mission.trace.gas[name].points):
                way = "up" if sensor.falls_with_gas else "down"
                intake.tally.note(
                    f"The steepest changes of '{name}' are {way}ward, which its config takes for less gas. "
                    f"Check sensors.{name}.falls_with_gas, and that warmup_s covers its warm-up"
                )
        result = ReplayResult(
            **_outcome(mission, kind, path_m=readings.path_m),
            samples_used=readings.used.total(),
            samples_by_sensor=dict(readings.used),
            ticks=playback.played,
            rows_skipped=intake.tally.total,
            notes=intake.tally.notes(),
        )
        mission.finish(result, options.picture_in)
    return result


def _outcome(mission: Mission, kind: str, **instead: Any) -> dict[str, Any]:
    if kind == SURVEY:
        mission.trace.is_survey = True
        instead |= {"time_s": 0.0, "path_m": 0.0, "is_survey": True}
    return mission.outcome(**instead, detections=mission.trace.detections.offered)
