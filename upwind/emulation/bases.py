"""Robot bases. Each keeps its real habit when the host goes silent."""

import math
import struct

from upwind.emulation.chassis import Chassis, Heard
from upwind.emulation.device import Device, Lines, Metronome, counts
from upwind.firmware_interface import Decoder, DeviceLink, Drive, Stop


class Bridge(Device):
    """The ros_arduino_bridge sketch, which drives on for 2 s after its last motor command."""

    AUTO_STOP_S = 2.0
    banner = b"ROSArduinoBridge starting\r\n"

    def boot(self, t: float) -> bytes:
        self._commands = Lines(b"\r")
        self._stop_t = math.inf
        return self.banner

    def step(self, heard: bytes, t: float) -> bytes:
        replies = [self._answer(command.split(), t) for command in self._commands.feed(heard)]
        if self.chassis and t >= self._stop_t:
            self.chassis.run(0.0, 0.0)
        return "".join(f"{reply}\r\n" for reply in replies if reply).encode()

    def _answer(self, words: list[str], t: float) -> str:
        chassis = self.chassis
        match words:
            case ["a", pin]:
                wired = [probe.latest for probe in self.probes.values() if probe.driver.pin == _atoi(pin)]
                return "0" if not wired else str(counts(wired[0].value, 1023)) if wired[0] else ""
            case ["e"] if chassis:
                return " ".join(str(round(m * chassis.settings.ticks_per_meter)) for m in chassis.travel)
            case ["r"] if chassis:
                chassis.travel = (0.0, 0.0)
                return "OK"
            case ["m", left, right] if chassis:
                per_tick = chassis.settings.loop_hz / chassis.settings.ticks_per_meter  # m/s
                speeds = _atoi(left) * per_tick, _atoi(right) * per_tick
                chassis.note(Heard(t, *speeds))
                chassis.run(*speeds)
                self._stop_t = t + self.AUTO_STOP_S
                return "OK"
        return "Invalid Command"


def _atoi(text: str) -> int:
    return int(text) if text.removeprefix("-").isdecimal() else 0


class Create2(Device):
    """The Open Interface. It has no timeout: the last velocity holds for ever."""

    OFF, PASSIVE, SAFE, FULL = range(4)
    MODE_OPCODES = {173: OFF, 128: PASSIVE, 131: SAFE, 132: FULL}
    METERS_PER_TICK = math.pi * 0.072 / 508.8
    SPEED_STEP = 0.0285  # m/s
    banner = b"bl-start\r\nSTR730\r\nRoomba by iRobot!\r\n"
    has_bumper = True
    chassis: Chassis

    def boot(self, t: float) -> bytes:
        self.chassis.wheel_base = 0.235
        self._mode = self.OFF
        self._unread = b""
        self._packets = b""
        self._paused = False
        self._stream = Metronome(0.015, t)
        return self.banner

    def step(self, heard: bytes, t: float) -> bytes:
        self._unread += heard
        while self._unread and len(self._unread) >= (length := self._command_length()):
            self._obey(self._unread[0], self._unread[1:length], t)
            self._unread = self._unread[length:]
        if not (self._stream.beats(t) and self._packets and self._mode != self.OFF) or self._paused:
            return b""
        body = b"".join(bytes([packet]) + self._packet(packet) for packet in self._packets)
        frame = bytes([19, len(body)]) + body
        return frame + bytes([-sum(frame) % 256])

    def _command_length(self) -> int:
        if self._unread[0] == 148:
            return 2 + sum(self._unread[1:2])
        return {145: 5, 150: 2}.get(self._unread[0], 1)

    def _obey(self, opcode: int, data: bytes, t: float) -> None:
        if opcode == 145:
            right, left = (min(max(mm / 1000, -0.5), 0.5) for mm in struct.unpack(">hh", data))
            self.chassis.note(Heard(t, left, right))
            if self._mode >= self.SAFE:
                self.chassis.run(*(round(v / self.SPEED_STEP) * self.SPEED_STEP for v in (left, right)))
        elif self._mode == self.OFF and opcode != 128:
            return
        elif opcode in self.MODE_OPCODES:
            self._mode = self.MODE_OPCODES[opcode]
            if self._mode < self.SAFE:
                self.chassis.run(0.0, 0.0)
        elif opcode == 148:
            self._packets, self._paused = bytes(p for p in data[1:50] if p in (7, 35, 43, 44)), False
        elif opcode == 150:
            self._paused = data[0] == 0

    def _packet(self, packet: int) -> bytes:
        if packet in (43, 44):
            return (round(self.chassis.travel[packet - 43] / self.METERS_PER_TICK) % 65536).to_bytes(2)
        return bytes([self._mode if packet == 35 else 0b11 * self.chassis.bumper])


class Firmware(Device):
    """The reference sketch, on which commands expire."""

    banner = b"\r\nbootloader\r\n"
    has_bumper = True
    _boots = 0

    def boot(self, t: float) -> bytes:
        self._boots += 1
        self._booted_t = t
        self._channels = {probe.driver.channel or name: probe for name, probe in self.probes.items()}
        self._link = DeviceLink(list(self._channels), self._boots)
        self._wiretap = Decoder()
        self._telemetry = Metronome(0.02, t)
        return self.banner + self._link.hello()

    def step(self, heard: bytes, t: float) -> bytes:
        chassis, now_ms = self.chassis, int(1000 * (t - self._booted_t))
        said = self._link.feed(heard, now_ms)
        left = right = 0
        if chassis:
            per_meter = chassis.settings.ticks_per_meter
            for _, message in self._wiretap.feed(heard):
                if isinstance(message, Drive):
                    chassis.note(Heard(t, message.left / per_meter, message.right / per_meter))
                elif isinstance(message, Stop):
                    chassis.note(Heard(t, 0.0, 0.0))
            chassis.run(*(ticks / per_meter for ticks in self._link.wheel_speeds(now_ms)))
            left, right = (round(m * per_meter) * chassis.settings.encoders for m in chassis.travel)
        if self._telemetry.beats(t):
            gas = [probe.latest and probe.latest.value for probe in self._channels.values()]
            said += self._link.telemetry(now_ms, gas, left, right, bool(chassis and chassis.bumper))
        return said
