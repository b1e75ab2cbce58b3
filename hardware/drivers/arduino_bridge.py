"""The ros_arduino_bridge sketch: a base, and gas sensors on its analogue pins."""

import re
from typing import Annotated

from pydantic import Field

from upwind.controller.samples import Command, Gas
from upwind.controller.schema import Positive
from upwind.hardware.driver import BaseDriver, Baud, Framing, PortSettings, Rejected, Wheels
from upwind.hardware.framing import LineDriver
from upwind.hardware.readings import Encoders, Reading

MAX_TICKS_PER_LOOP = 32767  # an AVR's int
REFUSAL = "Invalid Command"


class _BridgeSettings(PortSettings):
    baud: Baud = 57600

    def framing(self) -> Framing:
        return "bare"


class PinSettings(_BridgeSettings):
    pin: Annotated[int, Field(ge=0, le=99, strict=True)]
    """The analogue pin's number."""


class _Bridge(LineDriver):
    """Replies do not name their pin. So each round of them is closed by `e`, and used only if whole."""

    poll_period_s = 0.05

    def __init__(self, name: str, settings: PortSettings) -> None:
        super().__init__(name, settings)
        self._pins: dict[str, int] = {}
        self._round: list[float] | None = None  # None until the end of a round has been seen
        self.adopt(name, settings)

    def adopt(self, sensor: str, settings: PortSettings) -> bool:
        if isinstance(settings, PinSettings):
            self._pins[sensor] = settings.pin
        return sensor in self._pins

    def opening(self, t: float) -> bytes:
        self._round = None
        return super().opening(t)

    def polling(self, t: float) -> bytes:
        return "".join([*(f"a {pin}\r" for pin in self._pins.values()), "e\r"]).encode()

    def decode(self, line: str, t: float) -> list[Reading] | None:
        if line == "OK":
            return []
        if re.fullmatch(r"[0-9]{1,5}", line):
            if self._round is not None and len(self._round) <= len(self._pins):
                self._round.append(float(line))
            return []
        counts = re.fullmatch(r"(-?[0-9]{1,10}) (-?[0-9]{1,10})", line)
        if not counts and line != REFUSAL:
            raise Rejected(f"not a reply of the bridge: {line[:40]!r}")
        values, self._round = self._round or [], []
        readings: list[Reading] = []
        if len(values) == len(self._pins):
            readings += [Gas(t, sensor, value) for sensor, value in zip(self._pins, values, strict=True)]
        if isinstance(self, BaseDriver):
            if not counts:
                raise Rejected(f"the sketch answers '{REFUSAL}'; was it built with USE_BASE?")
            readings.append(Encoders(t, int(counts[1]), int(counts[2])))
        return readings


class BridgePin(_Bridge):
    Settings = PinSettings


class ArduinoBridge(_Bridge, BaseDriver):
    command_period_s = 1 / 30
    wheels: Wheels

    class Settings(_BridgeSettings):
        wheel_base: Positive
        """Metres between the wheels' centres."""
        ticks_per_meter: Positive
        """Encoder counts for a metre of a wheel's travel."""
        loop_hz: Positive = 30.0
        """The sketch's `PID_RATE`."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.wheels = Wheels(settings.wheel_base, settings.ticks_per_meter, counter_bits=32)
        self._owed = [0.0, 0.0]

    def drive(self, command: Command) -> bytes:
        """Speeds are whole ticks a loop. What rounding loses is carried over, so the mean speed is right."""
        whole = []
        for side, speed in enumerate(self.wheels.speeds(command)):
            wanted = speed * self.wheels.ticks_per_meter / self.settings.loop_hz
            wanted = (
                max(-MAX_TICKS_PER_LOOP, min(wanted + self._owed[side], MAX_TICKS_PER_LOOP)) if speed else 0
            )
            whole.append(round(wanted))
            self._owed[side] = wanted - whole[side]
        return f"m {whole[0]} {whole[1]}\r".encode()
