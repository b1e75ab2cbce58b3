"""Wind: a uniform flow that meanders, gusts and shifts, carrying eddies that vary in space.

The uniform part is a fixed function of time (a sum of random sinusoids), so it does not depend on the time
step. The eddies are two periodic, divergence-free patterns of different size. Each rides on the flow
(Taylor's hypothesis) and slips against the other, so their sum keeps changing.
"""

import math
from typing import Annotated, Any

import numpy as np

from upwind.controller.kernels import Cube32, Matrix, Vector, inlined, kernel, new_record
from upwind.sim.settings import WindSettings
from upwind.sim.walls import Walls, deflect

MODES = 24
RECORDING_STEP_S = 0.1
TILE = 64  # cells along a pattern's side
CELLS_PER_EDDY = 5.0
LAYER_SIZES = (1.0, 0.3)  # of eddy_size
LAYER_SHARES = (0.83, 0.56)  # of the eddies' speed: Kolmogorov's cube root of size, with unit total variance

_STATE = np.dtype(
    [
        *[(name, "f8") for name in ("speed", "toward", "eddies", "stirring", "calm_every_s", "calm_for_s")],
        ("meander", "f8", (MODES, 3)),  # amplitude, angular frequency, phase
        ("gusts", "f8", (MODES, 3)),
        ("cells_per_m", "f8", 2),
        ("slip", "f8", (2, 2)),  # each pattern's direction of travel through the air
        ("offset", "f8", (2, 2)),  # how far it has moved, in metres
        *[(name, "f8") for name in ("t", "u", "v", "eddy_speed", "first_row")],
    ],
    align=True,
)
WindState = Annotated[Any, _STATE, 0]


class WindField:
    def __init__(
        self,
        settings: WindSettings,
        rng: np.random.Generator,
        start_t: float = 0.0,
        walls: Walls | None = None,
        recording: Matrix | None = None,
    ) -> None:
        """`recording` has a row of u and v for each RECORDING_STEP_S, played in a loop from anywhere."""
        self.walls = walls or Walls()
        slip = rng.uniform(0, math.tau) + np.array([0, 2.0])
        self.state = new_record(
            _STATE,
            speed=settings.speed or 0.0,
            toward=math.radians(settings.toward_deg or 0.0),
            eddies=settings.eddies,
            stirring=settings.stirring,
            calm_every_s=settings.calms.every_s if settings.calms else 0.0,
            calm_for_s=settings.calms.for_s if settings.calms else 0.0,
            meander=_sinusoids(math.radians(settings.meander_deg), settings.meander_s, rng),
            gusts=_sinusoids(settings.gust, settings.gust_s, rng),
            cells_per_m=CELLS_PER_EDDY / (settings.eddy_size * np.array(LAYER_SIZES)),
            slip=np.column_stack([np.cos(slip), np.sin(slip)]),
            t=start_t,
        )
        self.patterns = np.stack([share * _eddy_pattern(rng) for share in LAYER_SHARES]).astype(np.float32)
        shifts = [(shift.at_s, math.radians(shift.turn_deg), shift.over_s) for shift in settings.shifts]
        self.shifts = np.array(shifts).reshape(-1, 3)
        self.recording = np.zeros((0, 2)) if recording is None else recording
        self.state["first_row"] = rng.uniform() * len(self.recording)
        self.advance(0.0)

    def advance(self, dt: float) -> None:
        advance_wind(self.state, self.shifts, self.recording, dt)

    def at(self, x: float, y: float) -> tuple[float, float]:
        return _wind_at(self.state, self.patterns, self.walls.cells, self.walls.frame, x, y)


def _sinusoids(deviation: float, correlation_s: float, rng: np.random.Generator) -> Matrix:
    """Frequencies follow a Lorentzian spectrum, which gives an exponential autocorrelation."""
    quantiles = (np.arange(MODES) + rng.uniform(size=MODES)) / MODES
    frequencies = np.tan(0.96 * quantiles * math.pi / 2) / correlation_s
    amplitudes = np.full(MODES, deviation * math.sqrt(2 / MODES))
    return np.column_stack([amplitudes, frequencies, rng.uniform(0, math.tau, MODES)])


