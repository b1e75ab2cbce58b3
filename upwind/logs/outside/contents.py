"""What outside logs hold, going by their names and types. A name never settles a convention."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path
from statistics import median

from upwind.controller.errors import InputError
from upwind.hardware import ros_messages
from upwind.hardware.driver import Rejected
from upwind.hardware.drivers.nmea import NmeaGps
from upwind.hardware.pose.geodesy import east_north
from upwind.hardware.readings import GeoFix
from upwind.logs.outside.cells import LOGGERS_BLANKS, Numbers
from upwind.logs.outside.opening import container_of
from upwind.logs.outside.table import TableFile, text_lines
from upwind.logs.outside.table_records import TIME_NAME
from upwind.logs.outside.tally import Tally

MAX_COLUMNS, MAX_NOSES, FIRST_CELLS = 200, 4, 200
_UNIT = r"\s*([(\[].*[)\]]|_m|_deg)?"
_NAMES = {
    "x": rf"(.*(pos\w*|pose)[\W_]?)?x{_UNIT}|east(ing)?{_UNIT}",
    "y": rf"(.*(pos\w*|pose)[\W_]?)?y{_UNIT}|north(ing)?{_UNIT}",
    "z": rf"(z|height){_UNIT}",
    "latitude": rf"(.*[\W_])?lat(itude)?{_UNIT}",
    "longitude": rf"(.*[\W_])?(lon(g|gitude)?|lng){_UNIT}",
    "latitude_minutes": r".*lat(itude)?_min\w*",
    "longitude_minutes": r".*lon(gitude)?_min\w*",
    "yaw": r"(yaw|theta)(\s*[(\[]rad[)\]]|_rad)?",
    "u": rf"(.*[\W_])?(u|ux){_UNIT}",
    "v": rf"(.*[\W_])?(v|uy){_UNIT}",
    "speed": rf"(.*[\W_])?(ws|wi?nd.?sp(ee)?d){_UNIT}",
    "angle": rf"(.*[\W_])?(wd|wi?nd.?dir(ection)?){_UNIT}",
    "gas": r".*(gas|pp[mb]|co2|ch4|h2(?!o)|voc|pid|mox|mq.?\d|tgs|nose|conc|odou?r|methane|ethanol).*",
}
_CAPTURES = {
    "wind, driver: {name: nmea": r"\$..MWV,",
    "pose, driver: {name: nmea": r"\$..(GGA|RMC|GLL),",
    "wind, driver: {name: trisonica": r"\bD +\d+ .*\bU +-?\d",
    "wind, driver: {name: windsonic": r"\x02[A-Z],",
}


@dataclass
class _Column:
    name: str
    first: list[str] = field(default_factory=list)
    numbers: int = 0
    low: float = math.inf
    high: float = -math.inf

    def add(self, number: float) -> None:
        if math.isfinite(number) and number not in LOGGERS_BLANKS:
            self.numbers, self.low, self.high = (
                self.numbers + 1,
                min(self.low, number),
                max(self.high, number),
            )

    @property
    def example(self) -> str:
        return self.first[-1][:40] if self.first else ""


@dataclass
class Draft:
    found: dict[str, dict[str, str]] = field(default_factory=dict)  # by file, what each column or topic holds
    times: dict[str, str] = field(default_factory=dict)  # by file
    pose: tuple[str, str] | None = None  # each source is its file, and its keys
    gas: dict[str, tuple[str, str]] = field(default_factory=dict)
    wind: tuple[str, str] | None = None
    captures: list[tuple[str, str, str]] = field(default_factory=list)  # file, sensor, clock
    in_ohms: set[str] = field(default_factory=set)  # keys of `gas`
    corners: list[tuple[float, float]] = field(default_factory=list)
    origin: tuple[float, float] | None = None

    def reach(self, first: float, second: float, on_earth: bool) -> None:
        if on_earth:
            self.origin = self.origin or (round(first, 6), round(second, 6))
            first, second = east_north(first, second, self.origin)
        xs, ys = zip((first, second), *self.corners, strict=True)
        self.corners = [(min(xs), min(ys)), (max(xs), max(ys))]


def draft_for(paths: Sequence[Path]) -> Draft:
    draft = Draft()
    for path in paths:
        if container_of(path) == "bag":
            _from_bag(path, draft)
        elif not _from_capture(path, draft):
            _from_table(path, draft)
    return draft


def quoted(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z/][\w/.]*", name, re.ASCII) and name.casefold() not in (
        "null",
        "true",
        "false",
    )
    return name if is_plain else json.dumps(name, ensure_ascii=not name.isprintable())


def _from_capture(path: Path, draft: Draft) -> bool:
    text = "".join(islice(text_lines(path), 500))
    sensors = [sensor for sensor, pattern in _CAPTURES.items() if len(re.findall(pattern, text)) > 2]
    if re.search(r"^\[?[\d/. T-]*\d:\d\d:\d\d", text, re.MULTILINE):
        clock = "time: stamps"
    else:
        clock = "time: nmea" if re.search(r"\$..(ZDA|RMC|GGA|GLL),", text) else "rate_hz: 1"
    draft.captures += [(path.name, sensor, clock) for sensor in sensors]
    if any(sensor.startswith("pose") for sensor in sensors):
        receiver = NmeaGps("pose", NmeaGps.Settings(port=path.name))
        for line in text_lines(path):
            for fix in receiver.feed(line.encode(), 0.0):
                assert isinstance(fix, GeoFix)
                draft.reach(fix.latitude_deg, fix.longitude_deg, True)
    if sensors:
        draft.found[str(path)] = {"serial capture": " and ".join(sensor[:4] for sensor in sensors)}
    return bool(sensors)


def _profile(path: Path) -> list[_Column]:
    file = TableFile(path, [], Tally())
    names = file.header.names[:MAX_COLUMNS]
    columns = [_Column(name) for name in names if name and names.count(name) == 1]
    spellings = Numbers("."), Numbers(",")
    for cells in file.cells([[column.name] for column in columns]):
        for column, cell in zip(columns, cells, strict=True):
            if len(column.first) < FIRST_CELLS and cell.strip():
                column.first.append(cell.strip())
            try:
                column.add(spellings["," in cell](cell))
            except ValueError:
                continue
    if not any(column.numbers for column in columns):
        raise InputError(f"{path}: it has no rows of numbers")
    return columns


def _from_table(path: Path, draft: Draft) -> None:
    columns, file = _profile(path), str(path)
    draft.found[file] = {
        column.name: f"{column.numbers} numbers, {column.low:.8g} to {column.high:.8g}"
        if column.numbers
        else f"text, such as {column.example}"
        for column in columns
    }
    numeric = [column for column in columns if column.numbers]
    named = {
        key: matches
        for key, pattern in _NAMES.items()
        if (matches := [column for column in numeric if re.fullmatch(pattern, column.name, re.IGNORECASE)])
    }

    def keys(*wanted: str) -> str:
        return ", ".join(f"{key}: {quoted(named[key][0].name)}" for key in wanted if key in named)

    if time := _time(columns):
        draft.times[file] = time
    for first, second in (("x", "y"), ("latitude", "longitude")):
        if first in named and second in named:
            extra = ["yaw"] if time else ["z"]
            on_earth = first == "latitude"
            minutes = [f"{first}_minutes", f"{second}_minutes"]
            draft.pose = draft.pose or (file, keys(first, second, *minutes, *extra))
            if on_earth:
                _reach_on_earth(
                    path, draft, [named[key][0].name for key in (first, second, *minutes) if key in named]
                )
            else:
                across, up = named[first][0], named[second][0]
                draft.reach(across.low, up.low, False)
                draft.reach(across.high, up.high, False)
            break
    for column in named.get("gas", [])[: MAX_NOSES - len(draft.gas)]:
        draft.gas.setdefault(column.name, (file, f"column: {quoted(column.name)}"))
    if {"u", "v"} <= named.keys():
        draft.wind = draft.wind or (file, f"{keys('u', 'v')}, unit: m/s, frame: sensor|world")
    elif {"speed", "angle"} <= named.keys():
        convention = "direction: from|toward, angle_unit: compass_deg|ccw_deg|ccw_rad, unit: m/s|km/h|knots"
        draft.wind = draft.wind or (file, f"{keys('speed', 'angle')}, {convention}, frame: sensor|world")
    elif not named.keys() - {"x", "y", "z"} and not draft.gas and len(draft.found) == 1:
        taken = [column for matches in named.values() for column in matches]
        others = [
            column for column in numeric if column not in taken and not TIME_NAME.fullmatch(column.name)
        ]
        draft.gas |= {column.name: (file, f"column: {quoted(column.name)}") for column in others[-1:]}


def _reach_on_earth(path: Path, draft: Draft, names: list[str]) -> None:
    """A receiver's first fixes may be anywhere, so the site is where most of them are."""
    rows = islice(TableFile(path, names, Tally()).rows([], names), 100_000)
    fixes = [
        [
            degrees + math.copysign(minutes / 60, degrees)
            for degrees, minutes in zip(row[:2], [*row[2:], 0, 0], strict=False)
        ]
        for row in rows
        if abs(row[0]) <= 90 and 0 < abs(row[1]) <= 180 and not math.isnan(sum(row))
    ]
    if fixes:
        middle = [median(values) for values in zip(*fixes, strict=True)]
        for fix in [middle, *fixes]:
            if math.dist(fix, middle) < 0.04:  # degrees: the largest arena
                draft.reach(fix[0], fix[1], True)


