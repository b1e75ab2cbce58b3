"""Winsen MH-Z19 carbon dioxide sensor, in ppm."""

import struct
from typing import Literal

from upwind.controller.samples import Gas
from upwind.controller.schema import NonNegative
from upwind.hardware.driver import Baud, Framing, PollRate, PortSettings, Rejected
from upwind.hardware.framing import PacketDriver
from upwind.hardware.readings import Reading

READ, SET_AUTO_BASELINE, SET_RANGE = 0x86, 0x79, 0x99
WARMUP_S = 180.0  # until then it gives believable false values with good checksums


def request(code: int, switch: int = 0, value: int = 0) -> bytes:
    body = struct.pack(">BBBxxH", 1, code, switch, value)
    return b"\xff" + body + bytes([-sum(body) & 0xFF])


class MhZ19(PacketDriver):
    start_byte = 0xFF
    warmup_s = WARMUP_S

    class Settings(PortSettings):
        baud: Baud = 9600
        poll_hz: PollRate = 1.0
        """How often it is asked."""
        range_ppm: Literal[2000, 5000, 10000] | None = None
        """By default left as it is."""
        auto_baseline: bool | None = None
        """Its automatic baseline correction; by default left as it is."""
        rewarm_s: NonNegative = WARMUP_S
        """It gives nothing for this long after a reconnection, which has probably cut its power."""

        def framing(self) -> Framing:
            return "binary"

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.poll_period_s = 1 / settings.poll_hz
        self._warm_at: float | None = None

    def opening(self, t: float) -> bytes:
        # The first warm-up is the controller's, which then knows why the robot waits.
        self._warm_at = t if self._warm_at is None else t + self.settings.rewarm_s
        setup = super().opening(t)
        if self.settings.range_ppm:
            setup += request(SET_RANGE, value=self.settings.range_ppm)
        if self.settings.auto_baseline is not None:
            setup += request(SET_AUTO_BASELINE, switch=0xA0 * self.settings.auto_baseline)
        return setup

    def polling(self, t: float) -> bytes:
        return request(READ)

    def frame_length(self, second_byte: int) -> int | None:
        return 9 if second_byte == READ else None

    def is_intact(self, frame: bytes) -> bool:
        return sum(frame[1:]) & 0xFF == 0

    def decode(self, frame: bytes, t: float) -> list[Reading]:
        if self._warm_at is not None and t < self._warm_at:
            raise Rejected("warming up again after a reconnection")
        return [Gas(t, self.name, float(int.from_bytes(frame[2:4])))]
