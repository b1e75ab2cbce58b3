"""The live view: a process that draws each snapshot it reads, one JSON array a line."""

import json
import math
import os
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from upwind.plain_text import plain

HISTORY = 40  # snapshots in a gas trace
BARS, ASCII_BARS = "▁▂▃▄▅▆▇█", "_.-=+*#@"
COLOURS = {"warming_up": "yellow", "holding": "red", "not_found": "red"}


class Snapshot(NamedTuple):
    title: str
    t: float
    status: str
    reason: str | None
    paused: bool
    has_keys: bool
    gas: list[tuple[str, float, bool]]  # sensor, reading, and whether it is warm
    wind: tuple[float, float] | None  # in the world frame
    pose: tuple[float, float, float, float] | None  # x, y, yaw, sigma
    decided: tuple[float, float]
    sent: tuple[float, float]
    estimate: tuple[float, float, float] | None
    timing: tuple[int, int, float]
    rejected: dict[str, int]
    events: list[tuple[float, str]]
    log_error: str | None


class View:
    def __init__(self, bars: str = BARS) -> None:
        self._bars = bars
        self._traces: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=HISTORY))

    def draw(self, now: Snapshot) -> Group:
        rows = Table.grid(padding=(0, 2))
        rows.add_column(style="dim", no_wrap=True)
        rows.add_column(overflow="fold")
        status = ": ".join(filter(None, (now.status.replace("_", " "), now.reason)))
        rows.add_row("Status", plain(status, f"bold {COLOURS.get(now.status, 'green')}"))
        for label, text in self._rows(now):
            rows.add_row(label, plain(text))
        if now.log_error:
            rows.add_row("Log", plain(f"no longer written: {now.log_error}", "bold red"))
        return Group(plain(now.title, "bold"), rows, _keys(now))

    def _rows(self, now: Snapshot) -> Iterator[tuple[str, str]]:
        yield "Time", f"{now.t:.0f} s"
        for name, value, warm in now.gas:
            yield "Gas", f"{name} {value:<9.5g} {self._trace(name, value)}{'' if warm else ' warming'}"
        if now.wind:
            u, v = now.wind
            yield "Wind", f"{math.hypot(u, v):.2f} m/s toward {math.degrees(math.atan2(v, u)) % 360:.0f} deg"
        if now.pose:
            x, y, yaw, sigma = now.pose
            yield (
                "Robot",
                f"x {x:.2f} m, y {y:.2f} m, facing {math.degrees(yaw) % 360:.0f} deg, sigma {sigma:.2f} m",
            )
        held_back = f" (sent {_velocity(*now.sent)})" if now.sent != now.decided else ""
        yield "Command", _velocity(*now.decided) + held_back
        if now.estimate:
            yield "Estimate", "x {:.2f} m, y {:.2f} m, within {:.2f} m (95 %)".format(*now.estimate)
        yield "Loop", "{} ticks, {} overruns; 99 % on time to {:g} ms".format(*now.timing)
        if now.rejected:
            yield "Rejected", ", ".join(f"{count} frames of {name}" for name, count in now.rejected.items())
        for t, text in now.events:
            yield f"{t:.1f} s", text

    def _trace(self, name: str, value: float) -> str:
        values = self._traces[name]
        values.append(value)
        low, span = min(values), (max(values) - min(values)) or 1.0
        return "".join(self._bars[round((each - low) / span * (len(self._bars) - 1))] for each in values)


def _velocity(v: float, w: float) -> str:
    return f"{v:.2f} m/s, {w:.2f} rad/s"


def _keys(now: Snapshot) -> Text:
    if not now.has_keys:
        return plain("Ctrl-C: stop", "dim")
    if now.paused:
        return plain("Press Enter to let the robot move.  q: stop", "bold yellow")
    return plain("Space: pause   q: stop", "bold")


def main() -> None:
    os.nice(10)  # the loop comes first
    console = Console()
    view = View(ASCII_BARS if console.options.ascii_only else BARS)
    with suppress(OSError), Live(console=console, auto_refresh=False, transient=True) as live:
        for line in sys.stdin:
            if line.endswith("\n"):
                live.update(view.draw(Snapshot(*json.loads(line))), refresh=True)


if __name__ == "__main__":
    main()
