import csv
import math

import pytest

from upwind.controller.samples import Gas
from upwind.hardware.drivers.sprintir import parse_fields


def values(readings):
    return [reading.value for reading in readings]


@pytest.mark.parametrize(
    ("line", "column", "value"),
    [
        ("412", 0, 412),
        ("  -0.5e1 ", 0, -5),
        ("412 ppm", 0, 412),
        ("1.25V", 0, 1.25),
        ("1000,412,21.5", 1, 412),
        ("1000, 412, 21.5,", 1, 412),
        ("1000;412", 1, 412),
        ("1000\t412\t", 1, 412),
        ("1000   412", 1, 412),
        ("1000 | 412 ppm | 21.5 °C", 1, 412),
        ("nan,,412", 2, 412),
        ("2024-07-13T01:00:41,412", 1, 412),
        ("gas=412", "gas", 412),
        ("rawgas=1 gas=412 gas2=3", "gas", 412),
        ("t=5 C=412", "C", 412),
        ("MQ135:412,MQ4:7", "MQ135", 412),
        ("Sensor value = 412", "Sensor value", 412),
        ("LPG: 3 ppm  CO: 412ppm\tSmoke: 9 ppm", "CO", 412),
        ("Temp: nan °C | Rs: 41.2 kOhm", "Rs", 41.2),
        ('{"t": 5, "gas": 412}', "gas", 412),
        ("MQ-2 412 MQ-4 7", "MQ-2", 412),
    ],
)
def test_lines_takes_what_sketches_print(driver, line, column, value):
    nose = driver("gas", "lines", column=column)
    assert nose.feed(f"{line}\r\n".encode(), 2.0) == [Gas(2.0, "gas", value)]


@pytest.mark.parametrize(
    "line",
    [
        *("MQ-135 demo v1.2", "20 seconds to go", "2024, Acme Inc", "R0 = 9.83", "Baud: 9600", "time,gas"),
        *("nan", "inf", "ovf", "1e999", "4_12", "4.1.2", "41\x002", "41\xff2", ",412", "-", "$GPXXX,1"),
    ],
)
def test_lines_skips_banners_and_failed_values(driver, line):
    assert values(driver("gas", "lines").feed(f"{line}\n7\n7\n".encode("latin-1"), 0.0))[:1] == [7]


@pytest.mark.parametrize(
    "line", ["gas=", "gas=nan", "gas= temp=21", "gas=4x2", "max gas=900", "gas 20 s left"]
)
def test_lines_gives_nothing_for_a_missing_named_value(driver, line):
    assert driver("gas", "lines", column="gas").feed(f"{line}\n".encode(), 0.0) == []


def test_lines_names_the_columns_on_offer(driver):
    for nose in (driver("gas", "lines"), driver("gas", "lines", column="gsa")):
        assert nose.feed(b"gas=412 temp=21\n", 0.0) == []
        assert "gas, temp" in nose.problem


def test_lines_takes_rows_with_words_once_they_repeat(driver):
    nose = driver("gas", "lines", column=1)
    assert values(nose.feed(b"DATA,1,OK\nDATA,2,OK\nDATA,3,OK\n", 0.0)) == [2, 3]


def test_lines_drops_a_row_that_lost_a_column(driver):
    assert values(driver("gas", "lines", column=1).feed(b"1,400,21\n2400,21\n3,401,21\n", 0.0)) == [400, 401]


def test_the_first_line_after_each_opening_is_not_a_reading(driver):
    nose = driver("gas", "lines", between_lines=False)
    assert values(nose.feed(b"12\r\n412\r\n41", 0.0)) == [412]
    nose.opening(1.0)
    assert values(nose.feed(b"3\r\nMQ-2 ready\r\n414\r\n", 4.0)) == [414]


def test_a_number_cut_by_a_reboot_is_not_joined_to_the_next(driver):
    nose = driver("gas", "lines")
    assert values(nose.feed(b"41", 0.0) + nose.feed(b"412\r\n413\r\n", 2.0)) == [413]


