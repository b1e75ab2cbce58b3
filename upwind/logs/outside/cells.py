"""Numbers and times, as people and their programs spell them. What cannot be read raises `ValueError`."""

import math
import re
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser as dateutil

from upwind.controller.errors import InputError
from upwind.logs.outside.columns import TimeColumn

DAY_S = 86_400.0
LATEST_S = 1e11  # the year 5000
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "day": DAY_S}
LOGGERS_BLANKS = (-9999.0, -7999.0, -6999.0, -999.0, -99999.0)  # what loggers write for a missing value
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--"}
_TYPOGRAPHY = str.maketrans(
    "\N{MINUS SIGN}", "-", "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
)
_MARKED = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d*)?") for mark, other in (",.", ".,")
}
_MOMENT = re.compile(
    r"(?P<day>.*?)[ T_,]*(?<![\d:])(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?(?P<year> \d{4})?",
    re.IGNORECASE,
)
_FULL_DAY = re.compile(r"\d+([-/.])\d+\1\d+|\d{8}|(?=.*\d{2})(?=.*[a-z]{3})[\w ,./-]+", re.IGNORECASE)


class Ambiguous(InputError):
    """A cell with two readings. One is enough to refuse its file."""


class Numbers:
    """Reads one file's numbers, all of which must have the same decimal mark. A missing one is NaN."""

    def __init__(self, decimal: str | None = None) -> None:
        self._stated = decimal
        self._first_with: dict[str, str] = {}  # each mark's first number
        self._comma_is_decimal = False

    def __call__(self, cell: str) -> float:
        try:
            number = float(cell)
            if "_" in cell or ("." in cell and "." not in self._first_with):
                number = self._spelt(cell)
        except ValueError:
            number = self._spelt(cell)
        return number if math.isfinite(number) else math.nan

    def doubt(self) -> str | None:
        """Once all are read: a number whose comma might separate thousands, if none has shown otherwise."""
        return None if self._comma_is_decimal else self._first_with.get(",")

    def _spelt(self, cell: str) -> float:
        text = unicodedata.normalize("NFKC", cell.strip().translate(_TYPOGRAPHY))
        if text.casefold() in _MISSING:
            return math.nan
        if _MARKED.fullmatch(text):
            try:
                return float(self._with_a_point(text))
            except Ambiguous:
                raise
            except ValueError:
                pass
        raise ValueError(f"{cell[:30]!r} is not a number")

    def _with_a_point(self, text: str) -> str:
        if self._stated:
            other = ",."[self._stated == ","]
            if other in text and not _GROUPED[other].fullmatch(text):
                raise ValueError
            return text.replace(other, "").replace(",", ".")
        if text.count(".") + text.count(",") > 1 and not any(
            way.fullmatch(text) for way in _GROUPED.values()
        ):
            raise ValueError
        if "." in text and "," in text:  # the first of them separates thousands
            text = text.replace(min(".,", key=text.index), "")
        for mark in ".,":
            if mark in text:
                self._first_with.setdefault(mark, text)
        if len(self._first_with) == 2 or text.count(".") + text.count(",") > 1:
            raise Ambiguous(unclear_mark(*dict.fromkeys(self._first_with.values())))
        self._comma_is_decimal |= "," in text and not _GROUPED[","].fullmatch(text)
        return text.replace(",", ".")


def unclear_mark(*numbers: str) -> str:
    shown = " and ".join(map(repr, numbers))
    return f"from {shown} it is unclear which mark is the decimal one; set log.decimal to '.' or ','"


class Clock:
    """Reads one column's times as seconds. A date without a zone is UTC, and times of day pass midnight."""

    def __init__(self, time: TimeColumn, numbers: Numbers) -> None:
        self.has_dates = time.unit == "date" or bool(time.format or time.date)
        self._time = time
        self._numbers = numbers
        self._has_numbers = False
        self._latest: float | None = None

    def __call__(self, cell: str) -> float:
        if self.has_dates:
            return self._moment(cell.strip())
        if ":" in cell and self._time.unit == "s" and not self._has_numbers:
            seconds = self._moment(cell.strip())
            self.has_dates = True
            return seconds
        seconds = self._numbers(cell) * SECONDS_PER[self._time.unit]
        if math.isnan(seconds):
            raise ValueError("it has no time")
        if abs(seconds) > LATEST_S:
            raise ValueError(f"a time of {seconds:g} s is out of range; check log.time.unit")
        self._has_numbers = True
        return seconds

    def _moment(self, text: str) -> float:
        if form := self._time.format:
            try:
                moment = datetime.strptime(text, form)
            except (ValueError, re.error):
                raise ValueError(f"{text[:40]!r} is not a date of the form {form}") from None
            if moment.date() != datetime(1900, 1, 1).date():
                return _utc(moment)
            day, seconds = None, _utc(moment) - _utc(datetime(1900, 1, 1))
        else:
            day, seconds = _day_and_seconds(text)
        if day is not None:
            return day + seconds
        if self._latest is not None and seconds < DAY_S:
            seconds += DAY_S * round((self._latest - seconds) / DAY_S)
        self._latest = seconds
        return seconds


def _utc(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _day_and_seconds(text: str) -> tuple[float | None, float]:
    try:
        return _utc(datetime.fromisoformat(text)), 0.0
    except ValueError:
        found = _MOMENT.fullmatch(text) if len(text) < 80 else None
    if found:
        hour, minute, second = (float((part or "0").replace(",", ".")) for part in found.group(2, 3, 4))
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"][0] in "pP")
        zone = 3600 * int(found["hours"] or 0) + 60 * int(found["minutes"] or 0)
        seconds = 3600 * hour + 60 * minute + second + (zone if found["sign"] == "-" else -zone)
        day = found["day"] + (found["year"] or "")
        # Alone, 12:30 may be minutes and seconds.
        if minute < 60 and second < 61 and (day or found[4]):
            if not day:
                return None, seconds
            if hour <= 24 and (midnight := _midnight(day)) is not None:
                return midnight, seconds
    raise ValueError(
        f"{text[:40]!r} is not a date and time in a usual form; give its form as log.time.format"
    )


@lru_cache(maxsize=64)
def _midnight(day: str) -> float | None:
    if not _FULL_DAY.fullmatch(day):
        return None
    orders = [False] if re.match(r"\d{4}", day) else [True] if re.fullmatch(r"[\d.]+", day) else [True, False]
    try:
        meanings = {
            dateutil.parse(day, default=datetime(2000, 1, 1), dayfirst=order, ignoretz=True)
            for order in orders
        }
    except (ValueError, OverflowError):
        return None
    if len(meanings) > 1:
        raise Ambiguous(
            f"{day!r} may begin with the day or with the month; "
            'give its form as log.time.format, such as "%d/%m/%Y %H:%M:%S"'
        )
    return _utc(meanings.pop())
