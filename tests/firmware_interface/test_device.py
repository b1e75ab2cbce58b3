"""One set of rules for two devices: `DeviceLink`, and the C core behind a pseudo-terminal."""

import os
import select
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upwind.firmware_interface import (
    MAX_CHANNELS,
    SKETCH_DIR,
    Decoder,
    DeviceLink,
    Drive,
    Hello,
    HelloRequest,
    HostLink,
    Stop,
    encode,
)

BOOT = 7
STILL, MOVING = (0, 0), (100, -200)


@contextmanager
def python_board(channels=()):
    """Yields a function that runs one period, and returns the wheel speeds and the bytes sent."""
    link = DeviceLink(channels, BOOT)
    unsent = [link.hello()]

    def period(now_ms, data=b"", gas=(), ticks=(0, 0), bumper=False):
        sent = unsent.pop() if unsent else b""
        sent += link.feed(data, now_ms) + link.telemetry(now_ms, gas, *ticks, bumper)
        return link.wheel_speeds(now_ms), sent

    yield period


@pytest.fixture(scope="module")
def c_board(toolchain, tmp_path_factory):
    """As `python_board`, for the C core."""
    tty = pytest.importorskip("tty", reason="needs pseudo-terminals")
    toolchain.require_program("cc", "gcc")
    program = tmp_path_factory.mktemp("core") / "pty_board"
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]
    flags += ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    sources = [Path(__file__).with_name("pty_board.c"), *SKETCH_DIR.glob("*.c")]
    toolchain.run("cc", *flags, "-I", SKETCH_DIR, *sources, "-o", program)

    @contextmanager
    def board(channels=()):
        host_end, board_end = os.openpty()
        tty.setraw(board_end)

        def period(now_ms, data=b"", gas=(), ticks=(0, 0), bumper=False):
            os.write(host_end, data)
            counts = [count % 2**32 for count in ticks]
            readings = ["nan" if value is None else value for value in gas]
            answer = core.ask(now_ms % 2**32, len(data), *counts, int(bumper), *readings)
            left, right, length = map(int, answer)
            sent = b""
            while len(sent) < length:
                assert select.select([host_end], [], [], 30)[0]
                sent += os.read(host_end, length - len(sent))
            return (left, right), sent

        try:
            with toolchain.start(program, board_end, BOOT, *channels, pass_fds=[board_end]) as core:
                yield period
        finally:
            os.close(host_end)
            os.close(board_end)

    return board


@pytest.fixture(params=["python", "c"])
def board(request):
    return python_board if request.param == "python" else request.getfixturevalue("c_board")


@pytest.fixture
def speeds(board):
    with board() as period:
        yield lambda now_ms, data=b"": period(now_ms, data)[0]


def drive(seq, issued_ms, lifetime_ms=300, wheels=MOVING, boot=BOOT):
    return encode(Drive(boot, issued_ms % 2**32, lifetime_ms, *wheels), seq)


def test_talks_with_the_host_link(board):
    host = HostLink()
    with board(["nose", "tail"]) as period:
        wheels, sent = period(1000, gas=[1.5, None], ticks=(5, 5))
        (reading,) = host.feed(sent, 50.0)
        assert wheels == STILL
        assert host.hello == Hello(BOOT, 20, 500, ("nose", "tail"))
        assert (reading.gas, reading.bumper, reading.driving) == ({"nose": 1.5}, False, False)

        wheels, sent = period(1020, host.drive(*MOVING), gas=[None, 0.0], ticks=(7, -9), bumper=True)
        (reading,) = host.feed(sent, 50.02)
        assert wheels == MOVING
        assert (reading.gas, reading.bumper, reading.driving) == ({"tail": 0.0}, True, True)
        assert (reading.left_ticks, reading.right_ticks) == (2, -14)
    assert host.lost == host.decoder.rejected == 0


def test_the_longest_hello_fits_and_many_requests_get_one_answer(board):
    names = tuple(f"{i:015}" for i in range(MAX_CHANNELS))
    with board(names) as period:
        period(0, gas=[1] * MAX_CHANNELS)
        _, sent = period(20, encode(HelloRequest(), 0) * 5, gas=[1] * MAX_CHANNELS)
    hello, telemetry = (frame.message for frame in Decoder().feed(sent))
    assert hello.channels == names
    assert telemetry.gas == (1,) * MAX_CHANNELS