def _time(columns: list[_Column]) -> str | None:
    clocks = [column for column in columns if re.search(r"\d:\d\d", column.example)]
    if clocks:
        days = [column for column in columns if re.fullmatch(r"\d+([-/.])\d+\1\d+", column.example)]
        return f"column: {quoted(clocks[0].name)}" + (
            f", date: {quoted(days[0].name)}" if days else ", unit: date"
        )
    for column in columns:
        if column.numbers and TIME_NAME.fullmatch(column.name.lstrip("%#")):
            stamps = sorted({float(cell) for cell in column.first if re.fullmatch(r"\d+(\.\d*)?", cell)})
            step = median([after - before for before, after in pairwise(stamps)] or [0])
            units = {
                "ns": column.high > 1e17,
                "us": column.high > 1e14 or step > 5000,
                "ms": column.high > 1e11 or (step > 5 and column.high < 1e9),
            }
            return f"column: {quoted(column.name)}, unit: {next(filter(units.get, units), 's')}"
    return None


def _from_bag(path: Path, draft: Draft) -> None:
    from upwind.logs.outside.bag import Bag

    bag, file = Bag(path), str(path)
    draft.found[file] = dict(bag.types)
    holding = {
        quantity: [topic for topic, kind in bag.types.items() if ros_messages.type_name(kind) in kinds]
        for quantity, kinds in ros_messages.TYPES.items()
    }
    for topic in holding["gas"]:
        if len(draft.gas) < MAX_NOSES and (
            bag.types[topic].startswith("olfaction") or re.fullmatch(_NAMES["gas"], topic, re.I)
        ):
            draft.gas.setdefault(topic, (file, f"topic: {quoted(topic)}"))
            with suppress(Rejected):
                if any(
                    first and ros_messages.in_ohms(first, 0)
                    for _, _, first in islice(bag.messages([topic]), 1)
                ):
                    draft.in_ohms.add(topic)
    for topic in holding["wind"]:
        if bag.types[topic].startswith("olfaction") or "wind" in topic.casefold():
            draft.wind = draft.wind or (
                file,
                f"topic: {quoted(topic)}, direction: from|toward, frame: sensor|world",
            )
    # A localiser's pose does not drift as odometry does, and odometry is finer than a satellite fix.
    for topic in sorted(
        holding["pose"],
        key=lambda topic: ("Fix" in bag.types[topic], "Odom" in bag.types[topic], "goal" in topic),
    )[:1]:
        draft.pose = draft.pose or (file, f"topic: {quoted(topic)}")
        for _, t, message in bag.messages([topic]):
            try:
                fix = ros_messages.position(message, t, topic) if message else None
            except Rejected:
                continue
            if fix:
                draft.reach(fix[2], fix[3], isinstance(fix, GeoFix))
