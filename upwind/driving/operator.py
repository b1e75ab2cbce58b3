"""Keys and signals. They reach the controller as `Event` samples, so a log replays exactly."""

import os
import select
import signal
import termios
import threading
import tty
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from upwind.controller.samples import STOP, Command, Event, EventName
from upwind.hardware.processes import ENDING_SIGNALS
from upwind.hardware.robot import SerialRobot

KEYS: dict[str, EventName] = {"\n": "resume", "\r": "resume", " ": "pause", "p": "pause", "q": "stop"}
KEYBOARD = 0  # standard input
KEY_WAIT_S = 0.1


class Operator:
    """A `Sensor` of what is asked, and a `Base` that halts at once without waiting for the next tick."""

    def __init__(self, robot: SerialRobot) -> None:
        self.paused = False
        self.stopping = False
        self._robot = robot
        self._asked: deque[tuple[EventName, str]] = deque()

    def ask(self, name: EventName, source: str) -> None:
        """Safe in a signal handler or another thread."""
        self.paused = name == "pause"
        self.stopping |= name == "stop"
        self._asked.append((name, source))
        if name != "resume":
            self._robot.send(self._robot.now(), STOP)

    def poll(self, t: float) -> list[Event]:
        return [Event(t, *self._asked.popleft()) for _ in range(len(self._asked))]

    def send(self, t: float, command: Command) -> Command:
        if not (self.paused or self.stopping):
            sent = self._robot.send(t, command)
            if not (self.paused or self.stopping):  # it may have been asked between the two
                return sent
        return self._robot.send(t, STOP)

    @contextmanager
    def hearing_signals(self, has_keys: bool) -> Iterator[None]:
        meanings: dict[signal.Signals, EventName] = dict.fromkeys(ENDING_SIGNALS, "stop")
        if has_keys:
            meanings[signal.SIGTSTP] = "pause"  # a suspended robot would set off again at `fg`
        with ExitStack() as restore:
            for number, name in meanings.items():
                before = signal.signal(number, partial(self._on_signal, name))
                restore.callback(signal.signal, number, before)
            yield

    @contextmanager
    def hearing_keys(self) -> Iterator[None]:
        before = termios.tcgetattr(KEYBOARD)
        tty.setcbreak(KEYBOARD, termios.TCSANOW)
        termios.tcflush(KEYBOARD, termios.TCIFLUSH)  # an Enter typed earlier must not start the robot
        done = threading.Event()
        reader = threading.Thread(target=self._read_keys, args=(done,), daemon=True)
        reader.start()
        try:
            yield
        finally:
            done.set()
            reader.join()
            with suppress(termios.error):  # the terminal has hung up
                termios.tcsetattr(KEYBOARD, termios.TCSANOW, before)

    def _on_signal(self, name: EventName, number: int, _: object) -> None:
        self.ask(name, signal.Signals(number).name)

    def _read_keys(self, done: threading.Event) -> None:
        with suppress(OSError):
            while not done.is_set():
                if select.select([KEYBOARD], [], [], KEY_WAIT_S)[0]:
                    if not (key := os.read(KEYBOARD, 1)):
                        break
                    if name := KEYS.get(key.decode("latin-1").lower()):
                        self.ask(name, "keyboard")
        if not done.is_set():
            self.ask("stop", "the terminal closed")
