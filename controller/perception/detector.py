"""Turns one uncalibrated gas channel into detections.

A slow sensor's level says that there was gas; only a rise says that there is gas here (Schmuker, Bahr and
Huerta 2016). Readings are averaged in windows, and a rise is a step between neighbouring groups of one, two
or four windows that stands out from the noise learnt for that group size. Nothing depends on the unit.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from upwind.controller.kernels import inlined, kernel, new_record
from upwind.controller.settings import SensorSettings

WINDOW_S = 0.5
MAX_HOLD_S = 5.0  # the slowest refresh that is told apart from a quiet signal
SCALES = 3
KEPT = 16  # windows: three groups of the largest size, and some to spare
LEARNING_WINDOWS = 8
THRESHOLD_SIGMAS = 2.9
DYNAMIC_RANGE = 1000.0  # a whiff this much weaker than the recent strongest is ignored
RECOVERY_S = 15.0  # how long after a rise the signal is not taken for clean air
FASTEST_RECOVERY_S = 1.5
SLOWEST_RECOVERY_S = 25.0

# Typical rise times. They only scale a detection's strength, so a factor of three does little harm.
RESPONSE_S = {"pid": 0.2, "mox": 2.0, "ndir": 6.0, "electrochemical": 10.0}

NOTHING, VERDICT, SATURATED = range(3)

DETECTOR = np.dtype(
    [
        *[(name, "f8") for name in ("response_s", "opened_t", "sum_t", "sum_value", "count")],
        *[(name, "f8") for name in ("last_t", "last_value", "earlier_value", "changed_t", "refresh_s")],
        *[
            (name, "f8")
            for name in ("quantum", "highest", "baseline", "strongest", "rose_t", "falling", "recovery_rate")
        ],
        ("readings", "i8"),
        ("windows", "i8"),
        ("level", "f8", KEPT),  # window means, newest first
        ("time", "f8", KEPT),
        ("noise", "f8", SCALES),  # standard deviation of a step in clean air
        ("drift", "f8", SCALES),  # its mean
        ("learnt", "f8", SCALES),
        ("since_rise", "i8"),
        ("clipped_at", "i8"),  # the last window that was saturated
        *[
            (name, "f8")
            for name in ("out_t", "out_span", "out_strength", "out_rise", "out_masked", "out_level", "unit")
        ],
    ],
    align=True,
)
State = Annotated[Any, DETECTOR, 0]


class Verdict(NamedTuple):
    """What one window showed. Amounts of gas are multiples of the least that the channel can detect."""

    t: float  # when the gas reached the sensor
    span_s: float  # the time over which it may have done so
    strength: float  # 0 when nothing rose
    rise: float  # the part of the strength that is new
    masked: float  # how much more gas than usual it would have taken, as during recovery
    level: float  # the plain reading above its baseline


def new_state(sensor: SensorSettings) -> State:
    response_s = RESPONSE_S[sensor.kind]
    return new_record(DETECTOR, response_s=response_s, rose_t=-np.inf, since_rise=KEPT, recovery_rate=1 / 10)


class Detector:
    def __init__(self, sensor: SensorSettings) -> None:
        self.saturated_s = 0.0  # how long it has been so
        self._clear_t = 0.0
        self._sign = -1.0 if sensor.falls_with_gas else 1.0
        self._state = new_state(sensor)

    @property
    def ready(self) -> bool:
        """Whether it has seen enough to know the noise."""
        return bool(self._state["windows"] >= LEARNING_WINDOWS)

    def add(self, t: float, value: float) -> Verdict | None:
        """Take a reading. About twice a second it completes a window; a saturated one gives no verdict."""
        outcome = add_reading(self._state, t, self._sign * value)
        if outcome == SATURATED:
            self.saturated_s = t - self._clear_t
        if outcome != VERDICT:
            return None
        self.saturated_s, self._clear_t = 0.0, t
        return Verdict(*_verdict(self._state))


@kernel
def _verdict(s: State) -> tuple[float, float, float, float, float, float]:
    return s.out_t, s.out_span, s.out_strength, s.out_rise, s.out_masked, s.out_level


@kernel
def add_reading(s: State, t: float, value: float) -> int:
    """Readings are judged one late, so that a lone glitch can be told from the start of a rise."""
    if s.readings == 0 or t - s.last_t > 4 * MAX_HOLD_S:
        s.last_t = s.changed_t = s.opened_t = t
        s.last_value = s.earlier_value = s.highest = value
        s.sum_t = s.sum_value = s.count = 0.0
        s.readings, s.windows, s.clipped_at = 1, 0, 0
        return NOTHING
    if t <= s.last_t:
        return NOTHING

    judged = s.last_value
    low, high = min(s.earlier_value, value), max(s.earlier_value, value)
    if s.response_s >= 1 and max(judged - high, low - judged) > 4 * (high - low) + 8 * _noise(s, 0) > 0:
        judged = min(max(judged, low), high)
    _note_change(s, s.last_t, abs(judged - s.earlier_value))
    s.highest = max(s.highest, judged)
    s.sum_t += s.last_t - s.opened_t
    s.sum_value += judged
    s.count += 1
    s.readings += 1
    s.last_t, s.last_value, s.earlier_value = t, value, judged
    if t - s.opened_t < 0.98 * max(WINDOW_S, s.refresh_s):
        return NOTHING

    for age in range(KEPT - 1, 0, -1):
        s.level[age], s.time[age] = s.level[age - 1], s.time[age - 1]
    s.level[0], s.time[0] = s.sum_value / s.count, s.opened_t + s.sum_t / s.count
    s.windows += 1
    s.opened_t = t
    s.sum_t = s.sum_value = s.count = 0.0
    return _close_window(s)


@inlined
def _note_change(s: State, t: float, change: float) -> None:
    """Learn the converter's step, and how long the sensor holds each value."""
    if change > 0:
        first = s.quantum == 0
        small, large = (change, change) if first else (min(s.quantum, change), max(s.quantum, change))
        # Changes that are not whole multiples of each other come from a finer step, or from none.
        left_over = abs(large - small * round(large / small)) if large < 6 * small else 0.0
        s.quantum = left_over if left_over > 0.2 * small else small
        held_s = min(t - s.changed_t, MAX_HOLD_S)
        if not first:
            s.refresh_s = min(held_s, 1.02 * s.refresh_s) if s.refresh_s > 0 else held_s
        s.changed_t = t


