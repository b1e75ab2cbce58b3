"""The config's `log` section: which column of a table holds what."""

from typing import Annotated, Literal

from pydantic import Field

from upwind.controller.schema import Settings

Column = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]


class TimeColumn(Settings):
    column: Column
    unit: Literal["s", "ms", "us", "ns", "min", "date"] = "s"
    format: str | None = None  # of a date, as for strptime; ISO 8601 if left out


class PoseColumns(Settings):
    x: Column
    y: Column
    z: Column | None = None  # accepted, though the search is in the plane
    yaw: Column | None = None  # rad; if left out, the robot faces the way it moves


class WindColumns(Settings):
    """The vector that the air moves along, in m/s."""

    u: Column
    v: Column
    frame: Literal["sensor", "world"]  # as felt on the moving robot, or the true wind


class TableColumns(Settings):
    time: TimeColumn
    pose: PoseColumns
    gas: Annotated[dict[str, Column], Field(min_length=1)]
    wind: dict[str, WindColumns] = {}
