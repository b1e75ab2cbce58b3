from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from upwind.controller.loop import SteppedClock, WallClock, run_loop
from upwind.controller.samples import STOP, Command


class FakeTime:
    """Every sleep lasts 1 ms too long."""

    t = 1234.5

    def now(self):
        return self.t

    def sleep(self, seconds):
        self.t += seconds + 0.001


def run_clock(work_s):
    time = FakeTime()
    clock = WallClock(10, now=time.now, sleep=time.sleep)
    ticks, began = [], []
    with closing(clock.ticks()) as due:
        for t, work in zip(due, work_s, strict=False):
            ticks.append(t)
            began.append(time.t - 1234.5)
            time.t += work
    return np.array(ticks), np.array(began), clock.timing


def test_lateness_does_not_add_up():
    ticks, began, timing = run_clock([0.03] * 5000)
    assert ticks == pytest.approx(np.arange(5000) / 10)
    assert began == pytest.approx(ticks + 0.001, abs=1e-6)
    assert timing[1:] == (0, 1.0)


def test_an_overrun_is_counted_and_not_made_up():
    ticks, began, timing = run_clock([0.01, 0.35, 0.01, 0.01])
    assert ticks == pytest.approx([0, 0.1, 0.5, 0.6])
    assert np.diff(began).min() > 0.099
    assert timing.overruns == 1


class Base:
    def __init__(self):
        self.sent = []

    def send(self, t, command):
        self.sent.append(command)
        return command


class FailsAtOneSecond:
    def step(self, t, samples):
        return Command(1 / (1 - t), 0)


def test_the_base_is_stopped_when_the_loop_is_left_or_fails():
    left, failed = Base(), Base()
    with closing(run_loop(FailsAtOneSecond(), [], left, SteppedClock(2))) as loop:
        assert [tick.t for tick in islice(loop, 2)] == [0, 0.5]
    with pytest.raises(ZeroDivisionError):
        list(run_loop(FailsAtOneSecond(), [], failed, SteppedClock(2)))
    assert left.sent == failed.sent == [(1, 0), (2, 0), STOP]
