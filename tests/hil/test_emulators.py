"""The emulators against the protocols' own examples and the simulated truth."""

import math
from random import Random

import pytest

from tests.hil.robots import CLEAN_AIR, NOSE, VANE, config_of, sensor
from upwind import Gas, InputError, Pose, Wind
from upwind.emulation.bench import Bench
from upwind.emulation.cable import Cable


def said(config, device, request=b"", seconds=0.2):
    bench, data = Bench(config, 0), b""
    cable = bench.cables[bench.ports[device]]
    cable.from_host(request, 0.0)
    for step in range(round(100 * seconds)):
        bench.advance_to(step / 100)
        data += cable.to_host(step / 100)
    return data


def steady_wind(speed, from_deg):
    """For a robot that faces west."""
    still = {"meander_deg": 0, "gust": 0, "eddies": 0, "stirring": 0}
    return {"wind": {"speed": speed, "toward_deg": -from_deg, **still}, "sensors": {"vane": {"noise": 0}}}


@pytest.mark.parametrize(
    ("driver", "speed", "from_deg", "frame"),
    [
        ("windsonic", 2.74, 229, b"\x02Q,229,002.74,M,00,\x0316\r\n"),
        ("windsonic", 0.03, 10, b"\x02Q,,000.03,M,00,\x032D\r\n"),
        ("nmea", 16.36 * 1852 / 3600, 338.1, b"$WIMWV,338.0,R,16.36,N,A*"),
    ],
)
def test_an_anemometer_sends_the_manuals_frame(tmp_path, driver, speed, from_deg, frame):
    sensors = {"nose": NOSE, "vane": sensor("wind", driver, "vane")}
    assert frame in said(config_of(tmp_path, sensors=sensors, world=steady_wind(speed, from_deg)), "vane")


def test_an_mhz19_answers_the_manuals_request(tmp_path):
    world = CLEAN_AIR | {"sensors": {"nose": {"baseline": 511, "noise": 0, "drift": 0}}}
    config = config_of(
        tmp_path, sensors={"nose": sensor("gas", "mhz19", "nose", {"warmup_s": 0})}, world=world
    )
    assert said(config, "nose", bytes.fromhex("FF 01 86 00 00 00 00 00 79")).endswith(
        bytes.fromhex("FF 86 01 FF 3D 00 00 00 3D")
    )


def test_a_create_2_ignores_velocities_outside_safe_mode_and_takes_the_right_wheel_first(tmp_path):
    right_200_left_minus_100 = bytes([145, 0, 200, 255, 156])
    for modes, turn_rate in ((b"", 0), (bytes([128]), 0), (bytes([128, 131]), 0.3 / 0.235)):
        bench = Bench(config_of(tmp_path), 0)
        bench.cables["/dev/wheels"].from_host(modes + right_200_left_minus_100, 0.0)
        for step in range(100):
            bench.advance_to(step / 100)
        assert bench.world.robot.motion.w == pytest.approx(turn_rate, abs=0.1)


@pytest.mark.parametrize(
    ("vane", "rate_hz"),
    [
        (sensor("wind", "nmea", "vane"), 2),
        (sensor("wind", "windsonic", "vane"), 1),
        (VANE, 5),
        *[
            (sensor("wind", "trisonica", "vane", columns=["U", "V"], axes=a), 5)
            for a in ("std", "ati", "otsm")
        ],
        (sensor("wind", "trisonica", "vane", columns=["S", "D", "U", "V", "W", "T"], unit="km/h"), 5),
    ],
)
def test_the_wind_comes_through_unchanged_and_at_the_devices_rate(stepped, tmp_path, vane, rate_hz):
    sensors = {"nose": NOSE | {"warmup_s": 99}, "vane": vane}
    run = stepped(config_of(tmp_path, sensors=sensors, world=steady_wind(2.0, 60)), seconds=10)
    winds = [sample for sample in run.samples if isinstance(sample, Wind)]
    assert winds[-1][2:] == pytest.approx((-1.0, math.sqrt(3)), abs=0.03)
    assert len(winds) == pytest.approx(10 * rate_hz, abs=1)


@pytest.mark.parametrize(
    "nose",
    [
        NOSE,
        sensor("gas", "lines", "nose", column="Sensor value"),
        sensor("gas", "sprintir", "nose", multiplier=10),
        sensor("gas", "minirae", "nose"),
        sensor("gas", "mhz19", "nose", {"warmup_s": 0}),
        sensor("gas", "arduino_bridge", "nose", pin=5),
        sensor("gas", "upwind", "nose", channel="a0"),
    ],
)
def test_a_gas_reading_comes_through_unchanged(stepped, tmp_path, nose):
    world = CLEAN_AIR | {"sensors": {"nose": {"baseline": 510, "noise": 0, "drift": 0}}}
    run = stepped(config_of(tmp_path, sensors={"nose": nose}, world=world), seconds=3)
    assert {sample.value for sample in run.samples if isinstance(sample, Gas)} == {510}


@pytest.mark.parametrize("origin", [[52.0, 4.3], [-33.9, -70.6], [0.0001, 179.9995]])
def test_a_gps_fix_comes_through_in_any_hemisphere(stepped, tmp_path, origin):
    sensors = {"nose": NOSE, "gps": sensor("pose", "nmea", "gps", sigma=0.001)}
    site = {"arena": {"bounds": [60, -100, 100, -60], "origin": origin}, "robot": {"start": [80, -90, 0]}}
    run = stepped(config_of(tmp_path, sensors=sensors, **site), seconds=3)
    assert [sample for sample in run.samples if isinstance(sample, Pose)][-1][1:3] == pytest.approx(
        (80, -90), abs=0.02
    )


def test_a_cable_carries_no_more_than_its_baud():
    cable = Cable(9600, Random(0))
    for _ in range(1000):
        cable.from_device(bytes(96), 0.0)
    assert [len(cable.to_host(t)) for t in (0.09, 0.11, 0.51)] == [0, 96, 4 * 96]
    assert len(cable.to_host(1000)) < 960


def test_a_bump_needs_a_bumper(tmp_path):
    with pytest.raises(InputError, match=r"robot.yaml: hil.faults.0: 'base' has no bumper"):
        Bench(config_of(tmp_path, "arduino_bridge", faults=[{"kind": "bump"}]), 0)
