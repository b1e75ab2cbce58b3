"""Opening logs that are replayed without their commands, and seeing that they fit the config."""

import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal, Protocol

from upwind.controller.errors import InputError
from upwind.controller.samples import Event
from upwind.files.opening import require_on_disk
from upwind.logs.outside.capture import CaptureRecords
from upwind.logs.outside.records import POSE, Intake, Record
from upwind.logs.outside.table_records import TableRecords
from upwind.logs.reader import MissionLog, is_mcap, is_ros_mcap

Container = Literal["mission", "bag", "text"]


class Log(Protocol):
    path: Path

    @property
    def sources(self) -> Collection[str]:
        """The sensors that it gives."""

    def lacks(self, sensor: str | None = None) -> str | None: ...

    def records(self) -> Iterator[Record]: ...


def container_of(path: Path) -> Container:
    """By content, since names mislead."""
    require_on_disk(path)
    if path.is_dir():
        if not any(file for pattern in ("metadata.yaml", "*.db3", "*.mcap") for file in path.glob(pattern)):
            raise InputError(f"{path}: a folder, but not a ROS 2 bag; name the files in it")
        return "bag"
    if is_mcap(path):
        return "bag" if is_ros_mcap(path) else "mission"
    with path.open("rb") as file:
        return "bag" if file.read(8) in (b"#ROSBAG ", b"SQLite f") else "text"


class MissionRecords:
    def __init__(self, path: Path, intake: Intake) -> None:
        self.path, self._intake, self._log = path, intake, MissionLog(path)
        config = intake.config
        self.sources = [POSE, *config.measuring("gas"), *config.measuring("wind")]

    def lacks(self, sensor: str | None = None) -> str | None:
        return None

    def records(self) -> Iterator[Record]:
        for tick in self._log.ticks():
            for sample in tick.samples:
                if not isinstance(sample, Event) and math.isfinite(
                    sum((record := self._intake.record(sample))[1:])
                ):
                    if record.sensor not in self.sources:
                        raise InputError(
                            f"{self.path}: {self._intake.config.file} has no sensor '{record.sensor}'"
                        )
                    yield record
        if self._log.damage:
            self._intake.tally.note(f"{self.path.name}: {self._log.damage}")


def open_logs(paths: Sequence[Path], intake: Intake) -> list[Log]:
    """Each file must give something that the config names, and each such thing must be in some file."""
    config = intake.config
    logs = [_open(path, intake) for path in paths]
    if all(isinstance(log, MissionRecords) for log in logs):
        return logs
    assert config.log
    for log in logs:
        if not log.sources:
            raise InputError(
                log.lacks() or f"{log.path}: nothing under 'log' in {config.file} is meant for this file"
            )
    given = {sensor for log in logs for sensor in log.sources}
    for name, source in (config.log.sources() | config.log.captures).items():
        if name not in given:
            where = f"matches '{source.file}'" if source.file else "is of the kind that could hold it"
            lacking = filter(None, (log.lacks(name) for log in logs))
            raise InputError(
                next(lacking, f"{config.file}: log: for '{name}', none of the files given {where}")
            )
    gases = config.measuring("gas")
    if given & gases.keys():
        for name in [*gases, *(() if config.wind else config.measuring("wind"))]:
            if name not in given:
                quantity = config.sensors[name].measures
                raise InputError(
                    f"{config.file}: log.{quantity}: it gives no column or topic for the sensor '{name}'"
                )
    return logs


def _open(path: Path, intake: Intake) -> Log:
    config, container = intake.config, container_of(path)
    if container == "mission":
        return MissionRecords(path, intake)
    if config.log is None:
        raise InputError(
            f"{config.file}: log: is missing; it says what in {path} holds what. "
            "Replay it without --config for a section to start from"
        )
    if container == "bag":
        from upwind.logs.outside.bag_records import BagRecords

        return BagRecords(path, intake)
    captures = {name: capture for name, capture in config.log.captures.items() if capture.may_be_in(path)}
    return CaptureRecords(path, intake, captures) if captures else TableRecords(path, intake)
