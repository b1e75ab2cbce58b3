"""Collecting samples from a robot for a while."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from upwind.controller.samples import STOP, Command, Sample
from upwind.hardware.robot import SerialRobot

RATE_HZ = 20.0
WAKE_S = 6.0  # opening its port resets an Arduino, and a slow sensor's first line is skipped

Kind = TypeVar("Kind")


def record(
    robot: SerialRobot,
    seconds: float,
    command: Command = STOP,
    until: Callable[[list[Sample]], bool] = lambda samples: False,
) -> list[Sample]:
    samples: list[Sample] = []
    end = robot.now() + seconds
    while (t := robot.now()) < end:
        samples += robot.poll(t)
        if until(samples):
            break
        robot.send(t, command)
        time.sleep(1 / RATE_HZ)
    return samples


def wake(robot: SerialRobot) -> list[Sample]:
    """Wait until every device whose port is open has been heard."""
    return record(
        robot,
        WAKE_S,
        until=lambda _: all(each.readings or each.port_problem for each in robot.stats.values()),
    )


def only(kind: type[Kind], samples: Iterable[Sample], sensor: str | None = None) -> list[Kind]:
    return [s for s in samples if isinstance(s, kind) and sensor in (None, getattr(s, "sensor", None))]
