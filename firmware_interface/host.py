"""The host's end of the link, without I/O: bytes in, readings out; wheel speeds in, bytes out."""

import math
from dataclasses import dataclass

from upwind.firmware_interface.clock import ClockMapper
from upwind.firmware_interface.counters import signed, unsigned
from upwind.firmware_interface.framing import Decoder, Encoder, Frame
from upwind.firmware_interface.messages import MAX_WHEEL_SPEED, Drive, Hello, HelloRequest, Stop, Telemetry

DEFAULT_LIFETIME_S = 0.3


@dataclass(frozen=True, slots=True)
class Reading:
    """One telemetry frame in the host's terms."""

    t: float  # host time (s), never later than arrival
    gas: dict[str, float]  # by channel name; invalid readings are left out, as are all before a hello
    left_ticks: int  # since the link's first reading; continuous across counter wraps and reboots
    right_ticks: int
    bumper: bool
    driving: bool


@dataclass(frozen=True, slots=True)
class Rebooted:
    """The device restarted: its motors are off, and any motion while it was down went uncounted."""

    t: float


class HostLink:
    """Pass `feed` all that the port delivers, and write to the port what the other methods return.

    While `hello` is None, send `request_hello()` a few times a second.
    """

    def __init__(self) -> None:
        self.hello: Hello | None = None  # None at first and again after a reboot
        self.telemetry: Telemetry | None = None  # the newest of this boot, as it came
        self.decoder = Decoder()
        self.lost = 0  # gaps in the device's sequence numbers, damaged frames included
        self.reboots = 0
        self._encoder = Encoder()
        self._clock = ClockMapper()
        self._boot: int | None = None
        self._last_frame: Frame | None = None
        self._left_ticks = self._right_ticks = 0

    def feed(self, data: bytes, arrival: float) -> list[Reading | Rebooted]:
        """Decode bytes that were read at host time `arrival` (s, monotonic)."""
        events: list[Reading | Rebooted] = []
        for frame in self.decoder.feed(data):
            message = frame.message
            if not isinstance(message, Hello | Telemetry) or frame == self._last_frame:
                continue
            if self._shows_reboot(message):
                self._forget_boot()
                events.append(Rebooted(arrival))
            self._boot = message.boot
            self._count_lost(frame)
            if isinstance(message, Hello):
                self.hello = message
            else:
                events.append(self._read(message, arrival))
        return events

    def request_hello(self) -> bytes:
        return self._encoder.encode(HelloRequest())

    def stop(self) -> bytes:
        return self._encoder.encode(Stop())

    def drive(self, left: float, right: float, lifetime_s: float = DEFAULT_LIFETIME_S) -> bytes:
        """Ask for wheel speeds (ticks/s) until `lifetime_s` after the newest telemetry was sampled.

        Gives a stop if both are zero, the request is meaningless, or this boot has sent no telemetry yet.
        Speeds too large for the wire shrink together, which keeps the path's curvature.
        """
        meaningful = math.isfinite(left) and math.isfinite(right) and lifetime_s > 0
        if self.telemetry is None or not meaningful:
            return self.stop()
        scale = MAX_WHEEL_SPEED / max(abs(left), abs(right), MAX_WHEEL_SPEED)
        speeds = round(left * scale), round(right * scale)
        if speeds == (0, 0):
            return self.stop()
        lifetime_ms = round(min(lifetime_s * 1000, 0xFFFF))
        return self._encoder.encode(Drive(self.telemetry.boot, self.telemetry.time_ms, lifetime_ms, *speeds))

    def _shows_reboot(self, message: Hello | Telemetry) -> bool:
        if self._boot is not None and message.boot != self._boot:
            return True
        # A board with no working store for its boot number still gives itself away by its clock.
        return (
            isinstance(message, Telemetry)
            and self.telemetry is not None
            and signed(message.time_ms - self.telemetry.time_ms, 32) < 0
        )

    def _forget_boot(self) -> None:
        self.reboots += 1
        self.hello = self.telemetry = self._last_frame = None
        self._clock.reset()

    def _count_lost(self, frame: Frame) -> None:
        restarted = frame.seq == 0 and isinstance(frame.message, Hello)
        if self._last_frame is not None and not restarted:
            self.lost += unsigned(frame.seq - self._last_frame.seq - 1, 16)
        self._last_frame = frame

    def _read(self, telemetry: Telemetry, arrival: float) -> Reading:
        if self.telemetry is not None:
            self._left_ticks += signed(telemetry.left_ticks - self.telemetry.left_ticks, 32)
            self._right_ticks += signed(telemetry.right_ticks - self.telemetry.right_ticks, 32)
        self.telemetry = telemetry
        gas = {}
        if self.hello is not None and len(self.hello.channels) == len(telemetry.gas):
            named = zip(self.hello.channels, telemetry.gas, strict=True)
            gas = {name: value for name, value in named if value is not None}
        t = self._clock.to_host(telemetry.time_ms, arrival)
        return Reading(t, gas, self._left_ticks, self._right_ticks, telemetry.bumper, telemetry.driving)
