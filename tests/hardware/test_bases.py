import struct

import numpy as np
import pytest

from upwind.controller.samples import STOP, Command, Event, Gas
from upwind.firmware_interface import DeviceLink
from upwind.hardware.drivers.arduino_bridge import PinSettings
from upwind.hardware.drivers.create2 import parse_packets
from upwind.hardware.drivers.firmware import ChannelSettings
from upwind.hardware.readings import Encoders

GEOMETRY = {"wheel_base": 0.3, "ticks_per_meter": 3000}


def stream(switches=0, mode=2):
    frame = bytes([19, 4, 7, switches, 35, mode])
    return frame + bytes([-sum(frame) & 0xFF])


def events(base, data, t=0.0):
    return [reading.name for reading in base.feed(data, t) if isinstance(reading, Event)]


def test_create2_examples(driver, create2_frame):
    data, stated = create2_frame
    base = driver("base", "create2")
    readings = base.feed(data, 0.0)
    assert (base.good, base.rejected) == (1, 0)
    if "left" in stated:
        assert readings == [Encoders(0.0, stated["left"], stated["right"])]
    else:
        assert {f"packet_{key}": value for key, value in parse_packets(data).items()} == stated


def test_create2_drives_right_wheel_first(driver, example):
    base = driver("base", "create2")
    assert base.drive(Command(0.05, 0.3 / 0.235)) == example("create2_drive_direct")
    assert base.drive(STOP) == bytes([145, 0, 0, 0, 0])


def test_create2_keeps_the_arc_when_a_wheel_would_be_too_fast(driver):
    assert struct.unpack(">xhh", driver("base", "create2").drive(Command(0.75, 0.5 / 0.235))) == (500, 250)


def test_create2_reports_each_bump_once(driver):
    assert events(driver("base", "create2"), b"".join(map(stream, [0, 1, 3, 0, 2]))) == ["bump", "bump"]


@pytest.mark.parametrize("safe", [2, 3])
def test_create2_is_not_put_back_in_safe_mode_after_a_cliff(driver, safe):
    base = driver("base", "create2")
    assert events(base, stream(mode=safe) + stream(mode=safe - 1) * 2) == ["fault"]
    assert base.polling(0.1) == b""


def test_create2_takes_an_out_of_range_mode(driver):
    base = driver("base", "create2")
    assert (events(base, stream(mode=4) + stream(mode=3)), base.good) == ([], 2)


def test_create2_is_asked_for_safe_mode_until_it_gets_there(driver):
    base = driver("base", "create2")
    assert (events(base, stream(mode=1)), base.polling(0.1)) == (["fault"], bytes([131]))
    assert events(base, stream() + stream(switches=4)) == ["fault_cleared", "fault"]


def test_create2_is_woken_after_a_reset(driver):
    base = driver("base", "create2")
    base.feed(stream() + b"bl-start\r\nSTR730\r\n", 1.0)
    assert base.polling(2.0) == bytes([128, 131, 148, 4, 7, 35, 43, 44])


def test_bridge_examples(driver, example, ros_arduino_bridge_frame):
    data, stated = ros_arduino_bridge_frame
    base = driver("base", "arduino_bridge", **GEOMETRY)
    assert base.feed(b"OK\r\n" + data, 0.0) == [Encoders(0.0, stated["left"], stated["right"])]
    assert base.drive(Command(0.0, -0.4 / 0.3)) == example("bridge_speed")


def test_bridge_reaches_speeds_below_one_tick_a_loop_and_still_stops_dead(driver):
    base = driver("base", "arduino_bridge", **GEOMETRY)
    sent = [base.drive(Command(0.0033, 0.0)).split()[1:] for _ in range(101)]
    assert np.array(sent, dtype=int).mean() == pytest.approx(0.0033 * 3000 / 30, abs=0.005)
    assert base.drive(STOP) == b"m 0 0\r"


def test_bridge_pins_never_swap_when_replies_are_lost(driver):
    replies = [b"100\r\n", b"OK\r\n", b"900\r\n", b"5 5\r\n"] * 6
    for length in range(1, 8):
        for start in range(4, 8):
            base = driver("base", "arduino_bridge", **GEOMETRY)
            assert base.adopt("left", PinSettings(port="p", pin=0))
            assert base.adopt("right", PinSettings(port="p", pin=3))
            assert base.polling(0.0) == b"a 0\ra 3\re\r"
            readings = base.feed(b"".join(replies[:start] + replies[start + length :]), 0.0)
            assert {r[1:] for r in readings if isinstance(r, Gas)} == {("left", 100), ("right", 900)}


def test_a_bridge_built_without_a_base_serves_pins_only(driver):
    replies = b"Invalid Command\r\n512\r\nInvalid Command\r\n"
    assert driver("gas", "arduino_bridge", pin=0).feed(replies, 0.0) == [Gas(0.0, "gas", 512)]
    base = driver("base", "arduino_bridge", **GEOMETRY)
    assert base.feed(replies, 0.0) == []
    assert "USE_BASE" in base.problem


def test_firmware_gives_channels_counts_bumps_and_reboots(driver):
    base, board = driver("base", "upwind", **GEOMETRY), DeviceLink(["mq2", "nose"])
    assert base.adopt("nose", ChannelSettings(port="p"))
    base.feed(board.feed(base.polling(0.0), 0), 0.0)
    assert base.polling(0.0) == b""
    assert base.feed(board.telemetry(0, [1, 2], 50, 60), 0.0) == [Gas(0, "nose", 2), Encoders(0, 0, 0)]
    assert base.feed(board.telemetry(20, [1, None], 55, 67, bumper=True), 0.02) == [
        Event(0.02, "bump", "base"),
        Encoders(0.02, 5, 7),
    ]
    note, counts = base.feed(DeviceLink(["nose"], boot=1).telemetry(0, [3], 0, 0), 2.0)
    assert (note.name, counts) == ("note", Encoders(2.0, 5, 7))


def test_firmware_commands_expire_on_the_device(driver):
    base, board = driver("base", "upwind", **GEOMETRY), DeviceLink([])
    base.feed(board.telemetry(0, [], 0, 0), 0.0)
    board.feed(base.drive(Command(0.2, 1.0)), 5)
    assert (board.wheel_speeds(100), board.wheel_speeds(400)) == ((150, 1050), (0, 0))


def test_firmware_names_its_channels_when_one_is_misspelt(driver):
    nose, board = driver("gas", "upwind", channel="noes"), DeviceLink(["nose"])
    assert nose.feed(board.hello() + board.telemetry(0, [1], 0, 0), 0.0) == []
    assert "did you mean 'nose'" in nose.problem
