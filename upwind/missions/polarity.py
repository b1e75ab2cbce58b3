"""Noticing a wrong `falls_with_gas` in a log, which would otherwise pass for a clean site.

A gas sensor responds faster than it recovers, so its steepest changes are toward more gas.
"""

from collections.abc import Sequence

import numpy as np

from upwind.controller.settings import SensorSettings

STEP_S = 1.0
FEWEST_STEPS = 30
CLEAR_OF_NOISE = 8.0  # the steepest change over the median one
LOPSIDED = 0.6  # the sum of the changes' cubes over that of their sizes' cubes


def seems_reversed(sensor: SensorSettings, readings: Sequence[Sequence[float]]) -> bool:
    """`readings` are pairs of time and value."""
    times, values = np.reshape(readings, (-1, 2)).T
    if not len(times):
        return False
    warm = times >= times[0] + sensor.warmup_s
    _, firsts = np.unique(times[warm] // STEP_S, return_index=True)
    changes = np.diff(values[warm][firsts]) * (-1 if sensor.falls_with_gas else 1)
    sizes = abs(changes[changes != 0])
    if len(sizes) < FEWEST_STEPS or sizes.max() < CLEAR_OF_NOISE * np.median(sizes):
        return False
    return bool(np.sum(changes**3) < -LOPSIDED * np.sum(sizes**3))
