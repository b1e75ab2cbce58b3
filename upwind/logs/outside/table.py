"""Reading named columns of numbers from a text table, as people and their programs save one."""

import csv
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upwind.controller.errors import InputError, suggest
from upwind.files.opening import require_on_disk
from upwind.logs.outside.cells import LOGGERS_BLANKS, Ambiguous, Clock, Numbers, unclear_mark
from upwind.logs.outside.columns import TimeColumn
from upwind.logs.outside.tally import Tally

MAX_BYTES = 2_000_000_000
MAX_LINE = 100_000  # characters
HEADER_WITHIN_LINES = 500
UNIT_ROWS = 3
SEPARATORS = (",", ";", "\t", "|", " ")
CUT_OFF = "the last line seems to be cut off"
_COMMENT = "#%/ \t"
_NUMERIC = re.compile(r"\s*[-+\N{MINUS SIGN}]?([.,]?\d[\d.,:/ TZ+-]*(e[-+]?\d+)?|nan)\s*", re.IGNORECASE)


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int  # 0 where the table has none, and its columns are known by number


def text_lines(path: Path) -> Iterator[str]:
    require_on_disk(path, MAX_BYTES, f"{MAX_BYTES / 1e9:g} GB, the limit for a text log")
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield from iter(partial(file.readline, MAX_LINE), "")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name.lstrip(_COMMENT)).casefold()


def _split(line: str, separator: str) -> list[str]:
    """One line is one row, so that a stray quote cannot swallow those after it."""
    if '"' not in line:
        return line.split() if separator == " " else line.rstrip("\n").split(separator)
    line = line.strip() if separator == " " else line.rstrip("\n")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _names(line: str, separator: str) -> list[str]:
    uncommented = re.sub(r"^\s*(#+|%(?=\s)|//) *", "", line)
    return [cell.strip() for cell in _split(uncommented, separator)]


def _width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _by_names(lines: list[str], wanted: set[str]) -> Header | None:
    """The line and separator that give the most of the wanted names. A comment comes second."""
    best, header = (0, True, True), None
    for separator in SEPARATORS:
        for number, line in enumerate(lines, 1):
            names = _names(line, separator)
            found = len(wanted & {_plain(name) for name in names})
            score = found, separator != " " and len(names) > 1, not line.startswith("#")
            if score > best:
                best, header = score, Header(names, separator, number)
    return header


