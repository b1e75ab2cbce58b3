"""What is shown, on standard error, while work goes on."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from numba.core import event

from upwind.controller.kernels import cache_folder

if TYPE_CHECKING:  # importing them would compile the robot's kernels for commands that have no robot
    from upwind.api import Controller
    from upwind.controller.loop import Tick

Item = TypeVar("Item")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            again = (
                "This is done once"
                if os.access(cache_folder(), os.W_OK)
                else f"{cache_folder().parent} cannot be written, so until NUMBA_CACHE_DIR names "
                "a folder that can, this is done at every start"
            )
            print(f"Compiling the numerics. {again}, and takes under a minute.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


def announce_compiling() -> None:
    event.register("numba:compile", _CompileNotice())


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command to resume.", file=sys.stderr)
        raise


class StatusLines:
    """A line for each change of status, and one now and then in between."""

    EVERY_S = 5.0  # of wall time

    def __init__(self, changes: bool = True) -> None:
        self._changes = changes
        self._state: tuple[str, str | None] | None = None
        self._due = time.monotonic() + self.EVERY_S

    def __call__(self, controller: "Controller", tick: "Tick") -> None:
        state = controller.status, controller.reason
        if (self._changes and state != self._state) or time.monotonic() > self._due:
            self._state, self._due = state, time.monotonic() + self.EVERY_S
            said = ": ".join(filter(None, state)).replace("_", " ", 1) if self._changes else "reading"
            print(f"{tick.t:8.1f} s  {said}", file=sys.stderr)


class EstimateLines:
    """For a paced replay: how the belief stands, once a second of wall time."""

    def __init__(self) -> None:
        self._due = 0.0
        self._detections = 0

    def __call__(self, controller: "Controller", tick: "Tick") -> None:
        self._detections += sum(seen.strength > 0 for seen in controller.observations)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + 1.0
            goal = controller.estimate or controller.way_home
            guess = f"x {goal.x:.2f} m, y {goal.y:.2f} m, within {goal.radius95:.2f} m" if goal else "unknown"
            print(f"{tick.t:8.1f} s  {self._detections} detections; best guess {guess}", file=sys.stderr)


def counted(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Without a refresh thread, since worker processes may be forked meanwhile.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as progress:
        task = progress.add_task(description, total=total)
        for item in items:
            progress.update(task, advance=1, refresh=True)
            yield item
