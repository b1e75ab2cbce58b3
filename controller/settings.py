"""All that the controller is told: the site, the robot and the kind of each sensor."""

import base64
import zlib
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from upwind.controller.errors import suggest
from upwind.controller.homing.settings import TOO_FEW
from upwind.controller.policies import POLICIES, homes
from upwind.controller.schema import Named, NonNegative, Number, Placement, Point, Positive, Settings

MAX_MAP_CELLS = 25_000_000
MIN_ARENA_M = 0.05
MAX_ARENA_M = 10_000.0
MAX_COORDINATE_M = 1e8  # beyond any map projection's
MAX_WARMUP_S = 7 * 86_400  # the longest burn-in of a new sensor


class OccupancyMap(Settings):
    """A map's free cells, held inside the config so that a log carries them."""

    resolution: Positive  # metres a cell
    origin: Placement  # of the lower left corner
    rows: Annotated[int, Field(gt=0)]
    columns: Annotated[int, Field(gt=0)]
    packed: str  # one bit a cell, lowest y first; zlib, then base64

    @classmethod
    def of(cls, free: NDArray[np.bool_], resolution: float, origin: Placement) -> Self:
        packed = base64.b64encode(zlib.compress(np.packbits(free).tobytes())).decode()
        rows, columns = free.shape
        return cls(resolution=resolution, origin=origin, rows=rows, columns=columns, packed=packed)

    def free(self) -> NDArray[np.bool_]:
        bits = zlib.decompressobj().decompress(base64.b64decode(self.packed), MAX_MAP_CELLS // 8 + 1)
        cells = np.unpackbits(np.frombuffer(bits, np.uint8))[: self.rows * self.columns]
        return cells.reshape(self.rows, self.columns).astype(bool)

    @model_validator(mode="after")
    def _has_free_space(self) -> Self:
        try:
            free = self.free()
        except (ValueError, zlib.error) as error:
            raise ValueError("the packed cells are damaged") from error
        if not free.any():
            raise ValueError("the map has no free cell")
        return self


def _simple_ring(corners: list[Point]) -> list[Point]:
    import shapely

    if not shapely.Polygon(corners).is_valid:
        raise ValueError("the outline crosses itself or has no area; list the corners in order round it")
    return corners


Ring = Annotated[list[Point], Field(min_length=3, max_length=2000), AfterValidator(_simple_ring)]


class ArenaSettings(Settings):
    bounds: tuple[Number, Number, Number, Number] | None = None
    """`[xmin, ymin, xmax, ymax]`. Give this, `polygon` or `map`."""
    polygon: Ring | None = None
    """The outline's corners in order, as `[[x, y], ...]`."""
    map: OccupancyMap | None = None
    """A ROS map's YAML file. Unknown cells are blocked."""
    holes: Annotated[list[Ring], Field(max_length=500)] = []
    """Polygons that block the robot and the air. A source may be on one."""
    origin: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]] | None = (
        None
    )
    """`[latitude, longitude]` of (0, 0) in degrees, for GPS."""

    @model_validator(mode="after")
    def _has_one_outline(self) -> Self:
        if sum(shape is not None for shape in (self.bounds, self.polygon, self.map)) != 1:
            raise ValueError("give exactly one of bounds, polygon and map")
        if self.bounds and (self.bounds[0] >= self.bounds[2] or self.bounds[1] >= self.bounds[3]):
            raise ValueError("bounds are xmin, ymin, xmax, ymax, with each maximum above its minimum")
        sides = np.ptp(self.outline(), axis=0)
        if sides.min() < MIN_ARENA_M or sides.max() > MAX_ARENA_M:
            raise ValueError(
                f"it measures {sides[0]:g} x {sides[1]:g} m; "
                f"each side must be between {MIN_ARENA_M:g} and {MAX_ARENA_M:g} m"
            )
        if abs(self.outline()).max() > MAX_COORDINATE_M:
            raise ValueError(
                f"it lies over {MAX_COORDINATE_M:g} m from (0, 0); are its coordinates in metres?"
            )
        return self

    def outline(self) -> NDArray[np.float64]:
        """The outer boundary's corners, in order."""
        if self.bounds:
            xmin, ymin, xmax, ymax = self.bounds
            return np.array([(xmin, ymin), (xmax, ymin), (xmax, ymax), (xmin, ymax)])
        if self.map:
            x, y, yaw = self.map.origin
            width, height = self.map.columns, self.map.rows
            corners = np.array([0, width, width + 1j * height, 1j * height]) * self.map.resolution
            corners = corners * np.exp(1j * yaw) + complex(x, y)
            return np.column_stack([corners.real, corners.imag])
        return np.array(self.polygon)


