"""One YAML file describes a robot and its site, for every command."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from upwind.controller.errors import InputError, suggest
from upwind.controller.policies import switched
from upwind.controller.schema import Named
from upwind.controller.settings import ControllerSettings, SensorSettings
from upwind.emulation.settings import HilSettings
from upwind.files.named import SHIPPED, find_file, folder_of, read_named_files
from upwind.files.yaml_file import Document, read_yaml
from upwind.hardware.catalog import resolve_devices
from upwind.hardware.driver import BASE
from upwind.logs.outside.columns import TableColumns
from upwind.sim.settings import DRAWN, WorldSettings

Item = TypeVar("Item", bound=str | Path)


class SensorConfig(SensorSettings):
    driver: Named | None = None
    """A [driver](#drivers): its name, or `{name: NAME, SETTING: VALUE}`."""


class Config(ControllerSettings):
    version: Literal[1] = 1
    """Of this format."""
    sensors: Annotated[dict[str, SensorConfig], Field(max_length=64)]  # type: ignore[assignment]
    base: Named | None = None
    """A [base](#bases), as `{name: NAME, SETTING: VALUE}`."""
    world: Annotated[WorldSettings, BeforeValidator(lambda given: given or {})] = WorldSettings()
    """The [simulated truth](#the-simulated-world), which the controller never receives."""
    hil: HilSettings = HilSettings()
    """[Faults to inject](#rehearsal-faults) under `upwind hil`."""
    log: TableColumns | None = None
    """What an [outside log](#outside-logs) holds where."""
    _file: str = PrivateAttr("config")

    def for_controller(self) -> ControllerSettings:
        """A copy without the world, the drivers or anything else that the controller must not see."""
        shared = {name: getattr(self, name) for name in ControllerSettings.model_fields}
        sensors = {name: sensor.model_dump(exclude={"driver"}) for name, sensor in self.sensors.items()}
        return ControllerSettings.model_validate(shared | {"sensors": sensors})

    def changed(self, overrides: Sequence[str] = (), policy: str | None = None) -> "Config":
        """A copy with `key.path=value` overrides and perhaps another policy."""
        document = Document(self._file, self.model_dump(mode="json", exclude_unset=True))
        return _with_devices(resolve_config(document, Path(), overrides, policy), document)

    def drivers(self) -> dict[str, Named]:
        return {name: sensor.driver for name, sensor in self.sensors.items() if sensor.driver}

    def devices(self) -> dict[str, Named]:
        """The driver of each sensor that has one, and of the base."""
        return self.drivers() | ({BASE: self.base} if self.base else {})

    def on_ports(self, instead: Mapping[str, str]) -> "Config":
        """A copy in which each port is replaced."""
        return self.with_drivers(
            {
                name: choice.model_copy(update={"port": instead[choice.options["port"]]})
                for name, choice in self.devices().items()
            }
        )

    def with_drivers(self, devices: Mapping[str, Named]) -> "Config":
        """A copy in which these replace the drivers of the same names."""
        sensors = {
            name: sensor.model_copy(update={"driver": devices[name]}) if sensor.driver else sensor
            for name, sensor in self.sensors.items()
        }
        return self.model_copy(update={"sensors": sensors, "base": devices.get(BASE)})

    @property
    def file(self) -> str:
        return self._file

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Puts this config's file name on a refusal that comes up while something is built from it."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._file}: {error}") from None

    @model_validator(mode="after")
    def _names_known_sensors(self) -> Self:
        mentions = {"world.sensors": (self.world.sensors, [*self.sensors, "pose"])}
        if self.log:
            mentions["log.gas"] = (self.log.gas, [*self.measuring("gas")])  # type: ignore[assignment]
            mentions["log.wind"] = (self.log.wind, [*self.measuring("wind")])  # type: ignore[assignment]
            mentions["log.captures"] = (self.log.captures, [*self.drivers()])  # type: ignore[assignment]
        for key, (names, known) in mentions.items():
            for name in names:
                if name not in known:
                    kind = "sensor with a driver" if key == "log.captures" else "sensor"
                    raise ValueError(f"{key}.{name}: no such {kind}; {suggest(name, known)}")
        for number, fault in enumerate(self.hil.faults):
            if fault.device not in self.devices():
                hint = suggest(fault.device, self.devices())
                raise ValueError(f"hil.faults.{number}.device: no '{fault.device}' has a driver; {hint}")
        return self


def load_config(
    source: str | Path = "default", overrides: Sequence[str] = (), policy: str | None = None
) -> Config:
    """Read a YAML file, or a shipped config by its bare name. Overrides read `key.path=value`.

    A policy reads `name` or `name:key=value,key=value`.
    Raises `InputError`, naming the file, the line and the key.
    """
    path = find_file(source, SHIPPED, ".yaml", "config")
    document = read_yaml(path)
    config = _with_devices(resolve_config(document, folder_of(path), overrides, policy), document)
    for key in _drawn_over(config):
        place, governor = document.place_of(tuple(key.split("."))), _governor(key)
        _say_once(f"{place}: {key} is not simulated: each site draws its own{governor}")
    return config


def listed(given: Sequence[Item] | Item) -> list[Item]:
    """A lone string is one item, not a sequence of letters."""
    return cast(list[Item], [given] if isinstance(given, str | Path) else list(given))


def require_loaded(config: object) -> None:
    if not isinstance(config, Config):
        raise InputError(f"{config!r:.60} is not a Config; load_config(path) makes one")


def _with_devices(config: Config, document: Document) -> Config:
    """Check the drivers and write out their defaults. A log's config skips this, so it replays anywhere."""
    try:
        devices = resolve_devices(config.sensors, config.drivers(), config.base, config.arena.origin)
    except InputError as error:
        keys = tuple(str(error).partition(":")[0].split("."))
        raise InputError(f"{document.place_of(keys)}: {error}") from None
    resolved = devices.drivers | ({BASE: devices.base} if devices.base else {})
    return config.model_copy(update={"sensors": devices.sensors}).with_drivers(resolved)


def resolve_config(
    document: Document, folder: Path, overrides: Sequence[str] = (), policy: str | None = None
) -> Config:
    """Validate a document whose paths are relative to `folder`."""
    if not isinstance(document.data, dict):
        raise InputError(f"{document.name}: a config holds keys and values, at least 'arena' and 'sensors'")
    data = document.data
    if isinstance(data.get("policy"), str):
        data["policy"] = {"name": data["policy"]}
    policy, _, settings = (policy or "").partition(":")
    if policy and not (isinstance(data.get("policy"), dict) and data["policy"].get("name") == policy):
        data["policy"] = switched(data.get("policy"), policy)
        document.places[("policy",)] = f"{document.name}, --policy"
    for override in [*listed(overrides), *(f"policy.{each}" for each in settings.split(",") if each)]:
        if override.lstrip().startswith("policy"):
            document.data.setdefault("policy", {"name": Config.model_fields["policy"].default.name})
        document.override(override)
        _check_against_suite(document, override)
    read_named_files(document, folder)
    config = document.validate(Config)
    config._file = document.name
    return config


def _check_against_suite(document: Document, override: str) -> None:
    """A suite of random sites would silently draw over some values."""
    world = document.data.get("world")
    if not (isinstance(world, dict) and isinstance(world.get("random_site"), dict)):
        return
    key, _, value = (part.strip() for part in override.partition("="))
    if key == "time_limit_s":
        world["random_site"] = world["random_site"] | {"crossings": None}
    elif (governor := _governor(key)) is not None and (key, value) != ("world.source.rate", "0"):
        raise InputError(f"{document.name}, --set {override}: each site draws its own{governor}")


def _governor(key: str) -> str | None:
    """What to set in place of a key that a suite draws, as the end of a message. None for any other key."""
    for drawn, governor in DRAWN.items():
        if fnmatchcase(f"{key}.", f"{drawn}.*"):
            return f"; set world.random_site.{governor} instead" if governor else ""
    return None


def _drawn_over(config: Config) -> list[str]:
    """The stated keys that a suite replaces. Every config needs an arena, so plain bounds only stand in."""
    if not (suite := config.world.random_site):
        return []
    honoured = {"arena.bounds": True, "time_limit_s": not suite.crossings}
    honoured["world.source.rate"] = not config.world.source.rate
    stated = config.model_dump(exclude_unset=True, exclude_none=True, exclude={"arena"})
    keys = [*_dotted(stated), *(f"arena.{key}" for key in sorted(config.arena.model_fields_set))]
    return [key for key in keys if _governor(key) is not None and not honoured.get(key)]


def _dotted(data: dict[str, Any]) -> Iterator[str]:
    for key, value in data.items():
        yield from (f"{key}.{inner}" for inner in _dotted(value)) if isinstance(value, dict) else [key]


@cache
def _say_once(note: str) -> None:
    logging.getLogger("upwind").warning(note)
