"""A puff of gas shows which way a sensor's reading goes, and how soon."""

import numpy as np

from upwind.checking.finding import Finding
from upwind.checking.listening import noise_of
from upwind.controller.samples import Gas

CLEAR_OF_NOISE = 6.0  # deviations
CLEAR_OF_DRIFT = 2.0  # times the range seen in clean air
ONE_TIME_CONSTANT = 0.632  # of the peak


def judge_puff(
    name: str, falls_with_gas: bool, clean: list[Gas], puffed: list[Gas], puff_t: float
) -> Finding:
    if not clean or len(puffed) < 3:
        return Finding("puff", name, False, "it gave too few readings to judge; raise --seconds")
    quiet = [gas.value for gas in clean]
    # The median of three, so that one wild reading is not taken for the puff.
    values = np.median(np.lib.stride_tricks.sliding_window_view([gas.value for gas in puffed], 3), axis=1)
    change, times = values - np.median(quiet), [gas.t - puff_t for gas in puffed[1:-1]]
    peak = float(change[np.abs(change).argmax()])
    steps = np.diff(np.unique([*quiet, *values]))
    resolution = float(steps.min()) if len(steps) > 1 else 0.0
    least = max(CLEAR_OF_NOISE * noise_of(quiet), CLEAR_OF_DRIFT * max(float(np.ptp(quiet)), resolution))
    if abs(peak) <= least:
        return Finding("puff", name, False, "no response. Is it warm, and does it sense this gas?")
    onset_s, lag_s = (
        times[int(np.argmax(change * np.sign(peak) >= level))]
        for level in (max(least, 0.02 * abs(peak)), ONE_TIME_CONSTANT * abs(peak))
    )
    onset_s = min(onset_s, lag_s)
    falls = peak < 0
    words = (
        f"it {'fell' if falls else 'rose'} by {abs(peak):.4g}; "
        f"it began after {onset_s:.1f} s and was 63 % of the way after {lag_s:.1f} s"
    )
    if falls != falls_with_gas:
        words += f". Set sensors.{name}.falls_with_gas to {str(falls).lower()}"
    figures = {"change": peak, "onset_s": onset_s, "lag_s": lag_s, "falls_with_gas": falls}
    return Finding("puff", name, falls == falls_with_gas, words, figures)
