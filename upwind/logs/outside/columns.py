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
    """Its name, or its number from 0 in a table with no header."""
    unit: Literal["s", "ms", "us", "ns", "min", "h", "day", "date"] = "s"
    """Numbers may count from anywhere, such as 1970."""
    format: str | None = None
    """For a date that could be read two ways, as in `"%d/%m/%Y %H:%M:%S"`. Without a zone, a date is UTC."""
    date: Column | None = None
    """The day's column, if it has its own."""


class InFiles(_Shorthand):
    file: Column | None = None
    """A pattern such as `"*mobile*"`, choosing among the files given. By default, any that hold it."""
    offset_s: Number = 0.0
    """Added to its times, for a logger whose clock differs."""

    def may_be_in(self, path: Path) -> bool:
        pattern = (self.file or "*").casefold()
        return path.name.casefold() == pattern or fnmatchcase(
            path.absolute().as_posix().casefold(), f"*/{pattern.removeprefix('./')}"
        )


class Source(InFiles):
    """Columns of a table, or a topic of a bag."""

    topic: Column | None = None
    """Of a bag, in place of columns."""
    time: TimeColumn | None = None
    """In place of `log.time`, with the same keys."""

    def columns(self) -> list[str]:
        raise NotImplementedError

    def _given(self, *keys: str) -> list[str]:
        return [value for key in keys if (value := getattr(self, key)) is not None]

    def _require_one_of(self, *forms: tuple[str, ...]) -> None:
        begun = [form for form in forms if self._given(*form)]
        if len(begun) != 1 or len(self._given(*begun[0])) < len(begun[0]):
            raise ValueError(f"give {', or '.join(' and '.join(form) for form in forms)}")


class GasSource(Source):
    column: Column | None = None
    """Of its readings. In a bag, this too names a topic."""
    index: Index | None = None
    """From 0, in a message that holds several readings."""

    def columns(self) -> list[str]:
        return self._given("column")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self._require_one_of(("column",), ("topic",))
        return self


class PoseSource(Source):
    main_key = "topic"

    x: Column | None = None
    """The column of the position east."""
    y: Column | None = None
    """The column of the position north."""
    z: Column | None = None
    """The column of the height, which only a survey uses."""
    unit: Literal["m", "cm", "mm", "ft"] = "m"
    """Of `x`, `y` and `z`."""
    latitude: Column | None = None
    """Its column, in place of `x` and `y`. A fix at 0, 0 is no fix."""
    longitude: Column | None = None
    """Its column."""
    latitude_minutes: Column | None = None
    """Where the minutes have their own column."""
    longitude_minutes: Column | None = None
    """Where the minutes have their own column."""
    degrees: Literal["decimal", "ddmm"] = "decimal"
    """`ddmm` is NMEA's form: 4643.76 for 46 degrees 43.76 minutes."""
    hemisphere: Literal["NE", "NW", "SE", "SW"] | None = None
    """For coordinates without a sign."""
    yaw: Column | None = None
    """A column of radians, counter-clockwise from +x. With no heading, the robot faces the way it moves."""
    yaw_deg: Column | None = None
    """Or a column of degrees, counter-clockwise from +x."""
    heading_deg: Column | None = None
    """Or a column of degrees, clockwise from north."""
    sigma: Column | None = None
    """A column of the deviation of x and of y, in metres. It widens `radius95`."""
    sigma_m: NonNegative | None = None
    """Or one such figure for every position."""
    mount: Placement = (0.0, 0.0, 0.0)
    """x, y and yaw on the body where the position was taken, as of an antenna."""
    start: Placement | None = None
    """`[x, y, yaw]` in the arena of each run's first pose, for odometry."""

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
    """The column of the component along the frame's x."""
    v: Column | None = None
    """The column of the component along its y."""
    speed: Column | None = None
    """Its column, with `angle` in place of components."""
    angle: Column | None = None
    """Its column. It needs `direction`, `unit` and `angle_unit`."""
    frame: Literal["sensor", "body", "world"]
    """As felt on the moving robot, in the sensor's `mount` or the body's axes; or the true wind."""
    direction: Literal["from", "toward"] | None = None
    """Components are `toward` by default. A topic must state it."""
    unit: Literal["m/s", "km/h", "knots", "mph", "ft/min"] | None = None
    """Components are in m/s by default."""
    angle_unit: Literal["compass_deg", "ccw_deg", "ccw_rad"] | None = None
    """Clockwise from north or from the nose; or counter-clockwise from +x."""
    turn_deg: Number = 0.0
    """Counter-clockwise from the frame's +x to the instrument's, as for a mast that does not face north."""
    speed_squared: bool = False
    """True for a topic whose speed lacks its square root."""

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

    time: Literal["stamps", "nmea"] = "stamps"
    """`stamps`: each line starts with a time of day, a date and time, or seconds since 1970. `nmea`: the time
    of day in the latest ZDA, RMC, GGA or GLL sentence."""
    rate_hz: Annotated[Positive, Field(le=1000)] | None = None
    """Times readings by counting them instead. A binary capture needs this."""


class TableColumns(Settings):
    time: TimeColumn | None = None
    """A bare name stands for `column`. A table without it is a [survey](replay.md#surveys)."""
    decimal: Literal[".", ","] | None = None
    """Needed only where the other mark separates thousands."""
    pose: PoseSource | None = None
    """Where the robot was. A bare name stands for `topic`."""
    gas: dict[str, GasSource] = {}
    """By sensor. A bare name stands for `column`."""
    wind: dict[str, WindSource] = {}
    """By sensor: components, speed and angle, or a topic."""
    captures: dict[str, Capture] = {}
    """By sensor, the bytes for its driver to decode. A bare name stands for `file`."""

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
