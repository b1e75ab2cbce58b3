"""One serial port, kept open by a thread of the I/O process.

Some of pyserial's ports block for seconds in `open`, `write` or `close` whatever their timeouts, and some
have no descriptor to wait on. A thread each keeps any of them from delaying another port's stop.
"""

import errno
import termios
import threading
from collections import deque
from contextlib import suppress
from queue import Queue
from typing import Any, Literal, NamedTuple

import serial
from serial.tools.list_ports import comports

from upwind.controller.errors import InputError
from upwind.hardware.ros.port import RosPort
from upwind.hardware.ros.wire import SCHEME

READ_PERIOD_S = 0.004  # bounds the error of an arrival time; USB adapters batch for longer
READ_BYTES = 4096
WRITE_TIMEOUT_S = 0.25
RETRY_S = 0.25
MAX_WAITING_WRITES = 64
PORT_FAILURES = (OSError, termios.error)


class PortError(InputError):
    """A port cannot be opened."""


class PortNews(NamedTuple):
    port: str
    kind: Literal["opened", "received", "lost"]
    data: bytes = b""
    reason: str = ""


def open_port(url: str, baud: int) -> serial.Serial | RosPort:
    """Open for exclusive use, with reads that do not block. Raises `PortError`."""
    write_timeout = None if url.startswith("rfc2217://") else WRITE_TIMEOUT_S  # which refuses one
    try:
        if url.startswith(SCHEME):
            return RosPort(url)
        return serial.serial_for_url(url, baud, timeout=0, write_timeout=write_timeout, exclusive=True)
    except (*PORT_FAILURES, ValueError) as error:
        raise PortError(_explain(url, error)) from error


def _explain(url: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT:
            present = ", ".join(sorted(port.device for port in comports())) or "none"
            return f"no such port {url}; ports present: {present}"
        case errno.EACCES | errno.EPERM:
            return f"no permission to open {url}; join its group (usually dialout) and log in again"
        case errno.EBUSY | errno.EAGAIN:
            return f"{url} is busy; close the serial monitor or other program that has it open"
    return f"cannot open {url}: {error}"


class Transport:
    """Puts `PortNews` in `inbox`, and reopens the port whenever it is lost."""

    def __init__(self, url: str, baud: int, inbox: Queue[Any]) -> None:
        self._url = url
        self._baud = baud
        self._inbox = inbox
        self._writes: deque[bytes] = deque(maxlen=MAX_WAITING_WRITES)
        self._wake = threading.Event()
        self._closing = threading.Event()
        self.thread = threading.Thread(target=self._keep_open, name=url, daemon=True)

    def write(self, data: bytes) -> None:
        """Never blocks."""
        self._writes.append(data)
        self._wake.set()

    def close(self) -> None:
        """Have the thread finish its writes and end."""
        self._closing.set()
        self._wake.set()

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            try:
                with open_port(self._url, self._baud) as port:
                    self._serve(port)
            except (PortError, *PORT_FAILURES) as error:
                self._inbox.put(PortNews(self._url, "lost", reason=str(error)))
            self._closing.wait(RETRY_S)

    def _serve(self, port: serial.Serial | RosPort) -> None:
        self._writes.clear()  # they were meant for the connection before
        self._inbox.put(PortNews(self._url, "opened"))
        try:
            while not self._closing.is_set() or self._writes:
                self._wake.clear()
                while self._writes:
                    port.write(self._writes.popleft())
                data = b""
                while len(data) < READ_BYTES and (more := port.read(READ_BYTES)):
                    data += more
                if data and not self._closing.is_set():
                    self._inbox.put(PortNews(self._url, "received", data))
                self._wake.wait(READ_PERIOD_S)
        except PORT_FAILURES as error:
            stuck = isinstance(error, serial.SerialTimeoutException)
            reason = "the device takes no more bytes" if stuck else "the connection was lost"
            self._inbox.put(PortNews(self._url, "lost", reason=reason))
            with suppress(*PORT_FAILURES):
                port.reset_output_buffer()  # an old velocity must not reach the base later