class RobotSettings(Settings):
    max_speed: Annotated[Positive, Field(le=30)] = 0.5
    """In m/s. `drive` needs it stated."""
    max_turn_rate: Annotated[Positive, Field(le=100)] = 1.5
    """In rad/s."""
    max_accel: Annotated[Positive, Field(le=1000)] = 0.5
    """In m/s², for braking too."""
    radius: NonNegative = 0.2
    """Metres kept clear of walls and of the fence."""
    start: Placement | None = None
    """`[x, y, yaw]`. Odometry counts from it. A simulation that leaves it out draws it from the seed."""


class SensorSettings(Settings):
    measures: Literal["gas", "wind", "pose"]
    """What the sensor gives."""
    kind: Literal["mox", "pid", "ndir", "electrochemical"] = "mox"
    """Of a gas sensor; it gives a rough response time."""
    falls_with_gas: bool = False
    """True for a resistance, and for some digital sensors."""
    warmup_s: Annotated[NonNegative, Field(le=MAX_WARMUP_S)] = 0.0
    """From its first reading. Noise is always learnt for at least 4 s."""
    mount: Placement = (0.0, 0.0, 0.0)
    """x, y and yaw on the robot."""
    stop_above: Number | None = None
    """A reading beyond this, in the direction of more gas, ends the mission. In the sensor's units."""


class SteadyWind(Settings):
    """Stands in for an anemometer."""

    toward_deg: Number
    """Where the air goes, counter-clockwise from +x."""
    speed: Annotated[Positive, Field(le=100)] | None = None
    """In m/s, if it is known."""


class DeclareSettings(Settings):
    within: Positive | None = None
    """The precision wanted, in metres. By default 0.75, or 2.5 % of the arena's diagonal if more, or 20 % of
    it if less. Under homing, how near the robot must get: 1 by default, and less on a tiny site."""
    exclude: Annotated[list[Point], Field(max_length=100)] = []
    """`[[x, y], ...]` of leaks already found, to search on for another."""


class ControllerSettings(Settings):
    rate_hz: Annotated[Number, Field(ge=1, le=1000)] = 10.0
    """Of the loop."""
    time_limit_s: Positive = 600.0
    """From the start of the search, so not counting the warm-up."""
    fault_limit_s: Positive = 15.0
    """A fault that lasts this long ends the mission."""
    arena: ArenaSettings
    """Where the robot may drive."""
    robot: RobotSettings = RobotSettings()
    """Its limits, and where it starts."""
    policy: Annotated[Named, AfterValidator(POLICIES.resolve), Field(validate_default=True)] = Named(
        name="infotaxis"
    )
    """A [policy](policies.md): its name, or `{name: NAME, SETTING: VALUE}`."""
    sensors: Annotated[dict[str, SensorSettings], Field(max_length=64)]
    """By names of your choice. At least one must measure gas."""
    wind: SteadyWind | None = None
    """A steady wind, in place of an anemometer."""
    declare: DeclareSettings = DeclareSettings()
    """When a source counts as found."""

    @property
    def homing(self) -> bool:
        return homes(self.policy.name)

    def measuring(self, quantity: str) -> dict[str, SensorSettings]:
        return {name: sensor for name, sensor in self.sensors.items() if sensor.measures == quantity}

    @model_validator(mode="after")
    def _has_a_nose(self) -> Self:
        if not self.measuring("gas"):
            raise ValueError("sensors: at least one must have 'measures: gas'")
        return self

    @model_validator(mode="after")
    def _keeps_the_name_pose(self) -> Self:
        if "pose" in self.sensors and self.sensors["pose"].measures != "pose":
            raise ValueError("sensors.pose: that name is kept for the robot's pose; rename this sensor")
        return self

    @model_validator(mode="after")
    def _fits_the_policy(self) -> Self:
        if reason := POLICIES.load(self.policy.name).misfit(POLICIES.settings(self.policy), self):
            raise ValueError(f"policy: {reason}")
        return self

    @model_validator(mode="after")
    def _can_smell_home(self) -> Self:
        noses = self.measuring("gas")
        if self.homing:
            if len(noses) < 2:
                raise ValueError(f"sensors: there is one gas sensor, but {TOO_FEW}")
            for name in self.policy.options["home"] or ():
                if name not in noses:
                    raise ValueError(f"policy.home.{name}: no such gas sensor; {suggest(name, noses)}")
        return self
