"""iRobot Create 2 and Roomba 600, through the Open Interface in safe mode."""

import math
import struct

from upwind.controller.samples import Command, Event
from upwind.hardware.driver import BaseDriver, Baud, Framing, PortSettings, Rejected, Wheels
from upwind.hardware.framing import PacketDriver
from upwind.hardware.readings import Encoders, Reading

START, SAFE, DRIVE_DIRECT, STREAM, PAUSE_STREAM = 128, 131, 145, 148, 150
BUMPS_AND_DROPS, MODE, LEFT, RIGHT = 7, 35, 43, 44
PACKET_FORMATS = {BUMPS_AND_DROPS: ">B", 13: ">B", 29: ">H", MODE: ">B", LEFT: ">h", RIGHT: ">h"}
MAX_PAYLOAD = sum(1 + struct.calcsize(layout) for layout in PACKET_FORMATS.values())
BUMPERS, WHEEL_DROPS = 0b0011, 0b1100
SAFE_MODE = 2
MAX_WHEEL_SPEED = 0.5  # m/s
SPEED_STEP = 0.029  # m/s; its wheels do not turn any slower
SILENT_S = 0.5  # it streams every 15 ms, until it is reset
WHEELS = Wheels(wheel_base=0.235, ticks_per_meter=2249.4, counter_bits=16)
WAKE = bytes([START, SAFE, STREAM, 4, BUMPS_AND_DROPS, MODE, LEFT, RIGHT])


def parse_packets(frame: bytes) -> dict[int, int]:
    packets = {}
    payload = frame[2:-1]
    while payload:
        layout = PACKET_FORMATS.get(payload[0])
        if layout is None or len(payload) <= struct.calcsize(layout):
            raise Rejected(f"unexpected packet {payload[0]}")
        (packets[payload[0]],) = struct.unpack_from(layout, payload, 1)
        payload = payload[1 + struct.calcsize(layout) :]
    return packets


class Create2(PacketDriver, BaseDriver):
    start_byte = 19
    poll_period_s = SILENT_S
    wheels = WHEELS

    class Settings(PortSettings):
        baud: Baud = 115200

        def framing(self) -> Framing:
            return "binary"

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._heard_at = 0.0
        self._safe_mode: int | None = None  # what this robot calls it, once it has got there
        self._bumped = False

    def opening(self, t: float) -> bytes:
        self._heard_at, self._safe_mode = t, None
        return super().opening(t) + WAKE

    def polling(self, t: float) -> bytes:
        if t - self._heard_at > SILENT_S:
            return self.opening(t)
        # Safe mode is never taken back from a robot that left it: it may stand at the top of a stair.
        return bytes([SAFE]) if self._safe_mode is None else b""

    def closing(self) -> bytes:
        return bytes([PAUSE_STREAM, 0, START])  # in safe mode it would neither sleep nor charge

    def drive(self, command: Command) -> bytes:
        left, right = WHEELS.speeds(command)
        if command.w and max(abs(left), abs(right)) < SPEED_STEP:
            # Or a robot that the fence has halted, a little off its course, would never turn away.
            right = math.copysign(SPEED_STEP, command.w)
            left = -right
        scale = 1000 / max(1.0, abs(left) / MAX_WHEEL_SPEED, abs(right) / MAX_WHEEL_SPEED)  # keeps the arc
        return struct.pack(">Bhh", DRIVE_DIRECT, round(right * scale), round(left * scale))

    def frame_length(self, second_byte: int) -> int | None:
        return second_byte + 3 if 2 <= second_byte <= MAX_PAYLOAD else None

    def is_intact(self, frame: bytes) -> bool:
        return sum(frame) & 0xFF == 0

    def decode(self, frame: bytes, t: float) -> list[Reading]:
        packets = parse_packets(frame)
        self._heard_at = t
        readings: list[Reading] = []
        if packets.keys() >= {LEFT, RIGHT}:
            readings.append(Encoders(t, packets[LEFT], packets[RIGHT]))
        if packets.keys() >= {BUMPS_AND_DROPS, MODE}:
            bumped = bool(packets[BUMPS_AND_DROPS] & BUMPERS)
            if bumped and not self._bumped:
                readings.append(Event(t, "bump", self.name))
            fault = self._why_it_cannot_drive(packets[BUMPS_AND_DROPS], packets[MODE])
            readings += self.set_fault(t, fault)
            self._bumped = bumped
        return readings

    def _why_it_cannot_drive(self, switches: int, mode: int) -> str:
        if mode >= SAFE_MODE:  # some robots report every mode one too high
            self._safe_mode = max(self._safe_mode or SAFE_MODE, min(mode, SAFE_MODE + 1))
        if switches & WHEEL_DROPS:
            return "a wheel has dropped"
        if mode < (self._safe_mode or SAFE_MODE):
            return "it is not in safe mode: it met a cliff, was lifted, or is on its charger"
        return ""
