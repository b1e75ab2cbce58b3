"""Cutting a byte stream into frames, in bounded memory and whatever the chunks."""

import re
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from upwind.hardware.driver import Driver, Rejected
from upwind.hardware.readings import Reading

MAX_LINE_BYTES = 512
BROKEN_NUMBER_PAUSE_S = 0.5  # no device pauses this long inside a number, unless it rebooted
_LINE_END = re.compile(rb"[\r\n]")

Frame = TypeVar("Frame")


class _CountingDriver(Driver):
    def _counted(
        self, decode: Callable[[Frame, float], list[Reading] | None], frame: Frame, t: float
    ) -> list[Reading]:
        try:
            readings = decode(frame, t)
        except Rejected as error:
            self.reject(str(error))
            return []
        self.good += readings is not None
        return readings or []


class LineDriver(_CountingDriver):
    """For text whose lines end in CR, LF or both."""

    # Without a checksum, the tail of a line that began before the port opened can pass for a reading.
    trusts_first_line: ClassVar[bool] = False

    def __init__(self, name: str, settings: Any) -> None:
        super().__init__(name, settings)
        self._partial = b""
        self._skip_line = not self.trusts_first_line
        self._fed_at = 0.0

    @abstractmethod
    def decode(self, line: str, t: float) -> list[Reading] | None:
        """The readings of one line, or None for a line meant for someone else. Raises `Rejected`."""

    def opening(self, t: float) -> bytes:
        self._partial = b""
        self._skip_line = not self.trusts_first_line
        return b""

    def feed(self, data: bytes, t: float) -> list[Reading]:
        if t - self._fed_at > BROKEN_NUMBER_PAUSE_S and re.fullmatch(
            rb"[\d.-]\d", self._partial[-1:] + data[:1]
        ):
            self.reject("a number was cut by a pause")
            self._skip_line = True
        self._fed_at = t
        *lines, partial = _LINE_END.split(self._partial + data)
        self._partial = partial[-MAX_LINE_BYTES - 1 :]
        readings: list[Reading] = []
        for line in lines:
            if self._skip_line:
                self._skip_line = False
            elif len(line) > MAX_LINE_BYTES:
                self.reject(f"a line is longer than {MAX_LINE_BYTES} bytes")
            elif text := line.decode(errors="replace").strip(" "):
                readings += self._counted(self.decode, text, t)
        return readings


class PacketDriver(_CountingDriver):
    """For binary frames. Their first byte also occurs in data, so a bad frame costs one byte only."""

    start_byte: ClassVar[int]

    def __init__(self, name: str, settings: Any) -> None:
        super().__init__(name, settings)
        self._buffer = b""

    @abstractmethod
    def frame_length(self, second_byte: int) -> int | None:
        """The whole frame's length, or None if no frame begins so."""

    @abstractmethod
    def is_intact(self, frame: bytes) -> bool: ...

    @abstractmethod
    def decode(self, frame: bytes, t: float) -> list[Reading] | None:
        """The readings of an intact frame, or None for one of no interest. Raises `Rejected`."""

    def opening(self, t: float) -> bytes:
        self._buffer = b""
        return b""

    def feed(self, data: bytes, t: float) -> list[Reading]:
        buffer = self._buffer + data
        readings: list[Reading] = []
        start = buffer.find(self.start_byte)
        while 0 <= start < len(buffer) - 1:
            length = self.frame_length(buffer[start + 1])
            if length is None:
                length = 1
            elif start + length > len(buffer):
                break
            elif self.is_intact(frame := buffer[start : start + length]):
                readings += self._counted(self.decode, frame, t)
            else:
                self.reject("bad checksum")
                length = 1
            start = buffer.find(self.start_byte, start + length)
        self._buffer = buffer[start:] if start >= 0 else b""
        return readings


def number(text: str, what: str) -> float:
    """A plain decimal field. Unlike `float`, it refuses `nan`, `inf` and `1_0`."""
    if not re.fullmatch(r"[+-]?[0-9]{1,12}(\.[0-9]*)?", text):
        raise Rejected(f"{what} is {text[:20]!r}, not a number")
    return float(text)
