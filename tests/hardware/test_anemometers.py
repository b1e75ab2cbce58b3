import math
from functools import reduce
from operator import xor

import numpy as np
import pytest

from upwind.hardware.drivers.trisonica import parse_fields

COLUMNS = ["S", "D", "U", "V", "W", "T"]


def bearing_and_speed(wind):
    """Where it comes from, clockwise from +x."""
    return -math.degrees(math.atan2(-wind.v, -wind.u)) % 360, math.hypot(wind.u, wind.v)


def mwv(fields):
    body = f"WIMWV,{fields}".encode()
    return b"$%s*%02X\r\n" % (body, reduce(xor, body))


def gill(fields):
    body = f"Q,{fields},".encode()
    return b"\x02%s\x03%02X\r\n" % (body, reduce(xor, body))


def test_windsonic_examples(driver, gill_frame):
    data, stated = gill_frame
    vane = driver("wind", "windsonic", between_lines=False)
    winds = vane.feed(data, 3.0)
    if not stated or not stated["usable"]:
        assert (winds, vane.good, vane.rejected) == ([], 0, 1)
        return
    (wind,) = winds
    assert (wind.t, wind.sensor, vane.good, vane.rejected) == (3.0, "wind", 1, 0)
    if "u_mps" in stated:
        assert (wind.u, wind.v) == (stated["u_mps"], stated["v_mps"])
    elif stated["from_deg"] is None:
        assert (wind.u, wind.v) == (0, 0)
    else:
        assert bearing_and_speed(wind) == pytest.approx((stated["from_deg"], stated["speed_mps"]))


def test_windsonic_ignores_a_frozen_direction_and_its_banner(driver):
    vane = driver("wind", "windsonic")
    banner = b"WINDSONIC (Gill Instruments Ltd)\r\nCHECKSUM ROM:E15D E15D *PASS*\r\n"
    (wind,) = vane.feed(banner + gill("229,000.04,M,00")[:-1], 0.0)  # ended by CR alone
    assert (wind.u, wind.v) == (0, 0)


@pytest.mark.parametrize(("unit", "speed"), [("P", 4.4704), ("K", 2.77778), ("F", 0.0508)])
def test_windsonic_units(driver, unit, speed):
    (wind,) = driver("wind", "windsonic").feed(gill(f"090,010.00,{unit},00"), 0.0)
    assert (wind.u, wind.v) == pytest.approx((0, speed), abs=1e-5)  # from the right, so toward the left


@pytest.mark.parametrize("fields", ["999,999.99,M,00", ",,M,00", ",003.00,M,00", "090,001.00,M,01"])
def test_windsonic_failures_give_nothing(driver, fields):
    assert driver("wind", "windsonic").feed(gill(fields), 0.0) == []


def test_mwv_examples(driver, nmea_mwv_frame):
    data, stated = nmea_mwv_frame
    vane = driver("wind", "nmea", between_lines=False)
    winds = vane.feed(data, 0.0)
    if not stated or not stated["usable"]:
        assert (winds, vane.rejected) == ([], 1)
    elif stated["reference"] == "T":
        assert (winds, vane.rejected) == ([], 0)
    else:
        assert [bearing_and_speed(w) for w in winds] == [
            pytest.approx((stated["from_deg"], stated["speed_mps"]))
        ]


@pytest.mark.parametrize(("unit", "speed"), [("M", 10), ("N", 5.14444), ("K", 2.77778), ("S", 4.4704)])
def test_mwv_units(driver, unit, speed):
    (wind,) = driver("wind", "nmea").feed(mwv(f"360,R,10.0,{unit},A"), 0.0)
    assert (wind.u, wind.v) == pytest.approx((-speed, 0), abs=1e-5)


@pytest.mark.parametrize(
    "fields",
    [
        *("10,R,5,X,A", "10,R,5,,A", "10,R,5,M,V", "10,R,5,M,", "10,R,5,M", "10,R,,M,A", ",R,5,M,A"),
        *("361,R,5,M,A", "10,R,-5,M,A", "10,R,nan,M,A"),
    ],
)
def test_mwv_with_an_unknown_unit_a_bad_status_or_an_empty_field_gives_nothing(driver, fields):
    vane = driver("wind", "nmea")
    assert (vane.feed(mwv(fields), 0.0), vane.rejected) == ([], 1)


def test_mwv_keeps_relative_wind_apart_from_true_wind(driver):
    winds = driver("wind", "nmea").feed((mwv("10,R,1,M,A") + mwv("200,T,7,M,A")) * 2, 0.0)
    assert [bearing_and_speed(wind) for wind in winds] == [pytest.approx((10, 1))] * 2


