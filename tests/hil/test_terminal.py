"""The live view and its keys."""

import io
import os
import termios
from contextlib import suppress

import pytest
from rich.console import Console

from tests.hil.live import logged_events
from upwind import replay
from upwind.driving.view import Snapshot, View


@pytest.fixture
def terminal():
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    yield ours, theirs
    for end in (ours, theirs):
        with suppress(OSError):
            os.close(end)


def until_shown(run, ours, *words):
    shown = b""

    def has_them():
        nonlocal shown
        with suppress(BlockingIOError):
            shown += os.read(ours, 65536)
        return all(word in shown for word in words)

    run.until(has_them)


def test_it_waits_for_enter_and_obeys_its_keys_even_while_the_terminal_is_frozen(live, terminal):
    ours, theirs = terminal
    before = termios.tcgetattr(theirs)
    os.write(ours, b"\n")  # typed too early to count
    run = live().start(stdin=theirs, stderr=theirs)
    until_shown(
        run, ours, b"paused by the operator", b"Press Enter", b"Gas", b"Wind", b"Estimate", b"overruns"
    )
    run.wait(0.5)
    assert run.chassis.first_move_t is None

    termios.tcflow(theirs, termios.TCOOFF)  # as over a stalled SSH link
    os.write(ours, b"\n")
    run.until(lambda: run.bench.world.robot.path_m > 0.2)
    for key in (b" ", b"q"):
        os.write(ours, b"\n")
        pressed_t = run.until_moving()
        os.write(ours, key)
        run.assert_stops_in_time(pressed_t)
        run.wait(1)
        run.assert_still_since(run.now - 0.3)
    status, result = run.finish()
    assert (status, result["reason"]) == (0, "stopped by the operator")
    assert termios.tcgetattr(theirs) == before
    assert {"pause keyboard ", "resume keyboard ", "stop keyboard "} <= set(logged_events(run.log))
    assert replay(run.log).commands_match


def test_a_terminal_that_goes_away_stops_the_run(live, terminal):
    ours, theirs = terminal
    run = live().start(stdin=theirs, stderr=theirs)
    until_shown(run, ours, b"Press Enter")
    os.write(ours, b"\n")
    moving_t = run.until_moving()
    os.close(ours)
    run.assert_stops_in_time(moving_t)
    status, result = run.finish()
    assert (status, result["reason"]) == (0, "stopped by the operator")


def test_text_from_devices_and_users_stays_text():
    text = "[/bold]\x1b[2J:fire:"
    now = Snapshot(
        text, 1, "holding", text, False, True, [(text, 1, True)], None, None, (0, 0), (0, 0), None, (1, 0, 0),
        {text: 1}, [(0, text)], text,
    )  # fmt: skip
    console = Console(file=io.StringIO(), width=120)
    console.print(View().draw(now))
    assert console.file.getvalue().count(r"[/bold]\x1b[2J:fire:") == 6
