"""The one form in which tables, bags, captures and mission logs hand over their readings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from upwind.config import Config
from upwind.controller.errors import InputError
from upwind.controller.perception.frames import rotate
from upwind.controller.samples import Gas, Pose, Wind
from upwind.emulation.settings import HilSettings
from upwind.hardware.pose.geodesy import east_north
from upwind.hardware.readings import Fix, GeoFix
from upwind.logs.outside.tally import Tally
from upwind.sim.settings import WorldSettings

POSE = "pose"
NEVER_S = 1e9


class Record(NamedTuple):
    """Gas is `a`. Wind is `a` and `b`, in its sensor's frame or else the world's.

    A pose is x, y, yaw (NaN if unknown) and sigma; in a survey, its height takes the place of yaw.
    """

    sensor: str
    t: float  # on the log's own clock
    a: float
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0


class Box(NamedTuple):
    xmin: float
    ymin: float
    xmax: float
    ymax: float


@dataclass
class Intake:
    """What the readers of one replay share."""

    config: Config
    tally: Tally = field(default_factory=Tally)
    origin: tuple[float, float] | None = (
        None  # set by the first latitude and longitude, if the config has none
    )
    in_ohms: set[str] = field(default_factory=set)  # gas sensors whose messages say so

    def surroundings(self) -> Box:
        """The arena, and half as much again on every side."""
        low, high = self.config.arena.outline().min(axis=0), self.config.arena.outline().max(axis=0)
        return Box(*(low - (high - low) / 2).tolist(), *(high + (high - low) / 2).tolist())

    def check_path(self, names: str, share_in_surroundings: float, path: Box) -> None:
        if share_in_surroundings < 0.05:
            raise InputError(
                f"{names}: its path (x {path.xmin:g} to {path.xmax:g}, y {path.ymin:g} to {path.ymax:g}) "
                f"misses the arena of {self.config.file}; "
                + ("check arena.origin" if self.origin else "both must be in metres, in one frame")
            )

    def settled(self, warming_s: Mapping[str, float]) -> Config:
        """The config, with what the logs have shown and with `warming_s` as those sensors' warm-up."""
        config, sensors = self.config, dict(self.config.sensors)
        for name, seconds in warming_s.items():
            sensors[name] = sensors[name].model_copy(update={"warmup_s": seconds})
        for name in sorted(self.in_ohms):
            if "falls_with_gas" not in config.sensors[name].model_fields_set:
                sensors[name] = sensors[name].model_copy(update={"falls_with_gas": True})
                self.tally.note(
                    f"'{name}' is in ohms, so it is taken to fall with gas; else set falls_with_gas"
                )
        if self.origin and not config.arena.origin:
            self.tally.note(
                "x and y count from the first position: arena.origin is [{:.7f}, {:.7f}]".format(*self.origin)
            )
        arena = config.arena.model_copy(update={"origin": config.arena.origin or self.origin})
        # No outage ends an outside log, and a vane that was not logged is none.
        if log := config.log:
            for name in config.measuring("wind").keys() - log.wind.keys() - log.captures.keys():
                del sensors[name]
        unused = {"world": WorldSettings(), "hil": HilSettings(), "fault_limit_s": NEVER_S}
        return config.model_copy(update={"sensors": sensors, "arena": arena} | unused)

    def place(self, latitude_deg: float, longitude_deg: float) -> tuple[float, float]:
        self.origin = self.origin or self.config.arena.origin or (latitude_deg, longitude_deg)
        return east_north(latitude_deg, longitude_deg, self.origin)

    def wind(self, sensor: str, t: float, u: float, v: float) -> Record:
        """From the frame that the config states."""
        if source := self.config.log and self.config.log.wind.get(sensor):
            mount_yaw = self.config.sensors[sensor].mount[2] if source.frame == "body" else 0.0
            u, v = rotate(u, v, math.radians(source.turn_deg) - mount_yaw)
        return Record(sensor, t, u, v)

    def record(self, reading: Gas | Wind | Pose | Fix | GeoFix) -> Record:
        if isinstance(reading, Gas):
            return Record(reading.sensor, reading.t, reading.value)
        if isinstance(reading, Wind):
            return Record(reading.sensor, reading.t, reading.u, reading.v)
        if isinstance(reading, GeoFix):
            x, y = self.place(reading.latitude_deg, reading.longitude_deg)
            return Record(POSE, reading.t, x, y, math.nan, reading.sigma)
        yaw = math.nan if reading.yaw is None else reading.yaw
        return Record(POSE, reading.t, reading.x, reading.y, yaw, reading.sigma)