@inlined
def _step(series: Any, size: int, age: int) -> Any:
    """The mean of `size` windows from `age` back, less the mean of as many before them."""
    total = 0.0
    for index in range(age, age + size):
        total += series[index] - series[index + size]
    return total / size


@inlined
def _noise(s: State, scale: int) -> Any:
    """The noise of a step, erring high while little has been seen."""
    white = s.noise[0] * (1 + 1.5 / (s.learnt[0] + 1)) / math.sqrt(1 << scale)
    return max(white, s.noise[scale], 0.32 * s.quantum, 1e-12 * abs(s.level[0]))


@inlined
def _close_window(s: State) -> int:
    if s.windows <= LEARNING_WINDOWS:
        s.baseline = s.level[0]
        if s.windows >= 3:
            _learn_noise(s, 0, True, False)
        return NOTHING

    elapsed = s.time[0] - s.time[1]
    s.strongest *= math.exp(-elapsed / 300)
    gain = 0.5 + s.response_s / (2 * elapsed)
    s.unit = max(THRESHOLD_SIGMAS * _noise(s, 1) * gain, s.strongest / DYNAMIC_RANGE, 1e-300)
    excess = max(s.level[1] - s.baseline, 0.0)
    saturated = abs(s.level[0] - s.highest) + abs(s.level[1] - s.highest) <= 1e-12 * abs(s.highest)
    saturated = saturated and excess > 5 * s.unit

    amount, rise, size = _find_rise(s, excess, elapsed)
    s.since_rise += 1
    if amount > 0:
        s.since_rise = 0 if size == 1 else -1
        s.rose_t = s.time[0]
        s.strongest = max(s.strongest, amount)
        s.unit = max(s.unit, s.strongest / DYNAMIC_RANGE)
    s.out_t = (s.time[size - 1] + s.time[size]) / 2
    s.out_span = size * elapsed
    s.out_masked = _hidden_gas(s, excess, elapsed) / s.unit
    s.out_strength, s.out_rise = amount / s.unit, rise / s.unit
    s.out_level = max(s.level[0] - s.baseline, 0.0) / s.unit

    in_gas = s.time[0] - s.rose_t < RECOVERY_S and (amount > 0 or excess > 3 * _noise(s, 0))
    if saturated:
        s.clipped_at = s.windows
    if s.clipped_at == 0 or s.windows - s.clipped_at >= KEPT:  # a clipped signal looks noiseless
        for scale in range(SCALES):
            if s.windows >= 3 << scale:
                _learn_noise(s, scale, False, in_gas)
        _forget_a_noisy_start(s)
    if s.level[0] < s.baseline or not in_gas:
        following_s = 2.0 if s.level[0] < s.baseline - _noise(s, 0) else 15.0
        s.baseline += (s.level[0] - s.baseline) * (1 - math.exp(-elapsed / following_s))
    return SATURATED if saturated else VERDICT


