"""Gas instruments with protocols of their own. The simulated reading is taken to be in ppm."""

from upwind.emulation.device import Device, Lines, counts


class SprintIR(Device):
    """Streams until it is told not to. Its mode survives a power cycle."""

    FILTER_SAMPLES = 32
    _mode = 1

    def boot(self, t: float) -> bytes:
        self._commands = Lines(b"\n")
        self._filtered: float | None = None
        return b""

    def step(self, heard: bytes, t: float) -> bytes:
        multiplier = self.probe.driver.multiplier or 1
        lines = [self._answer(command, multiplier) for command in self._commands.feed(heard)]
        for gas in self.probe.fresh:
            value = gas.value / multiplier
            before = value if self._filtered is None else self._filtered
            self._filtered = before + (value - before) / self.FILTER_SAMPLES
            if self._mode == 1:
                lines.append(f"Z {counts(self._filtered, 99_999):05d} z {counts(value, 99_999):05d}")
        return "".join(f" {line}\r\n" for line in lines).encode()

    def _answer(self, command: str, multiplier: int) -> str:
        if command in ("K 0", "K 1", "K 2"):
            self._mode = int(command[2])
            return f"K {self._mode:05d}"
        return f". {multiplier:05d}" if command == "." else "?"


class MiniRae(Device):
    """Answers each `R` in parts per billion."""

    def step(self, heard: bytes, t: float) -> bytes:
        gas = self.probe.latest
        return f"{counts(1000 * gas.value, 15_000_000)}\r".encode() * heard.count(b"R") if gas else b""


class MhZ19(Device):
    """Answers each read request with its latest measurement."""

    READ = bytes.fromhex("FF 01 86 00 00 00 00 00 79")
    TEMPERATURE = 21 + 40
    banner = b"\xff\x00"  # stray bytes, which misalign a reader of fixed-size frames

    def boot(self, t: float) -> bytes:
        self._unread = b""
        return self.banner

    def step(self, heard: bytes, t: float) -> bytes:
        *requests, rest = (self._unread + heard).split(self.READ)
        self._unread = rest[-len(self.READ) :]
        if not (requests and self.probe.latest):
            return b""
        high, low = divmod(counts(self.probe.latest.value, self.probe.driver.range_ppm or 5000), 256)
        body = [0x86, high, low, self.TEMPERATURE, 0, 0, 0]
        return bytes([0xFF, *body, (256 - sum(body) % 256) % 256]) * len(requests)
