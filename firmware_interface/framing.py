"""Messages to bytes and back, in either direction: a header and a CRC, COBS-stuffed between zero bytes."""

import binascii
import struct
from typing import NamedTuple, get_args

from upwind.firmware_interface.counters import unsigned
from upwind.firmware_interface.messages import Message

PROTOCOL_VERSION = 1
BAUD = 115200
MAX_FRAME_BYTES = 160  # between delimiters; under 255, so COBS never needs its long-run code

_DELIMITER = b"\0"
_HEADER = struct.Struct("<BBH")  # version, type, sequence number
_CRC_BYTES = 2
_MESSAGE_TYPES: dict[int, type[Message]] = {kind.TYPE: kind for kind in get_args(Message)}


class Frame(NamedTuple):
    seq: int
    message: Message


def encode(message: Message, seq: int) -> bytes:
    """One frame, with `seq` taken modulo 2**16. Raises ValueError if a field does not fit."""
    try:
        body = _HEADER.pack(PROTOCOL_VERSION, message.TYPE, unsigned(seq, 16)) + message.pack()
    except (struct.error, OverflowError) as error:
        raise ValueError(f"cannot encode {message}: {error}") from error
    # The leading delimiter ends any garbage before it, so that garbage costs no good frame.
    return _DELIMITER + _stuff(body + _crc(body)) + _DELIMITER


class Encoder:
    """Numbers one sender's frames."""

    def __init__(self, first_seq: int = 0) -> None:
        self._seq = first_seq - 1

    def encode(self, message: Message) -> bytes:
        frame = encode(message, self._seq + 1)
        self._seq += 1
        return frame


class Decoder:
    """Finds frames in a byte stream, however it is split and whatever lies between them."""

    def __init__(self) -> None:
        self.rejected = 0  # runs of bytes between delimiters that were not a good frame
        self.foreign_version: int | None = None  # set while intact frames carry another protocol version
        self._pending = b""
        self._overflowed = False

    def feed(self, data: bytes) -> list[Frame]:
        frames = []
        *ends, rest = data.split(_DELIMITER)
        for end in ends:
            self._extend(end)
            if self._pending:
                try:
                    frames.append(self._parse(self._pending))
                except (ValueError, struct.error):
                    self.rejected += 1
            self._pending, self._overflowed = b"", False
        self._extend(rest)
        return frames

    def _extend(self, piece: bytes) -> None:
        if self._overflowed:
            return
        if len(self._pending) + len(piece) > MAX_FRAME_BYTES:
            # Counted now: a sketch that prints text never sends the delimiter.
            self.rejected += 1
            self._pending, self._overflowed = b"", True
        else:
            self._pending += piece

    def _parse(self, stuffed: bytes) -> Frame:
        plain = _unstuff(stuffed)
        body, crc = plain[:-_CRC_BYTES], plain[-_CRC_BYTES:]
        if crc != _crc(body):
            raise ValueError("wrong CRC")
        version, kind, seq = _HEADER.unpack_from(body)
        self.foreign_version = None if version == PROTOCOL_VERSION else version
        if version != PROTOCOL_VERSION or kind not in _MESSAGE_TYPES:
            raise ValueError("unknown version or message type")
        return Frame(seq, _MESSAGE_TYPES[kind].unpack(body[_HEADER.size :]))


def _crc(body: bytes) -> bytes:
    """CRC-16/CCITT-FALSE."""
    return binascii.crc_hqx(body, 0xFFFF).to_bytes(_CRC_BYTES, "little")


def _stuff(plain: bytes) -> bytes:
    return b"".join(bytes([len(run) + 1]) + run for run in plain.split(_DELIMITER))


def _unstuff(stuffed: bytes) -> bytes:
    runs = []
    while stuffed:
        length = stuffed[0]
        if length > len(stuffed):
            raise ValueError("truncated frame")
        runs.append(stuffed[1:length])
        stuffed = stuffed[length:]
    return _DELIMITER.join(runs)
