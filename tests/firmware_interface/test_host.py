import math

import pytest

from upwind.firmware_interface import (
    Decoder,
    DeviceLink,
    Drive,
    HostLink,
    Rebooted,
    Stop,
    Telemetry,
    encode,
)


def sent(data):
    (frame,) = Decoder().feed(data)
    return frame.message


@pytest.fixture
def device():
    return DeviceLink(["nose"], boot=7)


@pytest.fixture
def host(device):
    host = HostLink()
    host.feed(device.hello() + device.telemetry(5000, [1.0], 100, 100), 10.0)
    return host


def test_gas_is_withheld_until_a_hello_names_it(device):
    host = HostLink()
    assert host.feed(device.telemetry(0, [1.0], 0, 0), 0.0)[0].gas == {}
    host.feed(device.feed(host.request_hello(), 10), 0.01)
    assert host.feed(device.telemetry(20, [2.0], 0, 0), 0.02)[0].gas == {"nose": 2.0}
    assert host.lost == host.reboots == 0


def test_gas_that_does_not_match_the_hello_is_withheld(host):
    assert host.feed(encode(Telemetry(7, 5020, 0, 0, (1.0, 2.0)), 2), 10.02)[0].gas == {}


def test_lost_frames_are_counted_across_the_wrap():
    host = HostLink()
    for time_ms, seq in enumerate([65533, 65534, 1, 2]):
        host.feed(encode(Telemetry(0, time_ms, 0, 0, ()), seq), 0.0)
    assert host.lost == 2


def test_a_doubled_frame_or_an_echoed_command_gives_no_reading(host, device):
    frame = device.telemetry(5020, [2.0], 0, 0)
    assert len(host.feed(frame + frame + host.stop(), 10.02)) == 1
    assert host.lost == 0


def test_wrapping_ticks_and_time_are_not_a_jump_or_a_reboot(device):
    host = HostLink()
    host.feed(device.telemetry(2**32 - 10, [1.0], 2**31 - 3, -(2**31) + 3), 10.0)
    (reading,) = host.feed(device.telemetry(2**32 + 10, [1.0], 2**31 + 7, -(2**31) - 7), 10.5)
    assert (reading.left_ticks, reading.right_ticks) == (10, -10)
    assert reading.t == pytest.approx(10.02, abs=0.001)


@pytest.mark.parametrize("hello_arrives", [True, False])
@pytest.mark.parametrize(
    ("boot", "time_ms"),
    [(8, 20), pytest.param(8, 9000, id="clock already ahead"), pytest.param(7, 20, id="same boot number")],
)
def test_a_reboot_is_seen_once_and_ticks_do_not_jump(host, device, hello_arrives, boot, time_ms):
    host.feed(device.telemetry(5020, [1.0], 150, 130), 10.02)
    device = DeviceLink(["nose"], boot)
    hello = device.hello()
    stream = b"banner\r\n" + hello * hello_arrives + device.telemetry(time_ms, [1.0], 0, 0)
    rebooted, first = host.feed(stream, 30.0)
    (second,) = host.feed(device.telemetry(time_ms + 20, [1.0], 5, -5), 30.02)
    assert rebooted == Rebooted(30.0)
    assert (first.t, first.left_ticks, first.right_ticks) == (30.0, 50, 30)
    assert (second.left_ticks, second.right_ticks) == (55, 25)
    assert (host.reboots, host.lost) == (1, 0)


def test_channel_names_do_not_outlive_a_reboot(host):
    reflashed = DeviceLink(["other"], boot=8)
    _, reading = host.feed(reflashed.telemetry(20, [1.0], 0, 0), 12.0)
    assert host.hello is None
    assert reading.gas == {}


def test_drive_is_dated_by_the_newest_telemetry(host):
    assert sent(host.drive(100.4, -200.6)) == Drive(7, 5000, 300, 100, -201)


def test_excessive_speeds_keep_their_ratio(host):
    assert sent(host.drive(-4e6, 1e6, lifetime_s=math.inf)) == Drive(7, 5000, 65535, -32767, 8192)


@pytest.mark.parametrize(
    "request_", [(0, 0.2), (math.nan, 100), (100, math.inf), (100, 100, 0), (100, 100, math.nan)]
)
def test_a_zero_or_meaningless_request_is_a_stop(host, request_):
    assert sent(host.drive(*request_)) == Stop()


def test_drive_is_a_stop_until_this_boot_has_sent_telemetry(host):
    assert sent(HostLink().drive(100, 100)) == Stop()
    host.feed(DeviceLink(["nose"], boot=8).hello(), 12.0)
    assert sent(host.drive(100, 100)) == Stop()
