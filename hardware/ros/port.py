"""The node's process, with as much of a serial port's interface as `Transport` uses."""

import os
import select
import subprocess
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import Self

from upwind.hardware.driver import BASE
from upwind.hardware.processes import piped_process
from upwind.hardware.ros.wire import SCHEME, line

NODE = "upwind.hardware.ros.node"
START_TIMEOUT_S = 25.0
HUNG_S = 1.0
EXIT_TIMEOUT_S = 5.0
PIPE_BYTES = 1 << 16
_BASE_LINE = line(BASE).removesuffix(b"]\n")


class RosPort:
    """Raises `OSError` where a serial port would."""

    def __init__(self, url: str) -> None:
        if find_spec("rclpy") is None:
            raise OSError("rclpy is missing; source your ROS 2 setup.bash, and use that install's Python")
        self._name = line(url.removeprefix(SCHEME))
        self._base = b""
        self._process, self._orders, self._news = piped_process(NODE)
        os.write(self._orders, self._name)
        os.set_blocking(self._orders, False)
        started = select.select([self._news], [], [], START_TIMEOUT_S)[0]
        if (refusal := os.read(self._news, PIPE_BYTES) if started else b"")[:1] != b"\n":
            self.close()
            raise OSError(refusal.decode().strip() or "the ROS node did not start")
        os.set_blocking(self._news, False)
        self._heard_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, data: bytes) -> None:
        if data.startswith(_BASE_LINE):
            self._base = data
        os.write(self._orders, data)

    def read(self, size: int) -> bytes:
        try:
            data = os.read(self._news, size)
        except BlockingIOError:
            if time.monotonic() - self._heard_at < HUNG_S:
                return b""
            self._process.kill()
            raise
        if not data:
            raise OSError("the ROS node has ended")
        self._heard_at = time.monotonic()
        return data

    def reset_output_buffer(self) -> None:
        """A node's orders end with it."""

    def close(self) -> None:
        """The node stops the base as it ends. If it cannot, another is started to do just that."""
        os.close(self._orders)
        while (alive := select.select([self._news], [], [], HUNG_S)[0]) and os.read(self._news, PIPE_BYTES):
            pass
        os.close(self._news)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_TIMEOUT_S if alive else 0)
        self._process.kill()
        if self._process.wait() and self._base:
            rescue, orders, news = piped_process(NODE)
            os.write(orders, self._name + self._base)
            os.close(orders)
            os.close(news)
            with suppress(subprocess.TimeoutExpired):
                rescue.wait(START_TIMEOUT_S)
            rescue.kill()
            rescue.wait()