def test_lines_reads_a_real_sketch(driver, shared):
    path = shared("data/arduino-mq/DAY2.CSV")
    stated = [float(row["CH4_PPM"]) for row in csv.DictReader(path.read_text().splitlines())]
    assert values(driver("gas", "lines", column=4).feed(path.read_bytes(), 0.0)) == stated


def test_pose_lines_are_scaled(driver):
    tag = driver("pose", "lines", x="X", y="Y", yaw="H", scale=0.001, yaw_unit="deg")
    (fix,) = tag.feed(b"X=1500 Y=-250 H=90\nX=1500 H=90\nX=nan Y=0 H=0\n", 0.0)
    assert (fix.x, fix.y, fix.yaw) == pytest.approx((1.5, -0.25, math.pi / 2))


def test_pose_lines_notice_degrees_taken_for_radians(driver):
    tag = driver("pose", "lines", yaw=2)
    assert tag.feed(b"1,2,90\n", 0.0) == []
    assert "yaw_unit" in tag.problem


def test_sprintir_examples(driver, gss_frame):
    data, stated = gss_frame
    nose = driver("gas", "sprintir", multiplier=stated.get("given_multiplier"))
    if "multiplier" in stated:
        assert values(nose.feed(data + b" z 00001\r\n", 0.0)) == [stated["multiplier"]]
        return
    assert values(nose.feed(data, 0.0)) == [stated.get("unfiltered_ppm", stated["filtered_ppm"])]
    assert parse_fields(data.decode().strip())["Z"] * stated["given_multiplier"] == stated["filtered_ppm"]


def test_sprintir_gives_nothing_until_it_knows_the_multiplier(driver, example):
    nose = driver("gas", "sprintir")
    assert (nose.feed(example("gss_stream"), 0.0), nose.polling(0.0)) == ([], b".\r\n")
    assert values(nose.feed(example("gss_multiplier") + example("gss_stream"), 0.1)) == [76500]
    assert (nose.polling(0.2), nose.polling(2.0)) == (b"", b"K 1\r\n")


def test_sprintir_never_mixes_filtered_with_unfiltered(driver):
    data = b" Z 00842 z 00765\r\n Z 00842\r\n Z 00842 z 0076\r\n ?\r\n"
    assert values(driver("gas", "sprintir", multiplier=1).feed(data, 0.0)) == [765]


def test_minirae(driver):
    nose = driver("gas", "minirae")
    assert nose.polling(0.0) == b"R"
    assert (values(nose.feed(b"0012500\rERR\r\r0\r", 0.0)), nose.rejected) == ([12.5, 0], 1)


def test_mhz19_examples(driver, mhz19_frame):
    data, stated = mhz19_frame
    assert values(driver("gas", "mhz19").feed(data, 0.0)) == [stated["ppm"]]


def test_mhz19_requests(driver, example):
    plain = driver("gas", "mhz19")
    assert (plain.opening(0.0), plain.polling(0.0)) == (b"", example("winsen_read"))
    configured = driver("gas", "mhz19", range_ppm=2000, auto_baseline=False)
    assert configured.opening(0.0) == example("mhz19_range_2000") + example("mhz19_abc_off")


@pytest.mark.parametrize("stray", [b"\x00", b"\xff", b"\xff\x86", b"\xff\x86\x01\x02\x03"])
def test_mhz19_recovers_from_stray_bytes(driver, example, stray):
    assert values(driver("gas", "mhz19").feed(stray + example("mhz19_ff_in_data") * 2, 0.0)) == [511, 511]


def test_mhz19_warms_up_again_after_a_reconnection(driver, example):
    nose = driver("gas", "mhz19")
    nose.opening(500.0)
    assert [values(nose.feed(example("mhz19_3557"), t)) for t in (679.0, 681.0)] == [[], [3557]]
