"""Odours that vary across a site, for homing. Each gas sensor smells one of its own."""

import math
from collections.abc import Sequence

import numpy as np

from upwind.controller.kernels import Matrix, kernel
from upwind.sim.settings import LandscapeSettings

NOISE_HZ = 10.0
EDDIES = 24
TRACE_STEPS = 16  # back along the air's path,
TRACE_MIXINGS = 4.0  # over this many mixing times


class Landscape:
    """`layout` draws the gradients and the eddies, and `weather` the noise and the eddies' phases."""

    def __init__(
        self,
        settings: LandscapeSettings,
        channels: Sequence[str],
        home: tuple[float, float],
        layout: np.random.Generator,
        weather: np.random.Generator,
    ) -> None:
        count = len(channels)
        self.home, self.home_level = home, settings.level
        self._settings = settings
        self._weather = weather
        self._index = {name: index for index, name in enumerate(channels)}
        # Fanned over half a turn, and some reversed. Fig. 4.11 has its two gradients at right angles.
        jitter = layout.uniform(-0.25, 0.25, count) * (settings.kind != "turbulent")
        angles = layout.uniform(0, math.tau) + math.pi * (np.arange(count) + jitter) / count
        angles += math.pi * layout.integers(2, size=count)
        self.toward_deg = dict(zip(channels, np.degrees(angles).tolist(), strict=True)) | settings.toward_deg
        angles = np.radians([*self.toward_deg.values()])
        self._directions = np.column_stack([np.cos(angles), np.sin(angles)])
        self._eddies = _draw_eddies(settings, layout, weather) if settings.kind == "turbulent" else None
        self._interval = -1
        self._noise = np.zeros(count)

    def ppm(self, channel: str, x: float, y: float, t: float) -> float:
        """What a nose meets, noise and all."""
        settings, interval = self._settings, int(t * NOISE_HZ + 1e-6)
        if interval != self._interval:
            shared, *own = self._weather.standard_normal(len(self._index) + 1).tolist()
            mixed = math.sqrt(settings.correlation) * shared + math.sqrt(1 - settings.correlation) * np.array(
                own
            )
            self._interval, self._noise = interval, settings.noise_m * settings.gradient * mixed
        return max(self.level(channel, x, y, t) + float(self._noise[self._index[channel]]), 0.0)

    def level(self, channel: str, x: float, y: float, t: float) -> float:
        """In ppm, without the noise."""
        settings = self._settings
        if self._eddies is not None:
            x, y = _origin_of_air(self._eddies, x, y, t, settings.mixing_s)
        dx, dy = x - self.home[0], y - self.home[1]
        cos, sin = self._directions[self._index[channel]].tolist()
        if settings.kind == "curved":
            # Falling as 1 / distance from a source, with the set gradient at home.
            far = settings.source_distance
            distance = max(math.hypot(dx - far * cos, dy - far * sin), 1.0)
            return settings.level + settings.gradient * far * (far / distance - 1)
        return float(settings.level + settings.gradient * (dx * cos + dy * sin))


def _draw_eddies(
    settings: LandscapeSettings, layout: np.random.Generator, weather: np.random.Generator
) -> Matrix:
    """Incompressible Fourier modes over a decade of sizes, with Kolmogorov's speeds and turnover times.

    A row holds the wave vector, the velocity, the angular frequency and the phase.
    """
    numbers = math.tau / settings.eddy_size * np.geomspace(1, 10, EDDIES)
    speeds = numbers ** (-1 / 3)
    speeds *= 2 * settings.stirring / np.linalg.norm(speeds)
    angles = layout.uniform(0, math.tau, EDDIES)
    cos, sin = np.cos(angles), np.sin(angles)
    turnover = settings.stirring * numbers[0] * (numbers / numbers[0]) ** (2 / 3)
    frequencies = turnover * layout.uniform(0.5, 1.5, EDDIES)
    phases = weather.uniform(0, math.tau, EDDIES)
    return np.column_stack([numbers * cos, numbers * sin, -speeds * sin, speeds * cos, frequencies, phases])


@kernel
def _origin_of_air(eddies: Matrix, x: float, y: float, t: float, mixing_s: float) -> tuple[float, float]:
    """Air smells of where it has been, less so the longer ago.

    For a linear mean field C, C at this point solves Dc/Dt = (C - c) / mixing_s along the flow.
    """
    dt = TRACE_MIXINGS * mixing_s / TRACE_STEPS
    origin_x, origin_y = x, y
    for step in range(TRACE_STEPS):
        ago = (step + 0.5) * dt
        u = v = 0.0
        for eddy in range(len(eddies)):
            wave = math.cos(
                eddies[eddy, 0] * x + eddies[eddy, 1] * y + eddies[eddy, 4] * (t - ago) + eddies[eddy, 5]
            )
            u, v = u + eddies[eddy, 2] * wave, v + eddies[eddy, 3] * wave
        x, y = x - u * dt, y - v * dt
        remembered = dt * math.exp(-ago / mixing_s)
        origin_x, origin_y = origin_x - u * remembered, origin_y - v * remembered
    return origin_x, origin_y
