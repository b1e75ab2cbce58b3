"""A mission log as CSV files."""

import csv
import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from upwind.config import Config, resolve_config
from upwind.controller.errors import InputError
from upwind.controller.samples import Gas, Pose, Wind
from upwind.files.output import inert, new_file
from upwind.files.yaml_file import Document
from upwind.logs.format import SURVEY
from upwind.logs.reader import MissionLog


class Exported(NamedTuple):
    files: dict[str, Path]  # by what they hold
    damage: str | None


def export_csv(path: Path, folder: Path) -> Exported:
    log = MissionLog(path)
    config = resolve_config(Document(str(path), log.mission.get("config")), Path())
    if not any(True for _ in log.ticks()):
        raise InputError(f"{path}: it holds no readable tick")
    columns = _columns(config)
    headers = {
        "pose": ["t", "x", "y", "yaw", "sigma"],
        "gas": ["t", *(columns[name] for name in config.measuring("gas"))],
        "wind": ["t", *(f"{columns[name]}_{axis}" for name in config.measuring("wind") for axis in "uv")],
        "commands": ["t", "v", "w", "sent_v", "sent_w"],
        "estimates": ["t", "x_source", "y_source", "radius95"],
        "events": ["t", "name", "source", "detail"],
    }
    files = {name: new_file(folder, name, ".csv") for name, header in headers.items() if len(header) > 1}
    try:
        with ExitStack() as stack:
            writers = {
                name: csv.writer(stack.enter_context(files[name].open("w", newline="", encoding="utf-8")))
                for name in headers.keys() & files.keys()
            }
            for name, writer in writers.items():
                writer.writerow(headers[name])
            try:
                for name, row in _rows(log, config):
                    writers[name].writerow(row)
            except (KeyError, TypeError, ValueError):
                log.damage = "a message lacks a field, or names a sensor that the log's config does not"
        if log.kind != SURVEY:  # whose times only number its places
            files["config"] = new_file(folder, "replay", ".yaml")
            files["config"].write_text(_replay_config(config), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
    return Exported(files, log.damage)


def _columns(config: Config) -> dict[str, str]:
    """Each sensor's column, which must not pass for the time or the pose."""
    taken = ("t", "x", "y", "yaw", "sigma", "v", "w", "radius95", "name", "source", "detail")
    return {name: f"{name}_gas" if name.casefold() in taken else inert(name) for name in config.sensors}


def _rows(log: MissionLog, config: Config) -> Iterator[tuple[str, list[Any]]]:
    noses, vanes = list(config.measuring("gas")), list(config.measuring("wind"))
    for topic, message in log.messages():
        if topic == "/samples":
            # Sensors that were read at one moment share a row.
            gas: dict[float, list[Any]] = {}
            wind: dict[float, list[Any]] = {}
            for sample in message:
                if isinstance(sample, Pose):
                    yield (
                        "pose",
                        [
                            sample.t,
                            sample.x,
                            sample.y,
                            math.remainder(sample.yaw, math.tau) if math.isfinite(sample.yaw) else "",
                            sample.sigma,
                        ],
                    )
                elif isinstance(sample, Gas):
                    gas.setdefault(sample.t, [""] * len(noses))[noses.index(sample.sensor)] = sample.value
                elif isinstance(sample, Wind):
                    first = 2 * vanes.index(sample.sensor)
                    wind.setdefault(sample.t, [""] * 2 * len(vanes))[first : first + 2] = sample.u, sample.v
            yield from (("gas", [t, *row]) for t, row in gas.items())
            yield from (("wind", [t, *row]) for t, row in wind.items())
        elif topic == "/command":
            yield (
                "commands",
                [message["t"], *(message[which][part] for which in ("decided", "sent") for part in "vw")],
            )
        elif topic == "/estimate":
            yield "estimates", [message[key] for key in ("t", "x", "y", "radius95")]
        elif topic == "/event":
            yield "events", [message["t"], *(inert(message[key]) for key in ("name", "source", "detail"))]


def _replay_config(config: Config) -> str:
    columns = _columns(config)
    site = config.for_controller().model_dump(mode="json", exclude_defaults=True)
    site["log"] = {
        "time": {"column": "t", "unit": "s"},
        "pose": {name: name for name in ("x", "y", "yaw", "sigma")},
        "gas": {name: columns[name] for name in config.measuring("gas")},
        "wind": {
            name: {"u": f"{columns[name]}_u", "v": f"{columns[name]}_v", "frame": "sensor"}
            for name in config.measuring("wind")
        },
    }
    return yaml.safe_dump(site, sort_keys=False, default_flow_style=None, allow_unicode=True)
