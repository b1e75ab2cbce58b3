"""Our own firmware (docs/firmware.md): a base, and gas sensors on its named channels."""

from upwind.controller.errors import suggest
from upwind.controller.samples import Command, Event, Gas
from upwind.controller.schema import Positive
from upwind.firmware_interface import BAUD, PROTOCOL_VERSION, HostLink, Rebooted
from upwind.firmware_interface import Reading as Telemetry
from upwind.hardware.driver import BaseDriver, Baud, Driver, Framing, PortSettings, Wheels
from upwind.hardware.readings import Encoders, Reading


class _LinkSettings(PortSettings):
    baud: Baud = BAUD

    def framing(self) -> Framing:
        return "binary"


class ChannelSettings(_LinkSettings):
    channel: str | None = None
    """Its name in the firmware; by default the sensor's own."""


class _Firmware(Driver):
    poll_period_s = 0.25

    def __init__(self, name: str, settings: PortSettings) -> None:
        super().__init__(name, settings)
        self._link = HostLink()  # kept through reconnections: it is what recognises a reboot
        self._channels: dict[str, str] = {}
        self._bumped = False
        self.adopt(name, settings)

    def adopt(self, sensor: str, settings: PortSettings) -> bool:
        if isinstance(settings, ChannelSettings):
            self._channels[sensor] = settings.channel or sensor
        return sensor in self._channels

    def polling(self, t: float) -> bytes:
        return b"" if self._link.hello else self._link.request_hello()

    def feed(self, data: bytes, t: float) -> list[Reading]:
        readings: list[Reading] = []
        for news in self._link.feed(data, t):
            if isinstance(news, Rebooted):
                readings.append(Event(t, "note", self.name, "it rebooted"))
            else:
                self.good += 1
                readings += self._read(news)
        if self._link.decoder.rejected > self.rejected:
            self.rejected = self._link.decoder.rejected
            version = self._link.decoder.foreign_version
            self.problem = (
                "a damaged frame, or another sketch"
                if version is None
                else f"the firmware speaks protocol {version}, not {PROTOCOL_VERSION}; flash it again"
            )
        return readings

    def _read(self, telemetry: Telemetry) -> list[Reading]:
        readings: list[Reading] = []
        for sensor, channel in self._channels.items():
            if channel in telemetry.gas:
                readings.append(Gas(telemetry.t, sensor, telemetry.gas[channel]))
            elif hello := self._link.hello:
                self.problem = (
                    f"channel '{channel}' has no valid reading; is its sensor open or shorted?"
                    if channel in hello.channels
                    else f"the firmware has no channel '{channel}'; {suggest(channel, hello.channels)}"
                )
        if telemetry.bumper and not self._bumped:
            readings.append(Event(telemetry.t, "bump", self.name))
        self._bumped = telemetry.bumper
        return readings


class FirmwareChannel(_Firmware):
    Settings = ChannelSettings


class FirmwareBase(_Firmware, BaseDriver):
    class Settings(_LinkSettings):
        wheel_base: Positive
        """Metres between the wheels' centres."""
        ticks_per_meter: Positive
        """Encoder counts for a metre of a wheel's travel."""
        encoders: bool = True
        """False if none are fitted; there is then no odometry."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._geometry = Wheels(settings.wheel_base, settings.ticks_per_meter, counter_bits=32)
        self.wheels = self._geometry if settings.encoders else None

    def drive(self, command: Command) -> bytes:
        left, right = self._geometry.speeds(command)
        return self._link.drive(left * self.settings.ticks_per_meter, right * self.settings.ticks_per_meter)

    def _read(self, telemetry: Telemetry) -> list[Reading]:
        return [*super()._read(telemetry), Encoders(telemetry.t, telemetry.left_ticks, telemetry.right_ticks)]