@pytest.mark.parametrize("start", [1000, 2**32 - 100])
@pytest.mark.parametrize(("asked", "lasts"), [(300, 300), (65535, 500)])
def test_a_command_expires_counting_from_when_it_was_issued(speeds, start, asked, lasts):
    assert speeds(start + 50, drive(0, start, asked)) == MOVING
    assert speeds(start + lasts - 1) == MOVING
    assert speeds(start + lasts) == STILL
    assert speeds(start + 2**32) == STILL


@pytest.mark.parametrize(
    "ignored",
    [
        pytest.param(drive(11, 700, wheels=(1, 1)), id="held up in a buffer"),
        pytest.param(drive(11, 1011, wheels=(1, 1)), id="from the future"),
        pytest.param(drive(11, 1000, wheels=(1, 1), boot=BOOT - 1), id="from another boot"),
        pytest.param(drive(10, 1000, wheels=(1, 1)), id="repeated number"),
        pytest.param(drive(9, 1000, wheels=(1, 1)), id="older number"),
        pytest.param(drive(11, 1000, wheels=(1, 1)).replace(b"\xe8", b"\xe9"), id="damaged"),
        pytest.param(encode(Hello(BOOT, 20, 500, ()), 11), id="a device's message"),
    ],
)
def test_a_bad_command_is_counted_and_changes_nothing(board, ignored):
    with board() as period:
        period(1000, drive(10, 1000))
        wheels, sent = period(1010, ignored)
    assert wheels == MOVING
    assert Decoder().feed(sent)[0].message.refused == 1


def test_sequence_numbers_wrap(speeds):
    speeds(0, drive(65535, 0, wheels=(1, 1)))
    assert speeds(20, drive(0, 20)) == MOVING


def test_stop_is_obeyed_whatever_its_number_and_a_repeat_does_not_undo_it(speeds):
    assert speeds(0, drive(10, 0)) == MOVING
    assert speeds(20, encode(Stop(), 3)) == STILL
    assert speeds(40, drive(10, 0)) == STILL


def test_a_restarted_host_is_obeyed_once_earlier_commands_have_expired(speeds):
    speeds(0, drive(900, 0))
    assert speeds(499, drive(0, 499)) == STILL
    assert speeds(500, drive(1, 500)) == MOVING


def test_the_emulator_refuses_the_wrong_number_of_readings():
    with pytest.raises(ValueError, match="nose"):
        DeviceLink(["nose"]).telemetry(0, [], 0, 0)


wheel_speed = st.integers(-32768, 32767)
periods = st.fixed_dictionaries(
    {
        "elapsed_ms": st.integers(0, 300),
        "garbage": st.binary(max_size=20) | st.binary(min_size=200, max_size=300),
        "kind": st.sampled_from([Drive, Drive, Drive, Stop, HelloRequest]),
        "seq": st.integers(-3, 5),
        "age_ms": st.integers(-5, 350),
        "lifetime_ms": st.sampled_from([0, 100, 300, 9000]),
        "wheels": st.tuples(wheel_speed, wheel_speed),
        "gas": st.tuples(st.none() | st.floats(width=32, allow_nan=False)),
        "ticks": st.tuples(st.integers(), st.integers()),
        "bumper": st.booleans(),
    }
)


@settings(max_examples=40)
@given(now_ms=st.sampled_from([0, 2**32 - 400]), script=st.lists(periods, min_size=3, max_size=12))
def test_c_and_python_agree_byte_for_byte_through_any_garbage(c_board, now_ms, script):
    with c_board(["nose"]) as c, python_board(["nose"]) as python:
        for step in script:
            now_ms += step["elapsed_ms"]
            if step["kind"] is Drive:
                frame = drive(step["seq"], now_ms - step["age_ms"], step["lifetime_ms"], step["wheels"])
            else:
                frame = encode(step["kind"](), step["seq"])
            inputs = now_ms, step["garbage"] + frame, step["gas"], step["ticks"], step["bumper"]
            assert c(*inputs) == python(*inputs)
