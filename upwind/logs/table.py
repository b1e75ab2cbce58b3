"""Reading named columns of numbers from a text table, as people and their programs save one."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from upwind.controller.errors import InputError, suggest
from upwind.logs.columns import TimeColumn

MAX_BYTES = 2_000_000_000
HEADER_WITHIN_LINES = 200
SEPARATORS = (",", ";", "\t", "|", " ")
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--"}
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}", "-", "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
_COMMA_NUMBER = re.compile(r"[-+]?[\d.]*,[\d,.]+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass
class Table:
    """Rows are in time order. A missing value is NaN."""

    seconds: NDArray[np.float64]
    columns: dict[str, NDArray[np.float64]]
    skipped: int = 0  # rows with something that could not be read
    examples: list[str] = field(default_factory=list)  # the first few of them


def read_table(path: Path, time: TimeColumn, names: list[str]) -> Table:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it is larger than {MAX_BYTES / 1e9:g} GB, the limit for a table")
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return _Reader(path, time, list(dict.fromkeys(names))).read(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from None


def _plain(name: str) -> str:
    return " ".join(name.lstrip("#% \t").split()).casefold()


def _split(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """One line is one row, so that a stray quote cannot swallow those after it."""
    for line in lines:
        line = line.strip() if separator == " " else line.rstrip("\r\n")
        if '"' in line or separator == " ":
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        else:
            yield line.split(separator)


class _Reader:
    def __init__(self, path: Path, time: TimeColumn, names: list[str]) -> None:
        self._path = path
        self._time = time
        self._names = names
        self._separator = ","
        self._line = 0
        self._first_with: dict[str, tuple[int, str]] = {}  # each decimal mark's first line and value

    def read(self, file: TextIO) -> Table:
        header = self._find_header(list(islice(file, HEADER_WITHIN_LINES)))
        wanted = [self._time.column, *self._names]
        positions = [self._position(name, header) for name in wanted]
        parsers: list[Callable[[str], float]] = [self._seconds, *[self._number] * len(self._names)]
        width = max(index for index, name in enumerate(header) if name.strip()) + 1
        table = Table(np.empty(0), {})
        values: list[float] = []
        file.seek(0)
        for cells in _split(islice(file, self._line, None), self._separator):
            self._line += 1
            if not "".join(cells).strip() or cells[0].startswith("#") or cells == header:
                continue
            if len(cells) < width or "".join(cells[len(header) :]).strip():
                self._skip(table, f"{len(cells)} fields where the header has {len(header)}")
                continue
            try:
                row = [parse(cells[position]) for parse, position in zip(parsers, positions, strict=True)]
            except InputError:
                raise
            except ValueError as error:
                self._skip(table, str(error))
                continue
            values += row
        if not values:
            raise InputError(
                f"{self._path}: no row can be read; {' '.join(table.examples[:1]) or 'it has none'}"
            )
        rows = np.array(values).reshape(-1, len(wanted))
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        table.seconds, table.columns = rows[:, 0], dict(zip(self._names, rows[:, 1:].T, strict=True))
        return table

    def _skip(self, table: Table, why: str) -> None:
        table.skipped += 1
        if len(table.examples) < 3:
            table.examples.append(f"line {self._line}: {why}")

    def _find_header(self, lines: list[str]) -> list[str]:
        """The line and separator that give the most of the wanted names."""
        if any("\0" in line for line in lines[:2]):
            raise InputError(
                f"{self._path}: neither an upwind log nor a table in UTF-8; save it as UTF-8 CSV"
            )
        wanted = {_plain(name) for name in (self._time.column, *self._names)}
        best, header = (0, 0), []
        for separator in SEPARATORS:
            for index, cells in enumerate(_split(iter(lines), separator)):
                score = len(wanted & {_plain(cell) for cell in cells}), separator != " " and len(cells) > 1
                if score > best:
                    best, header, self._separator, self._line = score, cells, separator, index + 1
        if not header:
            raise InputError(f"{self._path}: it has no header line with the column '{self._time.column}'")
        return header

    def _position(self, name: str, header: list[str]) -> int:
        exact = [index for index, cell in enumerate(header) if cell.strip() == name]
        found = exact or [index for index, cell in enumerate(header) if _plain(cell) == _plain(name)]
        if len(found) > 1:
            raise InputError(f"{self._path}, line {self._line}: more than one column is called '{name}'")
        if not found:
            hint = suggest(name, [cell.strip()[:30] for cell in header[:30]])
            raise InputError(f"{self._path}: it has no column '{name}'; {hint}")
        return found[0]

    def _seconds(self, cell: str) -> float:
        unit, form = self._time.unit, self._time.format
        if unit != "date" and form is None:
            seconds = self._number(cell) * SECONDS_PER[unit]
            if math.isnan(seconds):
                raise ValueError("it has no time")
            return seconds
        try:
            moment = datetime.strptime(cell.strip(), form) if form else datetime.fromisoformat(cell.strip())
        except (ValueError, re.error):
            expected = f"of the form {form}" if form else "in ISO form; give its form as log.time.format"
            raise ValueError(f"'{cell[:30]}' is not a date {expected}") from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _number(self, cell: str) -> float:
        text = cell.strip().translate(_TYPOGRAPHY)
        if "." in text:
            self._note_mark(".", text)
        if "," in text and _COMMA_NUMBER.fullmatch(text):
            self._note_mark(",", text)
            text = text.replace(",", ".")
        try:
            number = float(text)
        except ValueError:
            if text.casefold() in _MISSING:
                return math.nan
            raise ValueError(f"'{cell[:30]}' is not a number") from None
        return number if math.isfinite(number) else math.nan

    def _note_mark(self, mark: str, text: str) -> None:
        if mark not in self._first_with and text[-1].isdigit():
            self._first_with[mark] = self._line, text
            if len(self._first_with) == 2:
                (line, first), _ = self._first_with.values()
                raise InputError(
                    f"{self._path}, line {self._line}: '{text}' and line {line}'s '{first}' "
                    "leave unclear which mark is the decimal one; save it without thousands separators"
                )
