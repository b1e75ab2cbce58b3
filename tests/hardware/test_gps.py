from functools import reduce
from operator import xor

import numpy as np
import pytest

from upwind.hardware.pose.geodesy import east_north


def sentence(body):
    return b"$%s*%02X\r\n" % (body.encode(), reduce(xor, body.encode()))


def gga(time="120000", position="3351.0000,S,07030.0000,W", quality=1, hdop="1.5"):
    return sentence(f"GNGGA,{time},{position},{quality},08,{hdop},5,M,,M,,")


def rmc(time="120000", status="A", mode="A"):
    return sentence(f"GPRMC,{time},{status},3351.0000,S,07030.0000,W,0.0,0.0,160414,,,{mode}")


def test_a_fix_has_its_signs_and_an_uncertainty(driver):
    plain, rtk = driver("pose", "nmea").feed(gga() + gga("120001", quality=4, hdop="0.6"), 0.0)
    assert (plain.latitude_deg, plain.longitude_deg, plain.sigma, rtk.sigma) == pytest.approx(
        (-33.85, -70.5, 3, 0.03)
    )


@pytest.mark.parametrize(
    "data",
    [
        *(gga(quality=0), gga(quality=6), gga(position=",,,"), gga(position="3351.0,,07030.0,W")),
        *(gga(position="9951.0,N,07030.0,W"), rmc(status="V"), rmc(mode="E"), gga()[:-5] + b"\r\n"),
        gga().replace(b"3351", b"3352"),
    ],
)
def test_no_fix_is_never_a_position(driver, data):
    gps = driver("pose", "nmea")
    assert (gps.feed(data, 0.0), gps.rejected) == ([], 1)


def test_each_fix_counts_once(driver):
    fixes = driver("pose", "nmea").feed(rmc() + gga() + rmc("120001") + gga("120001"), 0.0)
    assert [fix.sigma for fix in fixes] == [2, 3]


@pytest.mark.parametrize(
    ("log", "count", "first"),
    [
        ("gofree-merrimac.log", 142, (53 + 10.8115 / 60, 5 + 25.7025 / 60)),
        ("plaka.log", 1000, (60 + 5.071 / 60, 23 + 32.346 / 60)),
    ],
)
def test_boat_captures_decode_whole(driver, shared, log, count, first):
    gps = driver("pose", "nmea")
    fixes = gps.feed(shared(f"data/nmea/{log}").read_bytes(), 0.0)
    assert (len(fixes), gps.rejected) == (count, 0)
    assert (fixes[0].latitude_deg, fixes[0].longitude_deg) == pytest.approx(first)


@pytest.mark.parametrize("origin", [(0, 0), (53.18, 5.43), (-33.85, -70.5), (70, 179.9999)])
def test_local_frame_agrees_with_the_series_for_the_length_of_a_degree(origin):
    latitude = np.radians(origin[0])
    along_meridian = 111132.954 - 559.822 * np.cos(2 * latitude) + 1.175 * np.cos(4 * latitude)
    along_parallel = np.dot([111412.84, -93.5, 0.118], np.cos(np.array([1, 3, 5]) * latitude))
    longitude = (origin[1] + 0.001 + 180) % 360 - 180
    expected = (0.001 * along_parallel, -0.001 * along_meridian)
    assert east_north(origin[0] - 0.001, longitude, origin) == pytest.approx(expected, abs=0.003)
