"""From a log to its account. A log holds no belief or detections, so a controller works them out again."""

from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mcap.records import Message
from mcap.stream_reader import StreamReader
from pydantic import ValidationError

from upwind import __version__
from upwind.api import Controller
from upwind.config import Config, resolve_config
from upwind.controller.errors import InputError
from upwind.controller.loop import Tick
from upwind.files.yaml_file import Document
from upwind.logs.outside.opening import container_of
from upwind.logs.reader import MissionLog
from upwind.missions.mission import Watcher
from upwind.missions.replaying import controller_for, replay
from upwind.reporting import words
from upwind.reporting.finding import Finding
from upwind.reporting.story import Account, Story


def read_account(
    log: Path | Sequence[Path], config: Config | None = None, watch: Watcher | None = None
) -> Account:
    path, *others = [log] if isinstance(log, Path) else log
    if others or container_of(path) != "mission":
        return _replayed([path, *others], config, watch)
    if config is not None:
        raise InputError(f"{path}: a mission log brings its own config; leave out --config")
    return _recorded(path, MissionLog(path), watch)


def _replayed(paths: list[Path], config: Config | None, watch: Watcher | None) -> Account:
    stories: list[Story] = []

    def follow(controller: Controller, tick: Tick) -> None:
        if not stories:
            stories.append(Story(controller, "replay"))
        stories[0].add(tick.t, tick.samples, tick.decided)
        if watch:
            watch(controller, tick)

    finding = Finding.model_validate(replay(paths, config, watch=follow).as_json())
    return Account(
        words.shortened(", ".join(path.name for path in paths)), stories[0], finding, [], __version__
    )


def _recorded(path: Path, recorded: MissionLog, watch: Watcher | None) -> Account:
    config = recorded.mission.get("config")
    controller = _controller(str(path), config, recorded)
    story, damage = Story(controller, recorded.kind), None
    try:
        for tick in recorded.ticks():
            decided = controller.step(tick.t, tick.samples)
            story.add(tick.t, tick.samples, tick.decided)
            if watch:
                watch(controller, Tick(tick.t, tick.samples, decided, decided))
    except InputError as error:
        damage = f"the log is damaged after {story.t:.1f} s: {error}"
    if not story.ticks.columns().size:
        raise InputError(f"{path}: it holds no readable tick")
    if story.survey:
        controller.conclude()
    try:
        finding = Finding.model_validate(recorded.result)
    except ValidationError:
        finding = None
    damage = damage or recorded.damage
    if not (finding or damage):
        damage = f"the log ends after {story.t:.1f} s, without a readable result"
    return Account(
        path.name,
        story,
        finding,
        [damage[0].upper() + damage[1:]] if damage else [],
        str(recorded.mission.get("upwind_version")),
        began=_began(path) if story.driven else None,
        policy=_policy(config).get("name") if story.driven else None,
    )


def _policy(config: Any) -> dict[str, Any]:
    policy = config.get("policy") if isinstance(config, dict) else None
    return policy if isinstance(policy, dict) else {}


def _controller(name: str, config: Any, recorded: MissionLog) -> Controller:
    """The belief runs beside every policy, so a built-in one can stand in for one that is not installed."""

    def under(policy: str | None) -> Controller:
        resolved = resolve_config(Document(name, deepcopy(config)), Path(), policy=policy)
        return controller_for(recorded.kind, resolved, recorded.seed)

    try:
        return under(None)
    except InputError:
        return under("homing" if "home" in _policy(config) else "infotaxis")


def _began(path: Path) -> datetime:
    with path.open("rb") as file:
        first = next(record for record in StreamReader(file).records if isinstance(record, Message))
    return datetime.fromtimestamp(first.log_time / 1e9, UTC)
