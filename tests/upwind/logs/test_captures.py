import numpy as np
import pytest

from upwind import InputError
from upwind.emulation.device import nmea_sentence

NOSE = {"nose": {"measures": "gas"}}


def device(measures, name, **settings):
    return {"measures": measures, "driver": {"name": name, "port": "unused"} | settings}


@pytest.mark.parametrize(
    "stamp", ["10:00:{:02}.000 -> ", "[2026-03-04 10:00:{:02}] ", "17500000{:02}.25 ", "10:00:{:02},"]
)
def test_a_terminals_stamps_time_the_lines(samples, stamp):
    lines = ["booting", *(f"gas={400 + n}" for n in range(9)), "gas=ovf"]
    text = "".join(f"{stamp.format(2 * n)}{line}\r\n" for n, line in enumerate(lines))
    read = samples("captures: {nose: '*'}", text, sensors={"nose": device("gas", "lines", column="gas")})
    assert (read.values(), read.times()) == (list(range(400, 409)), list(range(0, 18, 2)))
    assert "line 11: no number" in read.notes


def test_binary_frames_are_timed_by_their_rate_and_a_bad_one_keeps_its_place(samples):
    def frame(ppm):
        body = bytes([0x86, *divmod(ppm, 256), 0, 0, 0, 0])
        return b"\xff" + body + bytes([-sum(body) & 0xFF ^ (ppm == 525)])

    sensors, data = {"nose": device("gas", "mhz19")}, b"".join(map(frame, range(520, 530)))
    read = samples("captures: {nose: {rate_hz: 0.5}}", data, sensors=sensors)
    assert [(gas.t, gas.value) for gas in read["nose"]] == [(2 * n, 520 + n) for n in range(10) if n != 5]
    with pytest.raises(InputError, match="rate_hz"):
        samples("captures: {nose: {}}", data, sensors=sensors)


def test_nmea_brings_its_own_time_and_joins_a_table(samples):
    sentences = b"".join(
        nmea_sentence(f"GPGGA,1000{n:02}.00,4630.{n:02}00,N,00800.0000,E,4,08,0.9,5,M,4,M,,")
        + nmea_sentence("WIMWV,90,R,2.0,M,A")
        for n in range(10)
    )
    gas = "t,gas\n" + "".join(f"10:00:{n:02},{n}\n" for n in range(2, 10))
    sensors = NOSE | {"gps": device("pose", "nmea") | {"mount": [1, 0, 0]}, "vane": device("wind", "nmea")}
    captures = "captures: {gps: {file: a.csv, time: nmea}, vane: {file: a.csv, time: nmea}}"
    read = samples(f"time: t, gas: {{nose: gas}}, {captures}", sentences, gas, sensors=sensors)
    assert read.times() == list(range(2, 10))
    assert read["pose"][1][:3] == pytest.approx((1, 0, 18.53 - 1), abs=0.01)
    assert read["vane"][3][2:] == pytest.approx((0, 2))


def test_a_capture_of_another_device_is_refused(samples):
    with pytest.raises(InputError, match="'sprintir' finds no reading of 'nose'"):
        samples("captures: {nose: {rate_hz: 2}}", "412\n" * 30, sensors={"nose": device("gas", "sprintir")})


def test_real_captures(samples, shared):
    file = shared("data/trisonica/serial_20260212_185053.txt")
    winds = samples("captures: {vane: {}}", file, sensors=NOSE | {"vane": device("wind", "trisonica")})[
        "vane"
    ]
    assert (len(winds), winds[-1].t) == (15054, pytest.approx(3021.58))
    assert np.mean([np.hypot(wind.u, wind.v) for wind in winds]) == pytest.approx(3.6, abs=0.15)
    boat = shared("data/nmea/gofree-merrimac.log")
    assert (
        len(
            samples("captures: {vane: {time: nmea}}", boat, sensors=NOSE | {"vane": device("wind", "nmea")})[
                "vane"
            ]
        )
        == 141
    )