@inlined
def _find_rise(s: State, excess: float, elapsed: float) -> tuple[float, float, int]:
    """The gas that would cause the latest rise, the part of it that is new, and the group size."""
    step = s.level[0] - s.level[1]
    # A recovery eases off gradually. One that stalls has met more gas, though the reading still falls.
    expected = s.falling * math.exp(-elapsed / FASTEST_RECOVERY_S) if s.response_s >= 1 else 0.0
    s.falling = min(step, expected, 0.0)
    if step < THRESHOLD_SIGMAS * _noise(s, 0) and step - expected > 1.5 * THRESHOLD_SIGMAS * _noise(s, 0):
        s.falling = min(step, 0.0)
        new = (step - expected) * (0.5 + s.response_s / elapsed)
        return max(excess * (1 - s.falling / expected * math.exp(-elapsed / FASTEST_RECOVERY_S)), new), new, 1

    for scale in range(SCALES):
        size = 1 << scale
        # A sharp rise stays in the longer groups for a while; that echo is not news.
        if s.windows < 2 * size or (scale > 0 and (0 <= s.since_rise < 2 * size - 1 or step < -_noise(s, 0))):
            break
        rise = _step(s.level, size, 0) - max(s.drift[scale], 0.0)
        amount = rise * (0.5 + s.response_s / (size * elapsed))
        if rise > THRESHOLD_SIGMAS * _noise(s, scale) and amount > s.strongest / DYNAMIC_RANGE:
            return excess + amount, amount, size
    return 0.0, 0.0, 1


@inlined
def _hidden_gas(s: State, excess: float, elapsed: float) -> float:
    """The most gas that the latest window can hide. A recovery at the sensor's full speed hides little."""
    fall, doubt = s.level[1] - s.level[0], _noise(s, 0)
    s.recovery_rate = max(s.recovery_rate * math.exp(-elapsed / 200), 1 / SLOWEST_RECOVERY_S)
    if excess > 10 * doubt:
        s.recovery_rate = max(s.recovery_rate, (fall - 2 * doubt) / (excess + 3 * doubt) / elapsed)
    hidden = excess - (fall - doubt) / min(s.recovery_rate * elapsed, 1.0)
    return float(min(max(hidden, 0.1 * excess), excess))


@inlined
def _learn_noise(s: State, scale: int, starting: bool, in_gas: bool) -> None:
    """Noise is taken from the change between steps, which drift and recovery hardly touch."""
    size = 1 << scale
    step = _step(s.level, size, 0)
    change = abs(step - _step(s.level, size, size)) / 1.65  # between white noise and a random walk
    if starting:
        s.learnt[0] += 1
        s.noise[0] = math.sqrt(s.noise[0] ** 2 + (change**2 - s.noise[0] ** 2) / s.learnt[0])
        return
    known = _noise(s, scale)
    if known == 0:
        return
    # Gas cannot take a reading below its baseline, nor a slow sensor most of the way back to it within a
    # window. So a sharp dip of either kind means that the noise has grown.
    limit = s.baseline + 0.4 * (s.level[1] - s.baseline) if s.response_s >= 1 else s.baseline
    dipped = limit - s.level[0] > 3 * _noise(s, 0) and s.level[1] > s.level[2] and change > 2.5 * known
    if in_gas and not dipped:
        return
    s.learnt[scale] += 1 / size
    rate = 0.15 if dipped else max(1 / (s.learnt[scale] + 2), 0.015) / size
    learnt = s.noise[scale] if s.noise[scale] > 0 else known
    s.noise[scale] = math.sqrt(learnt**2 + rate * (min(change, 2.5 * known) ** 2 - learnt**2))
    s.drift[scale] += min(rate, 0.03) * min(max(step - s.drift[scale], -known), known)


@inlined
def _forget_a_noisy_start(s: State) -> None:
    """Noise learnt inside a plume is far too high; a quiet spell shows it."""
    if s.windows >= KEPT:
        total = 0.0
        for age in range(KEPT - 2):
            total += (_step(s.level, 1, age) - _step(s.level, 1, age + 1)) ** 2
        quiet = math.sqrt(total / (KEPT - 2)) / 1.65
        if quiet < s.noise[0] / 3:
            for scale in range(SCALES):
                s.noise[scale], s.drift[scale], s.learnt[scale] = 1.2 * quiet, 0.0, 6.0
