"""The tests of `upwind check` in order, with their prompts."""

import math
import select
import sys
import termios
import time
from collections.abc import Iterator

from upwind.checking import moving
from upwind.checking.finding import Finding
from upwind.checking.listening import listen
from upwind.checking.puff import judge_puff
from upwind.checking.recording import RATE_HZ, only, record, wake
from upwind.config import Config
from upwind.controller.samples import Gas, Sample
from upwind.driving.devices import require_a_speed_limit, serial_robot
from upwind.hardware.robot import SerialRobot

PUFF_WATCH = 3.0  # times the length of the listening


def check(config: Config, seconds: float, puff: bool, move: bool) -> Iterator[list[Finding]]:
    """The findings of each test as it ends. Nothing follows a failure to hear a device."""
    mover = _mover(config) if move else None
    with serial_robot(config, time.monotonic(), dry_run=True, require_ports=False) as robot:
        _say(f"Listening for {seconds:g} s ...")
        findings = listen(robot, config, seconds)
        yield findings
        if not all(finding.ok for finding in findings):
            return
        for name, sensor in config.measuring("gas").items() if puff else ():
            waiting = record(robot, seconds) + _await_enter(
                robot, f"Press Enter as you puff gas at {name!r}."
            )
            puff_t = robot.now()
            _say(f"Watching for {PUFF_WATCH * seconds:g} s ...")
            puffed = only(Gas, record(robot, PUFF_WATCH * seconds), name)
            # The last moment is left out, since the gas may have come a little before the key.
            clean = [gas for gas in only(Gas, waiting, name) if puff_t - 2 * seconds < gas.t < puff_t - 1]
            yield [judge_puff(name, sensor.falls_with_gas, clean, puffed, puff_t)]
    if mover:
        with mover:
            waiting = wake(mover)
            warning = f"The robot will drive {moving.SPEED * moving.LEG_S:g} m forth and back, and turn."
            if sys.stdin.isatty():
                termios.tcflush(sys.stdin, termios.TCIFLUSH)  # an Enter typed earlier must not start it
                waiting += _await_enter(mover, f"{warning} Clear a metre round it, and press Enter.")
            else:
                _say(warning)
            findings = moving.move(mover, config, waiting)
        yield findings


def _mover(config: Config) -> SerialRobot:
    """The base and the anemometers. Fixes are left out where they would hide what the encoders say."""
    require_a_speed_limit(config)
    has_odometry = serial_robot(config, 0.0, dry_run=True).has_odometry
    kept = moving.vanes_of(config) | ({} if has_odometry else config.measuring("pose"))
    placed = config.robot.model_copy(update={"start": (0.0, 0.0, 0.0)})
    part = config.model_copy(update={"sensors": kept, "robot": placed, "rate_hz": RATE_HZ})
    return serial_robot(part, time.monotonic())


def _await_enter(robot: SerialRobot, prompt: str) -> list[Sample]:
    _say(prompt)
    samples = record(robot, math.inf, until=lambda _: bool(select.select([sys.stdin], [], [], 0)[0]))
    if not sys.stdin.readline() and sys.stdin.isatty():
        raise KeyboardInterrupt  # Ctrl-D is no consent
    return samples


def _say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)
