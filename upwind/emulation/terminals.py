"""The bench on pseudo-terminals, on the wall clock."""

import os
import select
import time
import tty
from contextlib import suppress
from pathlib import Path

from upwind.emulation.bench import Bench

STEP_S = 0.005
READ_BYTES = 4096


class _Terminal:
    """It is reached through a link, which keeps its name when the device is plugged in again."""

    def __init__(self, link: Path) -> None:
        self.link = link
        self.ends: tuple[int, int] | None = (
            None  # ours, and the host's: held open so that ours never hangs up
        )

    def plug(self) -> int:
        if self.ends is None:
            self.ends = ours, hosts = os.openpty()
            tty.setraw(hosts)
            os.set_blocking(ours, False)
            self.link.symlink_to(os.ttyname(hosts))
        return self.ends[0]

    def unplug(self) -> None:
        if self.ends is not None:
            self.link.unlink(missing_ok=True)
            for end in self.ends:
                os.close(end)
            self.ends = None


def port_links(bench: Bench, folder: Path) -> dict[str, str]:
    """What stands in for each port of the config."""
    return {port: str(folder / f"tty{number}") for number, port in enumerate(bench.cables)}


class Terminals:
    """The bench's time is `time.monotonic()` less `epoch`."""

    def __init__(self, bench: Bench, links: dict[str, str]) -> None:
        self.epoch = time.monotonic()
        self._bench = bench
        self._terminals = {port: _Terminal(Path(link)) for port, link in links.items()}
        for terminal in self._terminals.values():
            terminal.plug()

    def step(self, *also: int) -> bool:
        """Wait a moment and do what has come due. True once one of the descriptors `also` can be read."""
        readable, _, _ = select.select(also, [], [], STEP_S)
        t = time.monotonic() - self.epoch
        self._bench.advance_to(t)
        for port, terminal in self._terminals.items():
            cable = self._bench.cables[port]
            said = cable.to_host(t)
            if not cable.plugged:
                terminal.unplug()
                continue
            with suppress(BlockingIOError):
                cable.from_host(os.read(terminal.plug(), READ_BYTES), t)
            with suppress(BlockingIOError):  # nobody is reading, and a real port would lose them too
                os.write(terminal.plug(), said)
        return bool(readable)

    def close(self) -> None:
        for terminal in self._terminals.values():
            terminal.unplug()
