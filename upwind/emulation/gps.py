"""A satellite receiver."""

import math
from random import Random

from upwind.controller.perception.frames import compose
from upwind.controller.samples import Pose
from upwind.emulation.device import Device, Probe, nmea_sentence

SEMI_MAJOR_AXIS = 6_378_137.0  # m, WGS 84
FLATTENING = 1 / 298.257223563
PLAIN_SIGMA = 2.0  # m
WANDER_S = 120.0  # a receiver's error changes over minutes
QUALITIES = ((0.1, 4), (0.7, 5), (1.5, 2), (math.inf, 1))  # up to this sigma: RTK fixed, float, DGPS, plain


class Sky:
    """An error of position that wanders."""

    def __init__(self, sigma: float, rng: Random) -> None:
        self._sigma = sigma
        self._rng = rng
        self._error: complex | None = None

    def place(self, pose: Pose, probe: Probe) -> tuple[float, float]:
        """Where the probe's antenna seems to be. Call it once for each of its poses."""
        drawn = complex(self._rng.gauss(0, self._sigma), self._rng.gauss(0, self._sigma))
        kept = math.exp(-1 / (probe.rate_hz * WANDER_S))
        self._error = drawn if self._error is None else kept * self._error + math.sqrt(1 - kept**2) * drawn
        x, y, _ = compose((pose.x, pose.y, pose.yaw), probe.sensor.mount)
        return x + self._error.real, y + self._error.imag


class GpsReceiver(Device):
    """Sends GGA and RMC, with an error of the driver's `sigma` that wanders."""

    banner = nmea_sentence("GPTXT,01,01,02,ANTSTATUS=OK")
    _sky: Sky | None = None

    def step(self, heard: bytes, t: float) -> bytes:
        return b"".join(map(self._fix, self.probe.fresh))

    def _fix(self, pose: Pose) -> bytes:
        sigma = self.probe.driver.sigma or PLAIN_SIGMA
        self._sky = self._sky or Sky(sigma, self.rng)
        latitude, longitude = geodetic(*self._sky.place(pose, self.probe), self.origin)
        place = f"{_angle(latitude, 2, 'NS')},{_angle(longitude, 3, 'EW')}"
        minutes, centiseconds = divmod(round(100 * pose.t), 6000)
        utc = f"{minutes // 60 % 24:02d}{minutes % 60:02d}{centiseconds / 100:05.2f}"
        quality = next(quality for most, quality in QUALITIES if sigma <= most)
        gga = nmea_sentence(f"GPGGA,{utc},{place},{quality},12,0.9,50.0,M,47.0,M,,")
        return gga + nmea_sentence(f"GPRMC,{utc},A,{place},,,010125,,,A")


def geodetic(east: float, north: float, origin: tuple[float, float]) -> tuple[float, float]:
    """By the ellipsoid's radii of curvature at the origin: good to a centimetre within 200 m of it."""
    latitude, squared_eccentricity = math.radians(origin[0]), FLATTENING * (2 - FLATTENING)
    squash = 1 - squared_eccentricity * math.sin(latitude) ** 2
    meridian = SEMI_MAJOR_AXIS * (1 - squared_eccentricity) / squash**1.5
    parallel = SEMI_MAJOR_AXIS / math.sqrt(squash) * math.cos(latitude)
    longitude_deg = math.remainder(origin[1] + math.degrees(east / parallel), 360)
    return min(max(origin[0] + math.degrees(north / meridian), -90), 90), longitude_deg


def _angle(degrees: float, digits: int, sides: str) -> str:
    whole, microminutes = divmod(round(abs(degrees) * 60e6), 60_000_000)
    return f"{whole:0{digits}d}{microminutes / 1e6:09.6f},{sides[degrees < 0]}"
