"""Running the controller on a recorded mission, or on a table from elsewhere."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from upwind.api import Controller
from upwind.config import Config, resolve_config
from upwind.controller.errors import InputError
from upwind.controller.samples import STOP, Event, Sample
from upwind.logs.playback import Playback
from upwind.logs.reader import MissionLog, is_mcap
from upwind.logs.table import Table, read_table
from upwind.logs.table_samples import table_batches, wanted_columns
from upwind.mission import Mission, Watcher
from upwind.result import Difference, ReplayResult
from upwind.trace import Truth
from upwind.yaml_file import Document

TABLE = "table"


def replay(
    log: Path | str,
    config: Config | None = None,
    *,
    overrides: Sequence[str] = (),
    policy: str | None = None,
    seed: int | None = None,
    out: Path | str | None = None,
    picture: bool = False,
    watch: Watcher | None = None,
) -> ReplayResult:
    """Read a log to its end. A mission log brings its own config and seed; a table needs `config`.

    With `out`, a table is also written there as a mission log.
    """
    path, folder = Path(log), None if out is None else Path(out)
    if config is not None and (overrides or policy):
        config = config.changed(overrides, policy)
    if is_mcap(path):
        recorded = MissionLog(path)
        config = config or resolve_config(
            Document(str(path), recorded.mission.get("config")), Path(), overrides, policy
        )
        controller = Controller(config, recorded.seed if seed is None else seed)
        return _replay_mission(
            path, recorded, Mission(controller, "replay", None, watch), folder if picture else None
        )
    if config is None:
        raise InputError(
            f"{path}: not an upwind log; a table needs --config, with a 'log' section for its columns"
        )
    if config.log is None:
        raise InputError(f"{config.file}: log: is missing; it says which columns of {path} hold what")
    table = read_table(path, config.log.time, wanted_columns(config.log))
    _check_table(path, table, config)
    with Mission(Controller(config, seed or 0), TABLE, folder, watch) as mission:
        playback = Playback(_passively(table_batches(table, config.log, config)))
        for _ in mission.ticks([playback], playback, playback, to_the_end=True):
            pass
        mission.controller.conclude()
        result = ReplayResult(
            **mission.outcome(),
            samples_used=playback.readings,
            ticks=playback.played,
            rows_skipped=table.skipped,
            notes=(*table.examples,),
        )
        mission.finish(result, folder if picture else None)
    return result


def _passively(batches: Iterator[tuple[float, list[Sample]]]) -> Iterator[tuple[float, list[Sample]]]:
    """Someone else drove, so there is nothing to decide."""
    t, samples = next(batches)
    yield t, [Event(t, "pause", "replay"), *samples]
    yield from batches


def _replay_mission(
    path: Path, recorded: MissionLog, mission: Mission, picture_in: Path | None
) -> ReplayResult:
    logged, differing, first = STOP, 0, None

    def batches() -> Iterator[tuple[float, list[Sample]]]:
        nonlocal logged
        for t, samples, logged in recorded.ticks():  # noqa: B007
            yield t, samples

    playback = Playback(batches())
    try:
        for tick in mission.ticks([playback], playback, playback, to_the_end=True):
            if tick.decided != logged:
                differing += 1
                first = first or Difference(tick.t, *logged, *tick.decided)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not playback.played:
        raise InputError(f"{path}: it holds no readable tick")
    if recorded.kind == TABLE:
        mission.controller.conclude()
    elif not mission.controller.finished:
        mission.controller.end("the log ended first")
    result = ReplayResult(
        **mission.outcome(log=path),
        samples_used=playback.readings,
        ticks=playback.played,
        commands_match=not differing,
        commands_differing=differing,
        first_difference=first,
        notes=(recorded.damage,) if recorded.damage else (),
    )
    source = (recorded.result or {}).get("source")
    mission.finish(result, picture_in, Truth((source["x"], source["y"])) if source else None)
    return result


def _check_table(path: Path, table: Table, config: Config) -> None:
    """Refuse what would otherwise give an answer that means nothing."""
    assert config.log is not None
    for name, values in table.columns.items():
        if np.isnan(values).all():
            raise InputError(f"{path}: column '{name}' holds no number")
    for quantity, mapped in (("gas", config.log.gas), ("wind", config.log.wind)):
        for name in config.measuring(quantity):
            if name not in mapped and not (quantity == "wind" and config.wind):
                raise InputError(f"{config.file}: log.{quantity}: it gives no column for the sensor '{name}'")
    steps = np.diff(np.unique(table.seconds))
    warmup_s = max(sensor.warmup_s for sensor in config.sensors.values())
    if steps.sum() < warmup_s + 5 or np.median(steps) > 15:
        raise InputError(
            f"{path}: its {len(table.seconds)} rows span {steps.sum():g} s, too short or too sparse; "
            f"check log.time.unit and warmup_s in {config.file}"
        )
    xs, ys = table.columns[config.log.pose.x], table.columns[config.log.pose.y]
    low, high = config.arena.outline().min(axis=0), config.arena.outline().max(axis=0)
    low, high = low - (high - low) / 2, high + (high - low) / 2
    if ((low[0] <= xs) & (xs <= high[0]) & (low[1] <= ys) & (ys <= high[1])).sum() < 0.05 * np.isfinite(
        xs
    ).sum():
        raise InputError(
            f"{path}: its path (x {np.nanmin(xs):g} to {np.nanmax(xs):g}, y {np.nanmin(ys):g} to "
            f"{np.nanmax(ys):g}) misses the arena of {config.file}; both must be in metres, in one frame"
        )
