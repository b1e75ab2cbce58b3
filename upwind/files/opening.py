"""Opening what a user names, without waiting for ever on a pipe or reading a device without end."""

import math
import os
import stat
from pathlib import Path

from upwind.controller.errors import InputError


def read_small_file(path: Path, max_bytes: int, limit: str) -> bytes:
    """It may be a pipe, if something is already writing to it."""
    try:
        is_pipe = path.is_fifo()
        with open(path, "rb", opener=_without_waiting if is_pipe else None) as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: it is larger than {limit}")
    if is_pipe and not content:
        raise InputError(f"{path}: it is a pipe that nothing writes to")
    return content


def _without_waiting(name: str, flags: int) -> int:
    descriptor = os.open(name, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def require_on_disk(path: Path, max_bytes: float = math.inf, limit: str = "") -> None:
    """For what is read more than once, or out of order."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise InputError(f"{path}: it is a pipe or a device; save what it gives as a file")
    if status.st_size > max_bytes:
        raise InputError(f"{path}: it is larger than {limit}")
