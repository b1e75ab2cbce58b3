from collections import defaultdict
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.hil.live import Live
from tests.hil.robots import CLEAN_AIR, PLUGINS, config_of
from upwind import Controller, Event
from upwind.controller.loop import SteppedClock
from upwind.emulation.stepped import SteppedRobot
from upwind.missions.mission import Mission


@pytest.fixture(autouse=True)
def _plug_ins(monkeypatch):
    monkeypatch.syspath_prepend(PLUGINS)


@pytest.fixture
def stepped():
    """Runs a mission over the devices' real bytes in simulated time, to its end or for so many seconds."""

    def run(config, seconds=float("inf"), out=None, seed=0):
        robot, ticks, states = SteppedRobot(config, seed), [], []
        deliveries, receive = defaultdict(list), robot.rig.received

        def note_and_receive(port, data, t):
            deliveries[port].append(t)
            receive(port, data, t)

        robot.rig.received = note_and_receive
        with Mission(Controller(config, seed), "hil", out) as mission:
            for tick in mission.ticks([robot], robot, SteppedClock(config.rate_hz)):
                ticks.append(tick)
                states.append((mission.controller.status, mission.controller.reason))
                if tick.t >= seconds:
                    break
            result = robot.bench.referee.result(mission)
            mission.finish(result)
        robot.poll(ticks[-1].t + 0.1)  # lets the last command arrive
        samples = [sample for tick in ticks for sample in tick.samples]
        return SimpleNamespace(
            result=result,
            ticks=ticks,
            samples=samples,
            events=[sample for sample in samples if isinstance(sample, Event)],
            reasons={reason for _, reason in states if reason},
            deliveries={name: deliveries[port] for name, port in robot.bench.ports.items()},
            world=robot.bench.world,
            chassis=robot.bench.chassis,
            stats={stats.name: stats for stats in robot.rig.stats()},
        )

    return run


@pytest.fixture
def live(tmp_path):
    """Serves a robot that circles in clean air, unless told otherwise."""
    with ExitStack() as stack:

        def serve(**changes):
            config = config_of(tmp_path, **{"policy": "circles", "world": CLEAN_AIR} | changes)
            return stack.enter_context(closing(Live(config, tmp_path)))

        yield serve
