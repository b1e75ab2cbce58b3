"""Fuzzes the serial decoders with atheris, on bytes in memory.

    python tests/fuzz_decoders.py DRIVER -max_total_time=120

DRIVER is a driver's name, or `device` for the firmware's end of the link. Further options are libFuzzer's;
give a saved crash file in their place to see it again.
"""

import math
import pickle
import runpy
import sys
import tempfile
from functools import reduce
from operator import xor
from pathlib import Path

import atheris
from pymavlink.dialects.v20 import ardupilotmega as mav

from upwind.controller.samples import Command
from upwind.controller.schema import Named

MAX_STATE_BYTES = 2000  # in any one attribute
NAME = sys.argv[1]

with atheris.instrument_imports(include=["upwind"]):
    from upwind.firmware_interface import DeviceLink, HostLink, framing
    from upwind.hardware.catalog import BASES, DRIVERS

    DEVICES = runpy.run_path(Path(__file__).parent / "hardware/test_every_decoder.py")["DEVICES"]
    OTHER_SETTINGS = {
        ("gas", "lines"): [{"column": "gas"}],
        ("pose", "lines"): [{"x": 0, "y": 1, "yaw": 2}],
        ("gas", "sprintir"): [{"multiplier": None}],
        ("wind", "trisonica"): [{"axes": "std", "columns": ["U", "V", "W"]}],
        ("pose", "mavlink"): [{"frame": "local"}],
    }
    CHOICES = [
        (
            role,
            registry.load(name),
            registry.settings(Named(name=name, **{"port": "-"} | options | other)),
            frame,
        )
        for (role, name), (options, frame) in DEVICES.items()
        for registry in [DRIVERS.get(role, BASES)]
        for other in [{}, *OTHER_SETTINGS.get((role, name), [])]
        if name == NAME
    ]

MAVLINK_KINDS = [mav.mavlink_map[number] for number in (0, 24, 30, 32, 33, 193)]  # those that we read


def mavlink_frame(body):
    kind, payload = MAVLINK_KINDS[body[0] % len(MAVLINK_KINDS)], body[1:256]
    frame = bytes([len(payload), 0, 0, 0, 1, 1]) + kind.id.to_bytes(3, "little") + payload
    return b"\xfd" + frame + mav.x25crc(frame + bytes([kind.crc_extra])).crc.to_bytes(2, "little")


def firmware_frame(body):
    return framing._stuff(body[:150] + framing._crc(body[:150])) + b"\0"


def summed(head, body):
    return head + body + bytes([-sum(body) & 0xFF])


# A fuzzer cannot guess a checksum. For each protocol: what frames a body, and bodies to start from.
SEALS = {
    "nmea": (
        lambda body: b"$%s*%02X\r\n" % (body, reduce(xor, body)),
        b"WIMWV,045,R,020.0,M,A",
        b"GPGGA,120000,5310.8115,N,00525.7025,E,1,08,1.10,-2,M,,M,,",
        b"GPRMC,120000.5,A,5310.8115,N,00525.7025,E,0.1,90,010125,,,A",
        b"GPGLL,5310.8115,N,00525.7025,E,120000,A,A",
    ),
    "windsonic": (
        lambda body: b"\x02%s\x03%02X\r\n" % (body, reduce(xor, body)),
        b"Q,229,002.74,M,00,",
        b"Q,+001.00,-002.00,M,00,",
    ),
    "mhz19": (lambda body: summed(b"\xff", body), b"\x86\x01\xff\x40\0\0\0"),
    "create2": (
        lambda body: summed(b"", bytes([19, len(body) % 256]) + body),
        b"\x07\0\x23\2\x2b\0\1\x2c\0\1",
    ),
    "upwind": (firmware_frame, b"\1\1" + bytes(8) + b"gas~\1\2\1" + bytes(22)),
    "device": (firmware_frame, b"\1\x81\0\0~\1\x82\1" + bytes(7) + b"\x99\0\1\1\1\1~\1\x83\2\0"),
    "mavlink": (
        mavlink_frame,
        b"~".join([b"\0\x0f\0\0\0\x0a\3\x81", b"\5" + bytes(20) + b"\x1f", b"\1" + bytes(52)])
        + b"".join(b"~%c" % kind + b"\0\0\x80\x3f" * 7 for kind in (2, 3, 4)),
    ),
}
seal, *BODIES = SEALS.get(NAME, [lambda body: body + b"\n"])


def check_bounded(holder):
    for name, value in vars(holder).items():
        if isinstance(value, HostLink | framing.Decoder):
            check_bounded(value)
        elif isinstance(value, bytes | str | list | set):
            assert len(pickle.dumps(value)) < MAX_STATE_BYTES, name
        elif isinstance(value, dict):
            assert len(value) <= len(mav.mavlink_map), name


def fuzz(data):
    """Three bytes choose the settings, whether to seal the parts between `~`, and the size of a read."""
    if len(data) < 3:
        return
    choice, sealed, size, stream = data[0], data[1] % 2, 8 * data[2] + 7, data[3:]
    if sealed:
        stream = b"".join(map(seal, filter(None, stream.split(b"~"))))
    pieces = [stream[start : start + size] for start in range(0, len(stream), size)]
    if NAME == "device":
        board = DeviceLink(["gas"])
        for now_ms, piece in enumerate(pieces):
            board.feed(piece, now_ms)
            board.telemetry(now_ms, [1.0], *board.wheel_speeds(now_ms))
            check_bounded(board)
        return
    role, kind, settings, _ = CHOICES[choice % len(CHOICES)]
    driver = kind(role, settings)
    driver.opening(0.0)
    for number, piece in enumerate([b"\n", *pieces]):
        for reading in driver.feed(piece, number / 100):
            for field, value in reading._asdict().items():
                if field in ("sensor", "name", "source", "detail"):
                    assert isinstance(value, str), reading
                elif value is not None or field != "yaw":
                    assert math.isfinite(value), reading
            assert getattr(reading, "sensor", role) == role, reading
            assert abs(getattr(reading, "latitude_deg", 0)) <= 90, reading
            assert abs(getattr(reading, "longitude_deg", 0)) <= 180, reading
        check_bounded(driver)
    assert isinstance(driver.problem, str)
    driver.polling(10.0)
    if role == "base":
        driver.drive(Command(0.3, 0.5))


if __name__ == "__main__":
    if not CHOICES and NAME != "device":
        sys.exit(f"no driver is called '{NAME}'")
    with tempfile.TemporaryDirectory() as corpus:
        starts = [b"%c\0\x20" % index + frame(0) + frame(1) for index, (*_, frame) in enumerate(CHOICES)]
        starts += [b"%c\1\x20" % index + body for index in range(len(CHOICES) or 1) for body in BODIES]
        for number, start in enumerate(starts):
            Path(corpus, str(number)).write_bytes(start)
        options = sys.argv[2:]
        atheris.Setup([sys.argv[0], *options, *[corpus] * all(o.startswith("-") for o in options)], fuzz)
        atheris.Fuzz()
