import gc
import random
import sys
import tracemalloc
from functools import reduce
from itertools import pairwise
from operator import xor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega

from upwind.firmware_interface import DeviceLink
from upwind.hardware.catalog import BASES, DRIVERS

GEOMETRY = {"wheel_base": 0.3, "ticks_per_meter": 3000}


def gga(n):
    body = b"GPGGA,1200%02d,5310.8115,N,00525.7025,E,1,08,1.10,-2,M,,M,," % n
    return b"$%s*%02X\r\n" % (body, reduce(xor, body))


def telemetry(n):
    board = DeviceLink(["gas"])
    return board.hello() + board.telemetry(20 * n, [412], 0, 0)


def rover(n, latitude=520_000_000):
    link = ardupilotmega.MAVLink(None, 1, 1)
    messages = [
        link.heartbeat_encode(10, 3, 129, 15, 4),
        link.ekf_status_report_encode(31, 0, 0, 0, 0, 0),
        link.global_position_int_encode(n, latitude, 43_000_000, 0, 0, 0, 0, 0, 9000),
    ]
    return b"".join(message.pack(link) for message in messages)


NODE = {"port": "ros2://upwind", "topic": "/topic"}

# Each driver's settings, and its device's nth frame.
DEVICES = {
    ("gas", "lines"): ({"column": 1}, lambda n: b"%d,412.5\r\n" % n),
    ("gas", "sprintir"): ({"multiplier": 10}, lambda n: b" Z 00842 z 00765\r\n"),
    ("gas", "minirae"): ({}, lambda n: b"12500\r"),
    ("gas", "mhz19"): ({}, lambda n: bytes.fromhex("FF 86 01 FF 40 00 00 00 3A")),
    ("gas", "arduino_bridge"): ({"pin": 0}, lambda n: b"512\r\n10 20\r\n"),
    ("gas", "upwind"): ({}, telemetry),
    ("wind", "nmea"): ({}, lambda n: b"$WIMWV,045,R,020.0,M,A*3D\r\n"),
    ("wind", "windsonic"): ({}, lambda n: b"\x02Q,229,002.74,M,00,\x0316\r\n"),
    ("wind", "trisonica"): ({}, lambda n: b"S 05.2 D 112 U -01.9 V 04.7 W 01.1 T 22.6\r\n"),
    ("pose", "lines"): ({"x": "x", "y": "y"}, lambda n: b"x=1.5 y=-2\n"),
    ("pose", "nmea"): ({}, gga),
    ("base", "arduino_bridge"): (GEOMETRY, lambda n: b"OK\r\n1234 -56\r\n"),
    ("pose", "mavlink"): ({}, rover),
    ("base", "mavlink"): ({}, rover),
    ("gas", "ros2"): (NODE, lambda n: b'["gas","Gas","gas",412.5]\n'),
    ("wind", "ros2"): (
        NODE | {"direction": "from", "frame": "sensor"},
        lambda n: b'["wind","Wind","wind",1,0]\n',
    ),
    ("pose", "ros2"): (NODE, lambda n: b'["pose","Fix","pose",1,2,null,0.05]\n'),
    ("base", "ros2"): (NODE, lambda n: b'["base","Reckoning",1,2,0.5]\n'),
    ("base", "create2"): ({}, lambda n: bytes.fromhex("13 06 2B 7F F8 2C 80 08 91")),
    ("base", "upwind"): (GEOMETRY, telemetry),
}
every_device = pytest.mark.parametrize("device", DEVICES, ids="-".join)


def garbage(frame):
    """Noise, whole frames and scraps of frames, in any order."""
    scraps = st.builds(lambda start, end: frame(0)[start:end], st.integers(0, 40), st.integers(0, 80))
    floods = st.builds(lambda piece, times: piece * times, st.binary(max_size=2), st.integers(200, 700))
    pieces = st.binary(max_size=30) | scraps | floods | st.integers(0, 9).map(frame)
    return st.lists(pieces, max_size=8).map(b"".join)


def test_no_driver_is_left_out():
    registries = {**DRIVERS, "base": BASES}
    assert {(role, name) for role in registries for name in registries[role].names()} == set(DEVICES)


@every_device
@given(data=st.data())
def test_any_split_gives_the_same_readings(driver, device, data):
    options, frame = DEVICES[device]
    stream = data.draw(garbage(frame)) + frame(10) + frame(11)
    cuts = data.draw(st.lists(st.integers(0, len(stream))).map(sorted) | st.just(range(len(stream))))
    whole, split = driver(*device, **options), driver(*device, **options)
    pieces = [stream[start:end] for start, end in pairwise([0, *cuts, len(stream)])]
    assert [reading for piece in pieces for reading in split.feed(piece, 0.0)] == whole.feed(stream, 0.0)
    assert (split.good, split.rejected) == (whole.good, whole.rejected)


@every_device
@given(data=st.data())
def test_it_recovers_from_any_garbage(driver, device, data):
    options, frame = DEVICES[device]
    clean, soiled = driver(*device, **options), driver(*device, **options)
    soiled.feed(data.draw(garbage(frame)), 0.0)
    for decoder in (clean, soiled):
        decoder.feed(frame(10) + frame(11) + frame(12), 0.0)
    expected = clean.feed(frame(13), 0.0)
    assert expected
    assert soiled.feed(frame(13), 0.0) == expected


@every_device
@pytest.mark.parametrize("flood", [b"7", b"7\n", b"\xff", b"\x13\x05"])
def test_memory_is_bounded(driver, device, flood):
    decoder = driver(*device, **DEVICES[device][0])
    decoder.feed(DEVICES[device][1](0) * 2, 0.0)
    chunk = flood * (1000 if flood == b"7" else 100)
    gc.freeze()  # so that collecting is quick
    tracemalloc.start(12)
    held, not_other_threads = [], [tracemalloc.Filter(True, __file__, all_frames=True)]
    for feeds in (5, 15):
        for _ in range(feeds):
            decoder.feed(chunk, 0.0)
        gc.collect()
        sys._clear_type_cache()  # which keeps up to 4096 of the names that `finditer` looks up
        traces = tracemalloc.take_snapshot().filter_traces(not_other_threads).traces
        held.append(sum(trace.size for trace in traces))
    tracemalloc.stop()
    gc.unfreeze()
    assert held[1] - held[0] < 2500


@every_device
def test_a_wrong_baud_gives_no_readings(driver, device):
    decoder = driver(*device, **DEVICES[device][0])
    noise = bytes(random.Random(0).choices([0x00, 0x80, 0xF8, 0x78, 0xFE, 0x1E, 0x0A, 0x98, 0xFF], k=5000))
    assert (decoder.feed(noise, 0.0), decoder.good) == ([], 0)


@pytest.mark.parametrize(
    ("device", "frame"),
    [
        (("pose", "mavlink"), rover(0, latitude=1_065_353_216)),
        (("gas", "ros2"), b'["gas","Gas","gAs",413.5]\n'),
        (("gas", "ros2"), b'["gas","Gas","gas",NaN]\n'),
        (("gas", "ros2"), b'["gas","Gas","gas",[]]\n'),
        (("pose", "ros2"), b'["pose","GeoFix","pose",91,0,2]\n'),
        (("base", "ros2"), b'["base","Gas","base",1]\n'),
    ],
)
def test_a_whole_frame_with_an_impossible_reading_is_rejected(driver, device, frame):
    decoder = driver(*device, **DEVICES[device][0])
    assert (decoder.feed(frame, 0.0), decoder.rejected) == ([], 1)
