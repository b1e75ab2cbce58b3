"""Whatever a sketch prints: bare numbers, separated columns, or named values."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from upwind.controller.samples import Gas
from upwind.controller.schema import Positive
from upwind.hardware.driver import Baud, Framing, PortSettings, Rejected
from upwind.hardware.framing import LineDriver
from upwind.hardware.readings import Fix, Reading

MAX_VALUE = 1e12
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"
_FAILED = r"-?(?i:nan|inf|ovf|null)"  # what Arduino and JSON print for a value that is not one
_UNIT = (
    r"(?i:pp[mb]|m?v|volts?|[km]? ?ohms?|k?Ω|%(?: ?rh)?|[°*]?[cf]|°|deg|rad|h?pa|[cm]?m|[uµm]g/m[3³]|counts)"
)
_UNIT_AFTER_NUMBER = re.compile(rf"(?<=[0-9]) ?{_UNIT}(?=[,;|\t\"}}]|$| (?! *[:=]))")
_NAMED = re.compile(rf"([^\W\d][^:=,;|\t\"{{}}]*?)\"?\s*[:=]\s*\"?({_NUMBER}|{_FAILED})(?=[\s,;|\"}}]|$)")
_CLOCK_TIME = re.compile(r"T?[0-9]+:[0-9]+:[0-9.]+")
_DATA_FIELD = re.compile(rf"{_NUMBER}|{_FAILED}|[0-9:/. TZ-]*")  # dates and times too


def _column(value: Any) -> int | str:
    if (type(value) is int and value >= 0) or (isinstance(value, str) and value[:1].isidentifier()):
        return value
    raise ValueError("should be a column's number, counted from 0, or the name printed before the value")


Column = Annotated[Any, AfterValidator(_column)]


def _named_values(line: str) -> dict[str, str]:
    """`gas=412`, `Gas level: 412`, `{"gas": 412}`, or nothing but `gas 412 temp 21`."""
    words = re.split(r"[\s,;|]+", line)
    if len(words) % 2 == 0 and all(re.fullmatch(_NUMBER, word) for word in words[1::2]):
        pairs = dict(zip(words[::2], words[1::2], strict=True))
        if all(re.fullmatch(r"[^\W\d][\w.-]*", name) for name in pairs):
            return pairs
    return dict(_NAMED.findall(line))


class _Lines(LineDriver):
    def __init__(self, name: str, settings: PortSettings) -> None:
        super().__init__(name, settings)
        self._layout: list[bool] | None = None  # which fields of a data line are words
        self._previous_layout: list[bool] | None = None

    def values(self, line: str, columns: list[int | str]) -> list[float] | None:
        """The chosen values, or None if the line holds other sensors' values only."""
        if line.startswith(("$", "\x02", "#")):  # an anemometer on the same port, or a comment
            return None
        if "\ufffd" in line or not line.replace("\t", " ").isprintable():
            raise Rejected("the bytes are not text; is the baud right?")
        line = _UNIT_AFTER_NUMBER.sub("", line)
        if isinstance(columns[0], int):
            if named := dict(_NAMED.findall(_CLOCK_TIME.sub("", line))):
                raise Rejected(f"the line names its values; choose the column from {', '.join(named)}")
            fields: dict[Any, str] = dict(enumerate(self._fields(line)))
        elif (named := _named_values(line)) and not named.keys() & set(columns):
            self.problem = f"the line names {', '.join(named)}, but not {columns[0]}"
            return None
        else:
            fields = named
        return [_value(fields.get(column, ""), column, line) for column in columns]

    def _fields(self, line: str) -> list[str]:
        separated = re.split(r" *(?:[,;|]\t?|\t) *", line)
        fields = separated if len(separated) > 1 else line.split()
        layout = [not _DATA_FIELD.fullmatch(field) for field in fields]
        previous, self._previous_layout = self._previous_layout, layout
        if all(layout) or (any(layout) and len(separated) == 1):
            raise Rejected(f"not a row of numbers: {line[:40]!r}")
        # A banner with a number in it, or a line that lost bytes, is laid out unlike its neighbours.
        if layout == previous or (self._layout is None and not any(layout)):
            self._layout = layout
        if layout != self._layout:
            raise Rejected(f"laid out unlike the lines before it: {line[:40]!r}")
        return fields


def _value(text: str, column: int | str, line: str) -> float:
    if not re.fullmatch(_NUMBER, text) or abs(float(text)) > MAX_VALUE:
        raise Rejected(f"no number for column {column} in {line[:40]!r}")
    return float(text)


class GasLines(_Lines):
    class Settings(PortSettings):
        baud: Baud = 9600
        column: Column = 0
        """The value's [number from 0, or its name](devices.md#what-lines-takes)."""

        def framing(self) -> Framing:
            return "bare" if isinstance(self.column, int) else "tagged"

    def decode(self, line: str, t: float) -> list[Reading] | None:
        values = self.values(line, [self.settings.column])
        return None if values is None else [Gas(t, self.name, values[0])]


class PoseLines(_Lines):
    measures = "pose"

    class Settings(PortSettings):
        baud: Baud = 115200
        x: Column = 0
        """Its column, by number from 0 or by name."""
        y: Column = 1
        """Its column."""
        yaw: Column | None = None
        """Its column, if there is one; counter-clockwise from +x."""
        yaw_unit: Literal["rad", "deg"] = "rad"
        """Of that column."""
        scale: Positive = 1.0
        """Metres in one unit of x and y."""
        sigma: Positive = 0.05
        """The deviation of x and of y, in metres."""

        def columns(self) -> list[int | str]:
            return [column for column in (self.x, self.y, self.yaw) if column is not None]

        def framing(self) -> Framing:
            return "bare" if isinstance(self.x, int) else "tagged"

        @model_validator(mode="after")
        def _columns_are_alike(self) -> Self:
            columns = self.columns()
            if len(set(columns)) < len(columns) or len(set(map(type, columns))) > 1:
                raise ValueError("x, y and yaw must differ, and be all numbers or all names")
            return self

    def decode(self, line: str, t: float) -> list[Reading] | None:
        values = self.values(line, self.settings.columns())
        if values is None:
            return None
        x, y = (value * self.settings.scale for value in values[:2])
        yaw = None
        if self.settings.yaw is not None:
            yaw = math.radians(values[2]) if self.settings.yaw_unit == "deg" else values[2]
            if abs(yaw) > 2 * math.tau:
                raise Rejected(f"a yaw of {values[2]:g} is out of range; is 'yaw_unit' right?")
        return [Fix(t, self.name, x, y, yaw, self.settings.sigma)]
