"""Starting one of our modules as a process of its own, and ending it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import BinaryIO

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def module_process(module: str, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=stdin,
        stdout=stdout,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},  # the same code and plug-ins as here
        start_new_session=True,  # it must outlive a Ctrl-Z or `kill -9` aimed at our process group
    )


def piped_process(module: str) -> tuple[subprocess.Popen[bytes], int, int]:
    """The process, and our ends of its standard input and output."""
    its_input, orders = os.pipe()
    news, its_output = os.pipe()
    process = module_process(module, stdin=its_input, stdout=its_output)
    os.close(its_input)
    os.close(its_output)
    return process, orders, news


def end_process(process: subprocess.Popen[bytes], patience_s: float) -> int:
    """Its exit status. It is killed if it has not ended by itself in that time."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(patience_s)
    process.kill()
    return process.wait()


def private_pipes() -> tuple[BinaryIO, int]:
    """In such a process: its orders, and the descriptor for its news."""
    news = os.dup(1)
    os.dup2(2, 1)  # a library's `print` must not land among the messages
    return os.fdopen(os.dup(0), "rb"), news  # the interpreter cannot exit while a thread reads `sys.stdin`
