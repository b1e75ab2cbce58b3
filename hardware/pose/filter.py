"""Dead reckoning corrected by fixes.

Points are complex numbers. The state is the body's position p and a factor r that turns and stretches
dead-reckoned steps into the world:

    a step d:                         p <- p + r d
    a fix of a sensor at offset m:    z = p + r m + noise

Both are linear in (p, r), so a plain Kalman filter needs no first guess of the heading: r = 0 with a wide
variance says that it is unknown. All noise is circular, and variances are those of each axis.
"""

import cmath
import math
from typing import NamedTuple

from upwind.controller.perception.frames import Placement, drive_arc, wrap
from upwind.controller.samples import Command

UNKNOWN_HEADING_VARIANCE = 0.5  # of each axis of a point anywhere on the unit circle
KNOWN_HEADING_SIGMA = 0.35  # rad
MEASURED_HEADING_SIGMA = 0.02  # rad


class Drift(NamedTuple):
    """How fast dead reckoning goes wrong, as standard deviations."""

    position: float  # m after one metre
    heading: float  # rad after one metre, or after turning one radian


class PoseFilter:
    def __init__(self, drift: Drift, position: complex, yaw: float | None, yaw_sigma: float) -> None:
        self._drift = drift
        self._reckoned_yaw = 0.0
        self._p = position
        self._r = 0j if yaw is None else cmath.rect(1.0, yaw)
        self._var_p = 0.0
        self._var_r = UNKNOWN_HEADING_VARIANCE if yaw is None else yaw_sigma**2
        self._cov = 0j  # of p with the conjugate of r

    @property
    def placement(self) -> Placement:
        return self._p.real, self._p.imag, wrap(self._reckoned_yaw + cmath.phase(self._r))

    @property
    def sigma(self) -> float:
        return math.sqrt(max(self._var_p, 0.0))

    @property
    def knows_heading(self) -> bool:
        return self._var_r < (KNOWN_HEADING_SIGMA * abs(self._r)) ** 2

    def advance(self, distance: float, turn: float) -> None:
        x, y, self._reckoned_yaw = drive_arc((0.0, 0.0, self._reckoned_yaw), Command(distance, turn), 1.0)
        self._shift(complex(x, y))
        self._var_p += self._drift.position**2 * abs(distance)
        self._var_r += self._drift.heading**2 * (abs(distance) + abs(turn))

    def widen(self, meters: float) -> None:
        self._var_p += meters**2

    def set_yaw(self, yaw: float) -> None:
        self._r = cmath.rect(1.0, yaw - self._reckoned_yaw)
        self._var_r, self._cov = MEASURED_HEADING_SIGMA**2, 0j

    def place(self, fix: complex, sigma: float, mount: complex) -> None:
        """Take the position from a fix alone."""
        self._p, self._var_p, self._cov = fix, sigma**2, 0j
        self._shift(-self._offset(mount))

    def miss(self, fix: complex, sigma: float, mount: complex) -> tuple[float, float]:
        """How far a fix lies from where it was expected, and the standard deviation of each axis of that."""
        offset = self._offset(mount)
        return abs(fix - self._p - self._r * offset), math.sqrt(self._variance_at(offset) + sigma**2)

    def correct(self, fix: complex, sigma: float, mount: complex) -> None:
        offset = self._offset(mount)
        self._shift(offset)  # the state is now the sensor's position, which the fix measures directly
        total = self._var_p + sigma**2
        innovation = fix - self._p
        self._p += self._var_p / total * innovation
        self._r += self._cov.conjugate() / total * innovation
        self._var_r -= abs(self._cov) ** 2 / total
        self._cov *= sigma**2 / total
        self._var_p *= sigma**2 / total
        self._shift(-offset)

    def _offset(self, mount: complex) -> complex:
        return mount * cmath.rect(1.0, self._reckoned_yaw)

    def _variance_at(self, offset: complex) -> float:
        return self._var_p + 2 * (self._cov * offset.conjugate()).real + self._var_r * abs(offset) ** 2

    def _shift(self, step: complex) -> None:
        self._p += self._r * step
        self._var_p = self._variance_at(step)
        self._cov += self._var_r * step
