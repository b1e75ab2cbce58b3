"""Latitude and longitude in the world frame."""

import math

EQUATORIAL_RADIUS = 6_378_137.0  # m, WGS 84
ECCENTRICITY_SQUARED = 6.69437999014e-3


def _meridian_section(latitude: float) -> tuple[float, float]:
    """A surface point's distance from the Earth's axis, and its height above the equator's plane."""
    normal = EQUATORIAL_RADIUS / math.sqrt(1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2)
    return normal * math.cos(latitude), normal * (1 - ECCENTRICITY_SQUARED) * math.sin(latitude)


def east_north(latitude_deg: float, longitude_deg: float, origin: tuple[float, float]) -> tuple[float, float]:
    """Metres from `origin` (latitude and longitude in degrees), in the plane that touches the Earth there."""
    origin_latitude = math.radians(origin[0])
    turn = math.radians(longitude_deg - origin[1])
    radius, height = _meridian_section(math.radians(latitude_deg))
    origin_radius, origin_height = _meridian_section(origin_latitude)
    outward, upward = radius * math.cos(turn) - origin_radius, height - origin_height
    return radius * math.sin(turn), upward * math.cos(origin_latitude) - outward * math.sin(origin_latitude)
