"""Output files: never one that exists, and never a wait for the disk."""

import itertools
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from upwind.controller.errors import InputError

MAX_WAITING_BYTES = 64_000_000
CLOSE_TIMEOUT_S = 10.0  # without a byte written
TOO_SLOW = "the disk cannot keep up"


def new_file(folder: Path, label: str, suffix: str) -> Path:
    """Create an empty file named for the time and `label`, numbered if that name is taken."""
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{label}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}"
            try:
                path.touch(exist_ok=False)
                break
            except FileExistsError:
                continue
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
    return path


@contextmanager
def reserved_file(folder: Path, label: str, suffix: str) -> Iterator[Path]:
    """A `new_file` made ahead of long work, so that a bad folder wastes none. It goes if the work fails."""
    path = new_file(folder, label, suffix)
    try:
        yield path
    except BaseException:
        path.unlink()
        raise


def inert(value: Any) -> Any:
    """For a CSV cell: a spreadsheet would run such text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value


class BackgroundFile:
    """Hands bytes to a thread that writes them. After a failure it keeps `error` and drops the rest."""

    def __init__(self, file: BinaryIO) -> None:
        self.error: str | None = None
        self._file = file
        self._parts: list[bytes] = []
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._given = self._written = 0
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        self._parts.append(data)
        self._given += len(data)

    def tell(self) -> int:
        return self._given

    def flush(self) -> None:
        if not self.error and self._given - self._written > MAX_WAITING_BYTES:
            self.error = TOO_SLOW
        if not self.error:
            self._queue.put(b"".join(self._parts))
        self._parts.clear()

    def close(self) -> None:
        self.flush()
        self._queue.put(None)
        written = None
        while self._thread.is_alive() and written != (written := self._written):
            self._thread.join(CLOSE_TIMEOUT_S)
        if self._thread.is_alive():
            self.error = TOO_SLOW

    def _drain(self) -> None:
        try:
            with self._file:
                while (data := self._queue.get()) is not None:
                    self._file.write(data)
                    self._file.flush()
                    self._written += len(data)
        except OSError as error:
            self.error = error.strerror or str(error)
