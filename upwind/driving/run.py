"""One mission on serial ports, whether real devices or emulators are behind them."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from upwind.api import Controller
from upwind.config import Config
from upwind.controller.interfaces import Sensor
from upwind.controller.loop import WallClock
from upwind.controller.perception.frames import Placement
from upwind.controller.samples import Event, Pose
from upwind.driving.devices import check_drivable, finding_of, serial_robot
from upwind.driving.feed import ViewFeed
from upwind.driving.operator import KEYBOARD, Operator
from upwind.driving.stalls import LOOP, Hung, Stalls
from upwind.hardware.robot import SerialRobot
from upwind.logs.playback import Playback
from upwind.missions.mission import Mission, Watcher
from upwind.missions.result import Result, SimResult
from upwind.missions.trace import Truth

ANNOUNCE_PERIOD_S = 0.5


def drive(
    config: Config,
    seed: int,
    out: Path,
    *,
    dry_run: bool = False,
    watch: Watcher | None = None,
    use_terminal: bool = True,
    kind: str = "drive",
    epoch: float | None = None,
    score: Callable[[Mission], Result] = lambda mission: Result(**mission.outcome()),
) -> Result:
    """Call it from the main thread, which takes the signals. Off a terminal, `watch` is the only view."""
    check_drivable(config, dry_run)
    controller = Controller(config, seed)
    epoch = time.monotonic() if epoch is None else epoch
    robot, clock = serial_robot(config, epoch, dry_run), WallClock(config.rate_hz, epoch)
    operator = Operator(robot)
    has_keys, has_view = use_terminal and os.isatty(KEYBOARD), use_terminal and sys.stderr.isatty()
    with operator.hearing_signals(has_keys), ExitStack() as stack:
        with config.blamed():
            stack.enter_context(robot)
        mission = stack.enter_context(Mission(controller, kind, out, None if has_view else watch))
        with ExitStack() as console:
            if has_keys:
                if not dry_run:
                    operator.ask("pause", "waiting for Enter")
                console.enter_context(operator.hearing_keys())
            feed = None
            if has_view:
                title = f"upwind {kind}{' --dry-run' * dry_run}  {config.file}"
                feed = console.enter_context(ViewFeed(title, mission, robot, clock, operator, has_keys))
            elif operator.paused:
                print("Press Enter to let the robot move, space to pause and q to stop.", file=sys.stderr)
            console.callback(robot.close)  # first of all, since the terminal and the disk may be slow
            _run(mission, robot, operator, clock, feed)
        result = score(mission)
        mission.finish(result, out, Truth(result.source) if isinstance(result, SimResult) else None)
    return result


def _run(
    mission: Mission, robot: SerialRobot, operator: Operator, clock: WallClock, feed: ViewFeed | None
) -> None:
    config = mission.controller.config
    stalls = Stalls(config.rate_hz, config.fault_limit_s, lambda: operator.stopping)
    sensors: list[Sensor] = [robot, operator, stalls]
    if config.robot.start and not robot.has_pose:
        sensors.append(_Standing(config.robot.start))
    announce_t = 0.0
    try:
        with stalls:
            for tick in mission.ticks(sensors, operator, clock):
                if tick.t >= announce_t or mission.controller.finished:
                    announce_t = tick.t + ANNOUNCE_PERIOD_S
                    robot.announce(finding_of(mission.controller))
                if feed:
                    feed.show(tick)
    except Hung as hang:
        t = robot.now()
        last = Playback([(t, [Event(t, "fault", LOOP, str(hang))])])
        for _ in mission.ticks([last], last, last):  # so that the log and the result name it
            pass


class _Standing:
    """The pose in a dry run of sensors that have no base under them."""

    def __init__(self, start: Placement) -> None:
        self._start = start

    def poll(self, t: float) -> list[Pose]:
        return [Pose(t, *self._start)]
