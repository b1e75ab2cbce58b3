"""The protocol's messages and their payloads. docs/firmware.md gives the byte layouts."""

import math
import re
import struct
from dataclasses import astuple, dataclass
from typing import ClassVar, Self

MAX_CHANNELS = 8
MAX_WHEEL_SPEED = 32767  # ticks/s

_CHANNEL_NAME = re.compile(r"[A-Za-z0-9_-]{1,15}")
_BUMPER, _DRIVING = 1, 2


@dataclass(frozen=True, slots=True)
class Hello:
    """Device to host, at boot and on request. `channels` names the gas readings in telemetry order."""

    TYPE: ClassVar = 0x01
    _HEAD: ClassVar = struct.Struct("<HHH")

    boot: int  # changes whenever the device restarts
    period_ms: int  # between telemetry frames
    max_lifetime_ms: int  # the device cuts every command's lifetime to this
    channels: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.channels) > MAX_CHANNELS or len(set(self.channels)) < len(self.channels):
            raise ValueError(f"expected at most {MAX_CHANNELS} distinct channel names, got {self.channels}")
        for name in self.channels:
            if not _CHANNEL_NAME.fullmatch(name):
                raise ValueError(f"channel name {name!r} is not 1 to 15 letters, digits, '_' or '-'")

    def pack(self) -> bytes:
        head = self._HEAD.pack(self.boot, self.period_ms, self.max_lifetime_ms)
        return head + ",".join(self.channels).encode("ascii")

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        boot, period_ms, max_lifetime_ms = cls._HEAD.unpack_from(payload)
        names = payload[cls._HEAD.size :].decode("ascii")
        return cls(boot, period_ms, max_lifetime_ms, tuple(names.split(",")) if names else ())


@dataclass(frozen=True, slots=True)
class Telemetry:
    """Device to host, once a period."""

    TYPE: ClassVar = 0x02
    _HEAD: ClassVar = struct.Struct("<HIiiHB")
    _READING: ClassVar = struct.Struct("<f")

    boot: int
    time_ms: int  # device clock; wraps at 2**32
    left_ticks: int  # cumulative, forward positive; wraps as a signed 32-bit number
    right_ticks: int
    gas: tuple[float | None, ...]  # single precision, in the sensor's own units; None if invalid
    bumper: bool = False  # pressed at any time since the previous frame
    driving: bool = False  # a drive command is in force
    refused: int = 0  # host frames found damaged, stale or repeated; wraps at 2**16

    def __post_init__(self) -> None:
        if len(self.gas) > MAX_CHANNELS:
            raise ValueError(f"expected at most {MAX_CHANNELS} gas readings, got {len(self.gas)}")

    def pack(self) -> bytes:
        flags = _BUMPER * self.bumper | _DRIVING * self.driving
        head = self._HEAD.pack(
            self.boot, self.time_ms, self.left_ticks, self.right_ticks, self.refused, flags
        )
        return head + b"".join(self._READING.pack(math.nan if x is None else x) for x in self.gas)

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        boot, time_ms, left, right, refused, flags = cls._HEAD.unpack_from(payload)
        readings = cls._READING.iter_unpack(payload[cls._HEAD.size :])
        gas = tuple(x if math.isfinite(x) else None for (x,) in readings)
        return cls(boot, time_ms, left, right, gas, bool(flags & _BUMPER), bool(flags & _DRIVING), refused)


@dataclass(frozen=True, slots=True)
class _FixedPayload:
    """A message whose fields map one to one onto `_LAYOUT`."""

    _LAYOUT: ClassVar = struct.Struct("")

    def pack(self) -> bytes:
        return self._LAYOUT.pack(*astuple(self))

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        return cls(*cls._LAYOUT.unpack(payload))


@dataclass(frozen=True, slots=True)
class HelloRequest(_FixedPayload):
    """Host to device: send a `Hello`."""

    TYPE: ClassVar = 0x81


@dataclass(frozen=True, slots=True)
class Drive(_FixedPayload):
    """Host to device: hold these wheel speeds until device time `issued_ms + lifetime_ms`.

    The deadline is on the device's clock, so time spent in a buffer on the way counts against it.
    """

    TYPE: ClassVar = 0x82
    _LAYOUT: ClassVar = struct.Struct("<HIHhh")

    boot: int  # copied, like issued_ms, from the newest telemetry
    issued_ms: int
    lifetime_ms: int
    left: int  # ticks/s, forward positive
    right: int


@dataclass(frozen=True, slots=True)
class Stop(_FixedPayload):
    """Host to device: motors off. Obeyed whatever its sequence number."""

    TYPE: ClassVar = 0x83


Message = Hello | Telemetry | HelloRequest | Drive | Stop