def test_mwv_checksum_may_be_in_lower_case(driver):
    assert len(driver("wind", "nmea").feed(b"$WIMWV,045,R,020.0,M,A*3d\r\n", 0.0)) == 1


def test_mwv_needs_a_checksum_only_from_an_instrument_that_sends_them(driver):
    vane, bare = driver("wind", "nmea"), b"$IIMWV,133,R,07.03,N,A\r\n"
    assert [len(vane.feed(line, 0.0)) for line in (bare, mwv("1,R,1,M,A"), bare)] == [1, 1, 0]


def test_winds_either_side_of_north_average_to_north(driver):
    winds = driver("wind", "nmea").feed(mwv("359,R,2,M,A") + mwv("1,R,2,M,A"), 0.0)
    assert np.mean([(wind.u, wind.v) for wind in winds], axis=0) == pytest.approx((-2, 0), abs=1e-3)


def test_only_a_polled_instrument_is_asked(driver):
    assert driver("wind", "nmea").polling(0.0) == b""
    assert driver("wind", "nmea", request="$ULPI*00").polling(0.0) == b"$ULPI*00\r\n"


@pytest.mark.parametrize(("log", "count"), [("gofree-merrimac.log", 141), ("plaka.log", 500)])
def test_boat_captures_decode_whole(driver, shared, log, count):
    data = shared(f"data/nmea/{log}").read_bytes()
    vane = driver("wind", "nmea")
    winds = vane.feed(data, 0.0)
    rows = [line.split(",") for line in data.decode().splitlines() if "MWV," in line and ",R," in line]
    assert (len(winds), vane.rejected) == (count, 0)
    stated = [-float(row[3]) * 0.514444 * np.exp(-1j * np.radians(float(row[1]))) for row in rows]
    assert [complex(wind.u, wind.v) for wind in winds] == pytest.approx(stated, abs=1e-4)


def test_trisonica_examples(driver, trisonica_frame):
    data, stated = trisonica_frame
    winds = driver("wind", "trisonica", columns=COLUMNS).feed(data, 0.0)
    if stated["S"] is None:
        assert winds == []
        return
    assert parse_fields(data.decode().strip(), COLUMNS) == stated
    assert [bearing_and_speed(w) for w in winds] == [
        pytest.approx((stated["D"], math.hypot(stated["U"], stated["V"])))
    ]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("S2 05.0 D 037 MD 200 DV 10", {}),
        ("S 13.0 D 037 W -12.0", {}),
        ("S 10.0 D 037 DV 60", {}),
        ("05.0 D 037 21.0", {"columns": ["S2", "D", "T"]}),
        ("S2 18.0 D 037", {"unit": "km/h"}),
        ("U -03.0 V -04.0", {"axes": "std"}),
        ("U 04.0 V -03.0", {"axes": "ati"}),
        ("U 04.0 V 03.0", {"axes": "otsm"}),
    ],
)
def test_trisonica_layouts_agree(driver, line, options):
    (wind,) = driver("wind", "trisonica", **options).feed(f"{line}\r\n".encode(), 0.0)
    assert (wind.u, wind.v) == pytest.approx((-4, 3), abs=0.02)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("05.2 112 -01.9 04.7 01.1 22.6", "columns"),
        ("U 04.0 V 03.0 MD 110", "axes"),
        ("S 05.2 D 112", "horizontal"),
        ("S 05.2 D 312 U -01.9 V 04.7 W 01.1", "disagrees"),
        ("S 05.2 D 112 U -03.8 V 09.4 W 01.1", "disagrees"),
        ("S2 05.0 D 037 S2 01.0 D 100", "together"),
        ("S2 05.0 D 037 W -99.7", "blocked"),
        ("S2 05.0 D 0?7", "not a TriSonica line"),
    ],
)
def test_trisonica_says_why_a_line_is_no_use(driver, line, problem):
    vane = driver("wind", "trisonica")
    assert vane.feed(f"{line}\r\n".encode(), 0.0) == []
    assert problem in vane.problem


def test_trisonica_capture_decodes_whole(driver, shared):
    logged = shared("data/trisonica/serial_20260212_185053.txt").read_bytes().splitlines(keepends=True)
    lines = [line.split(b" ", 1)[1] for line in logged]  # less the logger's clock
    winds = driver("wind", "trisonica").feed(b"".join(lines), 0.0)
    assert len(winds) == 15055
    northward_and_westward = [(float(line.split()[7]), -float(line.split()[5])) for line in lines]
    assert np.abs(np.array([wind[2:] for wind in winds]) - northward_and_westward).max() < 0.15
