"""The bench in a process of its own, so that it cannot disturb the loop that it serves."""

import json
import multiprocessing
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upwind.config import Config
from upwind.controller.errors import InputError
from upwind.emulation.bench import Bench
from upwind.emulation.terminals import Terminals, port_links
from upwind.missions.mission import Mission
from upwind.missions.result import SimResult

LINGER_S = 0.3  # the ports outlast a controller that was killed, so that its last stops have somewhere to go


@dataclass
class Rehearsal:
    config: Config  # with its ports pointing at the emulators
    epoch: float  # the world's time 0 on the monotonic clock
    bench: Bench  # our copy, which stands still at time 0
    line: socket.socket  # to the process; it ends when this does

    def wait(self) -> None:
        """Let the emulators run. Only an exception ends the wait."""
        _receive(self.line)

    def result(self, mission: Mission) -> SimResult:
        """End the emulation, and score the mission by what truly happened."""
        self.line.shutdown(socket.SHUT_WR)
        referee, robot = self.bench.referee, self.bench.world.robot
        robot.pose, robot.path_m, referee.reached_s, referee.collided = _receive(self.line)
        return referee.result(mission)


@contextmanager
def rehearsal(config: Config, seed: int) -> Iterator[Rehearsal]:
    """Enter it before any thread is started, since it forks."""
    bench = Bench(config, seed)
    folder = Path(tempfile.mkdtemp(prefix="upwind-"))
    links = port_links(bench, folder)
    ours, theirs = socket.socketpair()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(bench, folder, theirs, ours))
    process.start()
    theirs.close()
    try:
        yield Rehearsal(config.on_ports(links), _receive(ours)[0], bench, ours)
    finally:
        ours.close()
        process.join()


def _serve(bench: Bench, folder: Path, line: socket.socket, other_end: socket.socket) -> None:
    os.setsid()  # Ctrl-C is for the controller, and a real robot would not vanish with it
    other_end.close()
    try:
        with closing(Terminals(bench, port_links(bench, folder))) as terminals, suppress(BrokenPipeError):
            _send(line, terminals.epoch)
            while not terminals.step(line.fileno()):
                pass
            until = time.monotonic() + LINGER_S
            while time.monotonic() < until:
                terminals.step()
            robot = bench.world.robot
            _send(line, robot.pose, robot.path_m, bench.referee.reached_s, bench.referee.collided)
    finally:
        shutil.rmtree(folder)


def _send(line: socket.socket, *values: object) -> None:
    line.sendall(json.dumps(values).encode() + b"\n")


def _receive(line: socket.socket) -> list[Any]:
    with line.makefile("rb") as file:
        if not (text := file.readline()):
            raise InputError("the emulators' process has died")
    return list(json.loads(text))
