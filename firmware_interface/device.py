"""The device's end of the link, without I/O, for emulators. It follows the same rules as the C core."""

from collections.abc import Sequence

from upwind.firmware_interface.counters import signed, unsigned
from upwind.firmware_interface.framing import Decoder, Encoder
from upwind.firmware_interface.messages import Drive, Hello, HelloRequest, Stop, Telemetry


class DeviceLink:
    """One boot of a device: to reboot, make a new one with another `boot`. Send `hello()` first.

    `now_ms` is the device's clock. It and the tick counts may be any integers: they wrap on the wire.
    """

    def __init__(
        self, channels: Sequence[str], boot: int = 0, period_ms: int = 20, max_lifetime_ms: int = 500
    ) -> None:
        self._hello = Hello(unsigned(boot, 16), period_ms, max_lifetime_ms, tuple(channels))
        self._encoder = Encoder()
        self._decoder = Decoder()
        self._command: Drive | None = None
        self._newest: tuple[int, int] | None = None  # sequence number and time of the newest command
        self._ignored = 0

    def hello(self) -> bytes:
        return self._encoder.encode(self._hello)

    def telemetry(
        self,
        now_ms: int,
        gas: Sequence[float | None],
        left_ticks: int,
        right_ticks: int,
        bumper: bool = False,
    ) -> bytes:
        """`gas` has one entry a channel, None where the reading is invalid."""
        if len(gas) != len(self._hello.channels):
            raise ValueError(f"got {len(gas)} gas readings for the channels {self._hello.channels}")
        message = Telemetry(
            self._hello.boot,
            unsigned(now_ms, 32),
            signed(left_ticks, 32),
            signed(right_ticks, 32),
            tuple(gas),
            bumper,
            driving=self._in_force(now_ms) is not None,
            refused=unsigned(self._decoder.rejected + self._ignored, 16),
        )
        return self._encoder.encode(message)

    def feed(self, data: bytes, now_ms: int) -> bytes:
        """Act on bytes from the host, and return the reply, which is usually empty."""
        hello_wanted = False
        for seq, message in self._decoder.feed(data):
            match message:
                case HelloRequest():
                    hello_wanted = True
                case Stop():
                    self._command = None
                    self._take_if_newest(seq, now_ms)
                case Drive() if self._is_fresh(message, now_ms) and self._take_if_newest(seq, now_ms):
                    self._command = message
                case _:
                    self._ignored += 1
        return self.hello() if hello_wanted else b""

    def wheel_speeds(self, now_ms: int) -> tuple[int, int]:
        """Left and right speeds in force (ticks/s): zero at boot, after a stop and on expiry."""
        command = self._in_force(now_ms)
        return (0, 0) if command is None else (command.left, command.right)

    def _in_force(self, now_ms: int) -> Drive | None:
        if self._command is not None and not self._is_fresh(self._command, now_ms):
            self._command = None
        return self._command

    def _is_fresh(self, command: Drive, now_ms: int) -> bool:
        lifetime_ms = min(command.lifetime_ms, self._hello.max_lifetime_ms)
        return command.boot == self._hello.boot and unsigned(now_ms - command.issued_ms, 32) < lifetime_ms

    def _take_if_newest(self, seq: int, now_ms: int) -> bool:
        if self._newest is not None:
            newest_seq, taken_ms = self._newest
            # Once every earlier command has expired, any number will do: a restarted host counts afresh.
            recent = unsigned(now_ms - taken_ms, 32) < self._hello.max_lifetime_ms
            if recent and signed(seq - newest_seq, 16) <= 0:
                return False
        self._newest = seq, now_ms
        return True
