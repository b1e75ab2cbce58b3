"""Whiff and blank durations in the simulator, beside those measured outdoors. It needs h5py.

python benchmarks/whiffs.py [DATA_FOLDER]
"""

import sys
from pathlib import Path

import h5py
import numpy as np

from upwind import load_config
from upwind.missions.simulation import build_world
from upwind.sim.sensors import simulate_sensors

FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
RATE_HZ = 200  # that of the recordings
QUANTILES = (0.1, 0.5, 0.9, 0.99)


def durations(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A whiff is above a tenth of the signal's 99th percentile."""
    signal = signal - np.quantile(signal, 0.05)
    above = signal > 0.1 * np.quantile(signal, 0.99)
    edges = np.flatnonzero(np.diff(above)) + 1
    lengths, is_whiff = np.diff(edges) / RATE_HZ, above[edges[:-1]]
    return lengths[is_whiff], lengths[~is_whiff]


def simulated(speed: float, distance: float, *overrides: str) -> tuple[np.ndarray, np.ndarray]:
    scale = speed / 0.8  # as the field suite scales turbulence with the wind
    settings = [
        f"robot.start=[{1 + distance}, 6, 0]",
        "world.source={x: 1, y: 6}",
        f"world.wind={{speed: {speed}, toward_deg: 0, meander_deg: 17}}",
        f"world.plume={{puffs_per_s: {20 * scale}, growth: {0.002 * scale}, diffusivity: {0.003 * scale}}}",
        "sensors.nose.kind=pid",
        f"world.sensors.nose={{rate_hz: {RATE_HZ}, rise_s: 0.002, recovery_s: 0.002, "
        "noise: 0, drift: 0, step: 0}",
    ]
    config = load_config("default", [*settings, *overrides])
    nose = simulate_sensors(config.sensors, config.world.sensors, build_world(config, 0))[1]
    return durations(np.array([sample.value for sample in nose.poll(800)]))


def desert(path: Path) -> tuple[np.ndarray, np.ndarray]:
    with h5py.File(path) as file:
        columns = dict(zip(file["fdf/block0_items"].asstr(), file["fdf/block0_values"][:].T, strict=True))
    return columns["length_of_encounter"], columns["odor_intermittency"]


def main(folder: Path) -> None:
    with h5py.File(folder / "outdoor-pid/odor.hdf5") as file:
        pid = file["analog_output"]["data"].astype(float)
    rows = {
        "desert, strong wind, about 13 m": desert(folder / "desert-whiffs/hws/whiff.h5"),
        "simulated, 4.5 m/s, 13 m": simulated(4.5, 13),
        "desert, light wind, about 10 m": desert(folder / "desert-whiffs/lws/whiff.h5"),
        "simulated, 2 m/s, 10 m": simulated(2, 10),
        "the same without streaks": simulated(2, 10, "world.plume.streakiness=0"),
        "outdoor PID, light wind": durations(pid),
        "simulated, 1 m/s, 3 m": simulated(1, 3),
    }
    print(f"{'seconds, at quantiles ' + str(QUANTILES):45}{'whiffs':34}blanks")
    for name, pair in rows.items():
        print(
            f"{name:40}",
            *("".join(f"{value:8.3f}" for value in np.quantile(part, QUANTILES)) for part in pair),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
