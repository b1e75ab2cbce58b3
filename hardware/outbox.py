"""Writing to a controller that may have stopped reading."""

import os
from collections import deque

from upwind.controller.samples import Gas, Pose, Wind
from upwind.hardware.messages import DeviceStats, Message, encode

MAX_MEASUREMENTS = 2000
MAX_NOTICES = 1000
BATCH = 64


class Outbox:
    """Never blocks. When it is full the oldest measurements go, so that they cannot crowd out a fault."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor
        self._measurements: deque[Message] = deque(maxlen=MAX_MEASUREMENTS)
        self._notices: deque[Message] = deque(maxlen=MAX_NOTICES)
        self._unsent = b""

    def put(self, message: Message) -> None:
        routine = isinstance(message, Gas | Wind | Pose | DeviceStats)
        (self._measurements if routine else self._notices).append(message)

    def flush(self) -> None:
        while self._unsent or self._notices or self._measurements:
            if not self._unsent:
                queue = self._notices or self._measurements
                self._unsent = b"".join(encode(queue.popleft()) for _ in range(min(BATCH, len(queue))))
            try:
                self._unsent = self._unsent[os.write(self._descriptor, self._unsent) :]
            except (BlockingIOError, BrokenPipeError):  # a dead controller also closes the other pipe
                return