def _eddy_pattern(rng: np.random.Generator) -> Matrix:
    """The curl of a smooth random stream function: rows of cells, u and v, with unit variance."""
    wavenumber = np.fft.fftfreq(TILE) * math.tau
    kx, ky = np.meshgrid(wavenumber, wavenumber)
    smoothing = np.exp(-(kx**2 + ky**2) * (CELLS_PER_EDDY / 2) ** 2 / 2)
    stream = np.fft.fft2(rng.normal(size=(TILE, TILE))) * smoothing
    velocity = np.stack([np.fft.ifft2(1j * ky * stream).real, np.fft.ifft2(-1j * kx * stream).real], axis=-1)
    pattern: Matrix = velocity.reshape(-1, 2) / velocity.std()
    return pattern


@inlined
def _sum_of_sinusoids(modes: Matrix, t: float) -> float:
    total = 0.0
    for mode in range(MODES):
        total += modes[mode, 0] * math.sin(modes[mode, 1] * t + modes[mode, 2])
    return total


@kernel
def advance_wind(wind: WindState, shifts: Matrix, recording: Matrix, dt: float) -> None:
    """Move on by `dt`. The uniform flow is then that of the middle of the step."""
    t = wind.t + dt / 2
    turn, gust = _sum_of_sinusoids(wind.meander, t), max(1 + _sum_of_sinusoids(wind.gusts, t), 0.0)
    if len(recording):
        row = math.floor(wind.first_row + t / RECORDING_STEP_S) % len(recording)
        u, v = recording[row, 0], recording[row, 1]
        turn, gust = math.atan2(v, u), math.hypot(u, v) / max(wind.speed, 1e-9)
    toward = wind.toward + turn
    for shift in range(shifts.shape[0]):
        toward += shifts[shift, 1] * min(max((t - shifts[shift, 0]) / shifts[shift, 2], 0.0), 1.0)
    speed = wind.speed
    if wind.calm_every_s > 0:
        from_calm = abs(t % wind.calm_every_s - wind.calm_every_s / 2) - wind.calm_for_s / 2
        speed *= min(max(from_calm / 3.0, 0.03), 1.0)  # the wind takes 3 s to drop and to return
    wind.eddy_speed = math.hypot(wind.eddies * speed, wind.stirring)
    speed *= gust
    wind.u, wind.v = speed * math.cos(toward), speed * math.sin(toward)
    for layer in range(2):
        wind.offset[layer, 0] += (wind.u + wind.eddy_speed * wind.slip[layer, 0]) * dt
        wind.offset[layer, 1] += (wind.v + wind.eddy_speed * wind.slip[layer, 1]) * dt
    wind.t += dt


@inlined
def wind_at(wind: WindState, patterns: Cube32, x: float, y: float) -> tuple[float, float]:
    u = v = 0.0
    for layer in range(2):
        column = (x - wind.offset[layer, 0]) * wind.cells_per_m[layer]
        row = (y - wind.offset[layer, 1]) * wind.cells_per_m[layer]
        left, below = math.floor(column), math.floor(row)
        east, north = column - left, row - below
        for corner in range(4):
            up, right = corner >> 1, corner & 1
            cell = np.uint64(((below + up) & (TILE - 1)) * TILE + ((left + right) & (TILE - 1)))
            weight = (north if up else 1 - north) * (east if right else 1 - east)
            u += weight * patterns[layer, cell, 0]
            v += weight * patterns[layer, cell, 1]
    return wind.u + wind.eddy_speed * u, wind.v + wind.eddy_speed * v


@kernel
def _wind_at(
    wind: WindState, patterns: Cube32, walls: Cube32, frame: Vector, x: float, y: float
) -> tuple[float, float]:
    u, v = wind_at(wind, patterns, x, y)
    return deflect(walls, frame, x, y, u, v)
