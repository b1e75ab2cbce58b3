"""The config's `log` section: which column, topic or capture of an outside log holds what."""

from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from upwind.controller.schema import NonNegative, Number, Placement, Positive, Settings
from upwind.hardware.ros_messages import Index, WindConvention

Column = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]

WIND_CONVENTION = {
    "direction": "'from' or 'toward'",
    "unit": "the speed's: m/s, km/h, knots, mph or ft/min",
    "angle_unit": "compass_deg (clockwise from north or the nose), ccw_deg or ccw_rad (from +x)",
}


class _Shorthand(Settings):
    """A bare name stands for the key `main_key`."""

    main_key: ClassVar[str] = "column"

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_name(cls, given: Any) -> Any:
        return {cls.main_key: given} if isinstance(given, str | int | float) else given


class TimeColumn(_Shorthand):
    column: Column
    unit: Literal["s", "ms", "us", "ns", "min", "h", "day", "date"] = "s"
    format: str | None = None  # of a date, as for strptime; needed only where its spelling is ambiguous
    date: Column | None = None  # where the day has a column of its own


class InFiles(_Shorthand):
    file: Column | None = None  # a pattern for the names of the files that hold it; by default any that do
    offset_s: Number = 0.0  # added to its times, for a logger whose clock differs

    def may_be_in(self, path: Path) -> bool:
        pattern = (self.file or "*").casefold()
        return path.name.casefold() == pattern or fnmatchcase(
            path.absolute().as_posix().casefold(), f"*/{pattern.removeprefix('./')}"
        )


class Source(InFiles):
    """Columns of a table, or a topic of a bag."""

    topic: Column | None = None
    time: TimeColumn | None = None  # in place of `log.time`

    def columns(self) -> list[str]:
        raise NotImplementedError

    def _given(self, *keys: str) -> list[str]:
        return [value for key in keys if (value := getattr(self, key)) is not None]

    def _require_one_of(self, *forms: tuple[str, ...]) -> None:
        begun = [form for form in forms if self._given(*form)]
        if len(begun) != 1 or len(self._given(*begun[0])) < len(begun[0]):
            raise ValueError(f"give {', or '.join(' and '.join(form) for form in forms)}")


class GasSource(Source):
    column: Column | None = None  # in a bag, this too names a topic
    index: Index | None = None  # in a message that holds several readings

    def columns(self) -> list[str]:
        return self._given("column")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self._require_one_of(("column",), ("topic",))
        return self


class PoseSource(Source):
    main_key = "topic"

    x: Column | None = None
    y: Column | None = None
    z: Column | None = None  # only a survey uses it
    unit: Literal["m", "cm", "mm", "ft"] = "m"
    latitude: Column | None = None
    longitude: Column | None = None
    latitude_minutes: Column | None = None
    longitude_minutes: Column | None = None
    degrees: Literal["decimal", "ddmm"] = "decimal"  # ddmm is NMEA's: 4643.76 for 46 degrees 43.76 minutes
    hemisphere: Literal["NE", "NW", "SE", "SW"] | None = None  # for coordinates that carry no sign
    yaw: Column | None = None  # rad; with none of these three, the robot faces the way it moves
    yaw_deg: Column | None = None
    heading_deg: Column | None = None  # clockwise from north
    sigma: Column | None = None  # of x and of y, in metres
    sigma_m: NonNegative | None = None  # the same for every position
    mount: Placement = (0.0, 0.0, 0.0)  # where on the body the position was taken, as of an antenna
    start: Placement | None = None  # where in the arena the first pose is, for odometry

    def columns(self) -> list[str]:
        place = self._given("x", "y", "latitude", "longitude", "latitude_minutes", "longitude_minutes")
        return place + self._given("yaw", "yaw_deg", "heading_deg", "sigma")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self._require_one_of(("x", "y"), ("latitude", "longitude"), ("topic",))
        if len(self._given("yaw", "yaw_deg", "heading_deg")) > 1:
            raise ValueError("give only one of yaw, yaw_deg and heading_deg")
        if len(set(self.columns())) < len(self.columns()):
            raise ValueError("one column is named twice")
        return self


class WindSource(Source):
    """Components are the vector that the air moves along. Any other form must state its convention."""

    main_key = "topic"

    u: Column | None = None
    v: Column | None = None
    speed: Column | None = None
    angle: Column | None = None
    frame: Literal["sensor", "body", "world"]  # as felt on the moving robot, or the true wind
    direction: Literal["from", "toward"] | None = None
    unit: Literal["m/s", "km/h", "knots", "mph", "ft/min"] | None = None
    angle_unit: Literal["compass_deg", "ccw_deg", "ccw_rad"] | None = None
    turn_deg: Number = 0.0  # counter-clockwise, from the frame's +x to the instrument's
    speed_squared: bool = False

    def columns(self) -> list[str]:
        return self._given("u", "v", "speed", "angle")

    @cached_property
    def convention(self) -> WindConvention:
        """Of a topic."""
        frame = "world" if self.frame == "world" else "sensor"
        return WindConvention.model_validate(
            self.model_dump(include={"direction", "speed_squared"}) | {"frame": frame}
        )

    @model_validator(mode="after")
    def _states_its_convention(self) -> Self:
        self._require_one_of(("u", "v"), ("speed", "angle"), ("topic",))
        needed = [*WIND_CONVENTION] if self.speed else ["direction"] if self.topic else []
        if missing := [f"{key}: {WIND_CONVENTION[key]}" for key in needed if getattr(self, key) is None]:
            raise ValueError(f"a wind's convention is never guessed; add {'; and '.join(missing)}")
        if self.topic and (self.unit or "m/s", self.angle_unit or "ccw_rad") != ("m/s", "ccw_rad"):
            raise ValueError("a topic's wind is in m/s and counter-clockwise radians")
        if self.speed_squared and not self.topic:
            raise ValueError("speed_squared applies only to a topic")
        return self


class Capture(InFiles):
    """What a sensor sent over its serial port, for its driver to decode."""

    main_key = "file"

    time: Literal["stamps", "nmea"] = "stamps"  # a logger's at the start of each line, or the sentences' own
    rate_hz: Annotated[Positive, Field(le=1000)] | None = None  # of readings, where there is neither


class TableColumns(Settings):
    time: TimeColumn | None = None  # a table without one is a survey
    decimal: Literal[".", ","] | None = None  # the other mark then separates thousands
    pose: PoseSource | None = None
    gas: dict[str, GasSource] = {}
    wind: dict[str, WindSource] = {}
    captures: dict[str, Capture] = {}

    def sources(self) -> dict[str, Source]:
        """By sensor; the pose's name is "pose"."""
        return {**({"pose": self.pose} if self.pose else {}), **self.gas, **self.wind}

    @model_validator(mode="after")
    def _names_each_sensor_once(self) -> Self:
        if not (self.sources() or self.captures):
            raise ValueError("it names nothing to read; give pose, gas, wind or captures")
        for name in self.captures.keys() & self.sources().keys():
            raise ValueError(f"'{name}' is given both as a capture and as a column or topic")
        return self