def _by_shape(lines: list[str]) -> Header | None:
    """The separator that gives the most rows of numbers, and the line above that is most like names."""
    best, header = (0.0, 0), None
    for separator in (";", "\t", "|", ",", " "):  # a comma or a space may be inside a cell
        rows = [_split(line, separator) for line in lines]
        data = [
            index
            for index, cells in enumerate(rows)
            if len(cells) > 1
            and 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells) >= _width(cells) > 0
        ]
        if not data:
            continue
        width, count = Counter(len(rows[index]) for index in data).most_common(1)[0]
        above = [_names(line, separator) for line in lines[: data[len(data) // 2]]]
        titles = [
            (len({name for name in names if name and not _NUMERIC.fullmatch(name)}), -index)
            for index, names in enumerate(above)
            if _width(names) <= width <= len(names) + 1 and index not in data
        ]
        named, index = max(titles, default=(0, 0))
        has_names = 2 * named > width
        if (score := (round(count / len(lines), 1), has_names)) > best:
            names = above[-index] if has_names else [str(number) for number in range(width)]
            best, header = score, Header(names, separator, 1 - index if has_names else 0)
    return header


class TableFile:
    """`wanted` are names that the header may have; they tell it from titles and comments."""

    def __init__(self, path: Path, wanted: Iterable[str], tally: Tally, decimal: str | None = None) -> None:
        self.path = path
        self.line = 0
        self.numbers = Numbers(decimal)
        self._tally = tally
        lines = list(islice(text_lines(path), HEADER_WITHIN_LINES))
        if 4 * sum("\0" in line for line in lines[:20]) > len(lines[:20]):  # a power cut leaves a few
            raise InputError(f"{path}: neither a log, a bag nor a table in UTF-8; save a table as UTF-8 CSV")
        names = {_plain(name) for name in wanted}
        shaped = _by_shape(lines)
        self._numbered = bool(names) and all(name.isdecimal() for name in names)
        if shaped and self._numbered:
            header: Header | None = shaped._replace(
                names=[str(index) for index in range(_width(shaped.names))]
            )
        else:
            header = _by_names(lines, names) or shaped
        if header is None:
            raise InputError(f"{path}: it has no header line, and no rows of numbers")
        self.header = header

    def has(self, name: str) -> bool:
        return bool(self._positions(name, self.header.names))

    def lacks(self, name: str) -> str:
        """The message for a column that is not there."""
        if not self.header.line:
            return f"{self.path}: it has no header line with the column '{name}'; number its columns from 0"
        shown = [cell[:40] for cell in self.header.names[:60] if cell and cell.isprintable()]
        return f"{self.path}: it has no column '{name}'; {suggest(name, shown)}"

    def skip(self, why: str) -> None:
        self._tally.skip(self.path, f"line {self.line}: {why}")

    def rows(self, clocks: Sequence[tuple[TimeColumn, Clock]], names: Sequence[str]) -> Iterator[list[float]]:
        """Each readable row's times, then its values. A missing value is NaN."""
        columns = [[*filter(None, [time.date]), time.column] for time, _ in clocks] + [
            [name] for name in names
        ]
        parsers: list[Callable[[str], float]] = [clock for _, clock in clocks] + [self._value] * len(names)
        read = passed = 0
        for cells in self.cells(columns):
            try:
                row = [parse(cell) for parse, cell in zip(parsers, cells, strict=True)]
            except Ambiguous as error:
                raise InputError(f"{self.path}, line {self.line}: {error}") from None
            except ValueError as error:
                passed += 1
                if read or passed > UNIT_ROWS or any(_NUMERIC.fullmatch(cell) for cell in cells):
                    self.skip(str(error))
                continue
            read += 1
            yield row
        if not read:
            first = self._tally.examples[self.path][:1] or ["it has none"]
            raise InputError(f"{self.path}: no row can be read; {first[0]}")
        if (doubt := self.numbers.doubt()) and self.header.separator != ";":
            raise InputError(f"{self.path}: {unclear_mark(doubt)}")

    def cells(self, columns: Sequence[Sequence[str]]) -> Iterator[list[str]]:
        """The text of each row that has the header's shape. Columns that are listed together are joined."""
        names, separator, self.line = self.header
        positions = [[self._position(name, names) for name in group] for group in columns]
        wanted = {_plain(name) for group in columns for name in group}
        width = _width(names)
        last_lengths: deque[int] = deque(maxlen=20)
        for line in islice(text_lines(self.path), self.line, None):
            self.line += 1
            cells = _split(line, separator)
            if not "".join(cells).strip():
                continue
            # Files that were joined repeat their header, perhaps in another order.
            is_text = self.header.line and not self._numbered and not cells[0].lstrip("-")[:1].isdigit()
            if is_text and wanted <= {_plain(cell) for cell in cells}:
                names = _names(line, separator)
                positions = [[self._position(name, names) for name in group] for group in columns]
                width = _width(names)
            elif line.lstrip().startswith(("#", "//", "% ")) and not line.startswith("#N/A"):
                continue
            elif len(cells) < width or "".join(cells[len(names) :]).strip():
                self.skip(f"{len(cells)} fields where the header has {len(names)}")
            elif not line.endswith("\n") and _is_cut(line, cells[-1], last_lengths):
                self.skip(CUT_OFF)
            else:
                last_lengths.append(len(cells[-1].strip()))
                yield [
                    cells[group[0]] if len(group) == 1 else " ".join(cells[index].strip() for index in group)
                    for group in positions
                ]

    def _value(self, cell: str) -> float:
        number = self.numbers(cell)
        return math.nan if number in LOGGERS_BLANKS else number

    @staticmethod
    def _positions(name: str, names: list[str]) -> list[int]:
        exact = [index for index, cell in enumerate(names) if cell == name]
        return exact or [index for index, cell in enumerate(names) if _plain(cell) == _plain(name)]

    def _position(self, name: str, names: list[str]) -> int:
        found = self._positions(name, names)
        if len(found) > 1:
            raise InputError(f"{self.path}, line {self.line}: more than one column is called '{name}'")
        if not found:
            raise InputError(self.lacks(name))
        return found[0]


def _is_cut(line: str, last_cell: str, lengths_before: Sequence[int]) -> bool:
    """Whether a last line stops inside its last number. One that has lost only decimals does no harm."""
    digits = last_cell.strip()
    shorter = len(digits) < min(lengths_before, default=0) and digits.lstrip("-").isdigit()
    return line.count('"') % 2 == 1 or (shorter and not line.endswith('"'))


@dataclass
class Table:
    """Rows are in time order. A missing value is NaN."""

    seconds: NDArray[np.float64]
    columns: dict[str, NDArray[np.float64]]
    skipped: int  # rows with something that could not be read
    examples: list[str]  # the first few of them


def read_table(path: Path, time: TimeColumn, names: list[str]) -> Table:
    """A whole table, in memory."""
    tally = Tally()
    file = TableFile(path, [time.column, *names], tally)
    rows = np.fromiter(file.rows([(time, Clock(time, file.numbers))], names), (float, len(names) + 1))
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    columns = dict(zip(names, rows[:, 1:].T, strict=True))
    return Table(rows[:, 0], columns, tally.skipped[path], tally.examples[path])
