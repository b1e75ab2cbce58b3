"""The node's process and its guard, with as much of a serial port's interface as `Transport` uses."""

import json
import os
import select
import subprocess
import time
from importlib.util import find_spec
from typing import Self

from upwind.hardware.driver import BASE
from upwind.hardware.processes import end_process, module_process, piped_process
from upwind.hardware.ros.wire import SCHEME, line
from upwind.hardware.throttle import GRACE_S, REPEAT_S

NODE, GUARD = "upwind.hardware.ros.node", "upwind.hardware.ros.guard"
START_TIMEOUT_S = 25.0
HUNG_S = 1.0
EXIT_TIMEOUT_S = 5.0
PIPE_BYTES = 1 << 16
_BASE_LINE = line(BASE).removesuffix(b"]\n")


class _Guard:
    def __init__(self, name: str, settings: object) -> None:
        self._start = line(name, settings)
        self._launch()

    def _launch(self) -> None:
        its_input, self._orders = os.pipe()
        self.process = module_process(GUARD, stdin=its_input, stdout=subprocess.DEVNULL)
        os.close(its_input)
        os.write(self._orders, self._start)
        os.set_blocking(self._orders, False)

    def publish_zero(self) -> None:
        os.write(self._orders, b"\n")

    def release(self) -> None:
        """It stops the base as it ends. One that has died is started again to do just that."""
        os.close(self._orders)
        if self.process.poll():
            self._launch()
            os.close(self._orders)


class RosPort:
    """Raises `OSError` where a serial port would."""

    def __init__(self, url: str) -> None:
        if find_spec("rclpy") is None:
            raise OSError("rclpy is missing; source your ROS 2 setup.bash, and use that install's Python")
        self._name = url.removeprefix(SCHEME)
        self._guard: _Guard | None = None
        self._zero_due = 0.0
        self._process, self._orders, self._news = piped_process(NODE)
        os.write(self._orders, line(self._name))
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
        if not self._guard and data.startswith(_BASE_LINE):
            _, settings, dry_run = json.loads(data)
            self._guard = None if dry_run else _Guard(self._name, settings)
        os.write(self._orders, data)

    def read(self, size: int) -> bytes:
        if self._guard and self._guard.process.poll() is not None:
            raise OSError("the ROS node's guard has ended")
        t = time.monotonic()
        try:
            data = os.read(self._news, size)
        except BlockingIOError:
            if self._guard and t > max(self._heard_at + GRACE_S, self._zero_due):
                self._zero_due = t + REPEAT_S
                self._guard.publish_zero()
            if t - self._heard_at < HUNG_S:
                return b""
            self._process.kill()
            raise
        if not data:
            raise OSError("the ROS node has ended")
        self._heard_at = t
        return data

    def reset_output_buffer(self) -> None:
        """A node's orders end with it."""

    def close(self) -> None:
        """The node and its guard each stop the base as they end."""
        os.close(self._orders)
        if self._guard:
            self._guard.release()
        while (alive := select.select([self._news], [], [], HUNG_S)[0]) and os.read(self._news, PIPE_BYTES):
            pass
        os.close(self._news)
        end_process(self._process, EXIT_TIMEOUT_S if alive else 0)
        if self._guard:
            end_process(self._guard.process, START_TIMEOUT_S)
