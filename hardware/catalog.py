"""Drivers and bases by name, and the check of a config's choices among them."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import ValidationError

from upwind.controller.errors import InputError
from upwind.controller.registry import Registry
from upwind.controller.schema import Named
from upwind.controller.settings import SensorSettings
from upwind.hardware.driver import BASE, BaseDriver, Driver, PortSettings


def _built_in(**places: str) -> dict[str, str]:
    return {name: f"upwind.hardware.drivers.{place}" for name, place in places.items()}


_SENSOR_DRIVERS = {
    "gas": _built_in(
        lines="lines:GasLines",
        sprintir="sprintir:SprintIR",
        minirae="minirae:MiniRae",
        mhz19="mhz19:MhZ19",
        arduino_bridge="arduino_bridge:BridgePin",
        upwind="firmware:FirmwareChannel",
        ros2="ros2:RosGas",
    ),
    "wind": _built_in(
        nmea="nmea:NmeaWind",
        windsonic="windsonic:WindSonic",
        trisonica="trisonica:TriSonica",
        ros2="ros2:RosWind",
    ),
    "pose": _built_in(
        lines="lines:PoseLines", nmea="nmea:NmeaGps", mavlink="mavlink:MavlinkPose", ros2="ros2:RosPose"
    ),
}
DRIVERS: dict[str, Registry[Driver]] = {
    quantity: Registry(f"{quantity} driver", "upwind.drivers", built_in)
    for quantity, built_in in _SENSOR_DRIVERS.items()
}
BASES: Registry[BaseDriver] = Registry(
    "base",
    "upwind.bases",
    _built_in(
        arduino_bridge="arduino_bridge:ArduinoBridge",
        create2="create2:Create2",
        upwind="firmware:FirmwareBase",
        mavlink="mavlink:MavlinkBase",
        ros2="ros2:RosBase",
    ),
)

Sensor = TypeVar("Sensor", bound=SensorSettings)


class Devices(NamedTuple, Generic[Sensor]):
    sensors: dict[str, Sensor]
    drivers: dict[str, Named]
    base: Named | None


class _Use(NamedTuple):
    """One user of a port."""

    place: str
    driver: str
    settings: PortSettings

    def written_out(self) -> Named:
        return Named(name=self.driver, **self.settings.model_dump(mode="json"))


def resolve_devices(
    sensors: Mapping[str, Sensor],
    drivers: Mapping[str, Named],
    base: Named | None = None,
    origin: tuple[float, float] | None = None,
) -> Devices[Sensor]:
    """Check each sensor's driver and the base, alone and together, and write out every default.

    A sensor may have no driver. One that gives no `warmup_s` gets its device's. Opens no port.
    Raises `InputError`, whose message begins with the key at fault.
    """
    uses = [_validate(BASE, BASES, base)] if base else []
    base = uses[0].written_out() if uses else None
    resolved = Devices(dict(sensors), {}, base)
    for name, choice in drivers.items():
        sensor, place = sensors[name], f"sensors.{name}.driver"
        if name == BASE:
            raise InputError(f"sensors.{name}: this name is the base's; choose another")
        uses.append(_validate(place, DRIVERS[sensor.measures], _on_the_base_link(choice, base)))
        driver = DRIVERS[sensor.measures].load(choice.name)
        if driver.measures != sensor.measures:
            raise InputError(f"{place}: '{choice.name}' measures {driver.measures}, not {sensor.measures}")
        if (driver.needs_origin or uses[-1].settings.needs_origin()) and origin is None:
            raise InputError(f"arena.origin: '{name}' needs the latitude and longitude of the point (0, 0)")
        if driver.warmup_s and "warmup_s" not in sensor.model_fields_set:
            resolved.sensors[name] = sensor.model_copy(update={"warmup_s": driver.warmup_s})
        resolved.drivers[name] = uses[-1].written_out()
    _check_shared_ports(uses)
    return resolved


def _on_the_base_link(choice: Named, base: Named | None) -> Named:
    """A channel of the base needs no port or baud of its own."""
    if base is None or base.name != choice.name:
        return choice
    link = {key: base.options[key] for key in BASES.load(base.name).Settings.link_keys}
    if choice.options.get("port", link["port"]) != link["port"]:
        return choice
    return Named(name=choice.name, **link | choice.options)


def _validate(place: str, registry: Registry[Any], choice: Named) -> _Use:
    try:
        return _Use(place, choice.name, registry.settings(choice))
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        keys = [*first["loc"], first["ctx"]["key"]] if first["type"] == "unknown_key" else first["loc"]
        reason = f"'{choice.name}' needs it" if first["type"] == "missing" else first["msg"]
        where = ".".join([place, *map(str, keys)])
        raise InputError(f"{where}: {reason.removeprefix('Value error, ')}") from error


def _check_shared_ports(uses: list[_Use]) -> None:
    by_device: dict[object, list[_Use]] = defaultdict(list)
    for use in uses:
        port, baud = use.settings.port, use.settings.baud
        others = by_device[port if "://" in port else os.path.realpath(port)]
        for other in others:
            if other.settings.port != port:
                raise InputError(
                    f"{use.place}.port: {port} is {other.settings.port}, which {other.place} uses; "
                    "give both the same name"
                )
            if other.settings.baud != baud:
                raise InputError(
                    f"{use.place}.baud: {baud}, but {other.place} opens {port} at {other.settings.baud}"
                )
            framings = {use.settings.framing(), other.settings.framing()}
            if other.driver != use.driver and ("binary" in framings or framings == {"bare"}):
                raise InputError(
                    f"{use.place}.port: '{use.driver}' cannot share {port} with '{other.driver}' "
                    f"({other.place}), because their frames cannot be told apart"
                )
        others.append(use)
