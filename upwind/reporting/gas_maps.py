"""Each nose's readings as maps of their mean and their spread."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from upwind.controller.kernels import Matrix, Vector
from upwind.controller.perception.pipeline import MAX_POSE_GAP_S
from upwind.reporting.kernel_dmv import kernel_dmv
from upwind.reporting.plot import shaded
from upwind.reporting.site_map import SiteMap
from upwind.reporting.story import Account, Story

KERNEL_SHARE = 0.02  # of the arena's diagonal
KERNEL_SPACINGS = 0.7  # of a survey's places, if that is wider
PIXELS_A_KERNEL = 3
MAX_READINGS = 100_000
NOISE_SPAN = 8.0  # a scale spans at least this many deviations of noise, so that noise looks like nothing
MEAN_COLOURS = ("#fdf3cf", "#f9c74f", "#ee7f2d", "#c5302c", "#67122f")
SPREAD_COLOURS = ("#ece9f6", "#b9b0de", "#8367b8", "#45197f")
DRIFT_COLOURS = ("#e4ebf0", "#74899a")  # where nothing was smelt, fiery colours would alarm


class Shading(NamedTuple):
    image: str
    colours: tuple[str, ...]
    ends: tuple[str, str]  # the values of the first and last colour


class GasMap(NamedTuple):
    nose: str
    kernel_m: float
    mean: Shading
    spread: Shading


def gas_maps(account: Account, site: SiteMap) -> list[GasMap]:
    story = account.story
    colours = (MEAN_COLOURS, SPREAD_COLOURS) if account.smelt else (DRIFT_COLOURS, DRIFT_COLOURS)
    kernel_m, maps = max(KERNEL_SHARE * site.diagonal, KERNEL_SPACINGS * _spacing(story)), []
    xs, ys = site.grid(KERNEL_SHARE * site.diagonal / PIXELS_A_KERNEL)
    for name, sensor in story.config.measuring("gas").items():
        readings = placed_readings(story, name)
        if readings.shape[1] < 2:
            continue
        noise = 1.05 * np.median(np.abs(np.diff(readings[2])))  # the deviation, if it is Gaussian
        thinned = readings[:, :: -(-readings.shape[1] // MAX_READINGS)]
        mean, variance, confidence = kernel_dmv(xs, ys, thinned, kernel_m)
        if not (known := confidence > 0.9).any():
            continue
        opacity = np.clip(2 * confidence - 1, 0, 1)
        clean, most = np.sort([mean[known].min(), mean[known].max()])[:: -1 if sensor.falls_with_gas else 1]
        span = max(abs(most - clean), NOISE_SPAN * noise) or 1.0
        most = clean + (-span if sensor.falls_with_gas else span)
        spread = np.sqrt(np.maximum(variance, 0))
        widest = max(spread[known].max(), NOISE_SPAN * noise) or 1.0
        maps.append(
            GasMap(
                name,
                kernel_m,
                _shading(mean, clean, most, colours[0], opacity),
                _shading(spread, 0.0, widest, colours[1], opacity),
            )
        )
    return maps


def _spacing(story: Story) -> float:
    places = story.poses.columns()[1:3].T
    if not story.survey or len(places) < 2:
        return 0.0
    return float(np.median(cKDTree(places).query(places, 2)[0][:, 1]))


def placed_readings(story: Story, nose: str) -> Matrix:
    """Rows of x, y and value: a warm nose's readings, and where that nose was."""
    sensor, (times, values) = story.config.sensors[nose], story.readings(nose)
    pose_times, x, y, yaw = story.poses.columns()
    if not (len(times) and len(pose_times)):
        return np.zeros((3, 0))
    if story.survey:
        return np.array([np.interp(times, pose_times, x), np.interp(times, pose_times, y), values])
    kept = (times >= times[0] + sensor.warmup_s) & _near(times, pose_times)
    places = np.interp(times[kept], pose_times, x + 1j * y + complex(*sensor.mount[:2]) * np.exp(1j * yaw))
    return np.array([places.real, places.imag, values[kept]])


def _near(times: Vector, pose_times: Vector) -> np.typing.NDArray[np.bool_]:
    before, after = (np.searchsorted(pose_times, times + side * MAX_POSE_GAP_S) for side in (-1, 1))
    return np.asarray(after > before)


def _shading(values: Matrix, first: float, last: float, colours: tuple[str, ...], opacity: Matrix) -> Shading:
    # Enough digits to tell the ends apart, however large the sensor's baseline.
    digits = 3 + max(int(np.log10(max(abs(first), abs(last)) / (abs(last - first) or np.inf) + 1)), 0)
    low, high = (f"{float(f'{end:.{digits}g}'):.12g}" for end in (first, last))
    return Shading(shaded((values - first) / ((last - first) or 1.0), colours, opacity), colours, (low, high))
