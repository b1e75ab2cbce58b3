import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from upwind.controller.perception.detector import Detector
from upwind.controller.settings import SensorSettings

T = np.arange(0, 120, 0.1)


def slow_sensor(whiffs, noise=1.0, seed=0):
    """Rises in 2 s and recovers in 12 s. A whiff is (start, length, size)."""
    level, readings = 0.0, []
    for t in T:
        gas = sum(size for start, length, size in whiffs if start <= t < start + length)
        level += (gas - level) * 0.1 / (2 if gas > level else 12)
        readings.append(level)
    return 200 + np.array(readings) + np.random.default_rng(seed).normal(0, noise, len(T))


def verdicts(values, times=T, **settings):
    detector = Detector(SensorSettings(measures="gas", **settings))
    found = (detector.add(float(t), float(value)) for t, value in zip(times, values, strict=True))
    return [verdict for verdict in found if verdict]


def clear_hits(values, times=T, **settings):
    return np.array([verdict.t for verdict in verdicts(values, times, **settings) if verdict.rise > 3])


def assert_hits_only_at(hits, starts, slack=2.2):
    assert {int(np.abs(np.array(starts) + 0.5 - t).argmin()) for t in hits} == set(range(len(starts)))
    assert all(np.abs(np.array(starts) + 0.5 - t).min() < slack for t in hits)


def test_rises_are_detected_and_recovery_is_not():
    assert_hits_only_at(clear_hits(slow_sensor([(30, 1, 200), (80, 1, 60)])), [30, 80])


def test_gas_that_only_stalls_a_recovery_is_detected():
    values = slow_sensor([(30, 4, 900), (40, 2, 440)])
    assert values[T > 39.9].max() < values[399] + 4
    assert any(39.5 < verdict.t < 41.5 and verdict.strength for verdict in verdicts(values))


def test_a_recovery_at_full_speed_is_known_to_hide_little():
    recovering = [verdict for verdict in verdicts(slow_sensor([(30, 4, 900)])) if 37 < verdict.t < 42]
    assert all(verdict.masked < 0.3 * verdict.level for verdict in recovering)


@given(st.floats(-9, 9).map(lambda power: 10**power), st.floats(-100, 100), st.booleans())
def test_unit_offset_and_sign_make_no_difference(unit, offset, falls):
    values = slow_sensor([(30, 1, 200), (60, 2, 20)])
    changed = verdicts((-1 if falls else 1) * unit * (values + 100 * offset), falls_with_gas=falls)
    assert np.array(changed) == pytest.approx(np.array(verdicts(values)), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda values: values + 0.3 * T, id="rising drift"),
        pytest.param(lambda values: values + 300 * np.exp(-T / 30), id="still settling"),
        pytest.param(lambda values: np.round(values / 8) * 8, id="coarse steps"),
        pytest.param(lambda values: np.repeat(values[::10], 10), id="held for a second"),
        pytest.param(
            lambda values: np.where(np.isin(np.arange(len(T)), (200, 700)), 4095, values), id="glitches"
        ),
        pytest.param(lambda values: np.minimum(values, 260), id="saturation"),
    ],
)
def test_a_poor_signal_gives_the_same_detections(spoil):
    assert_hits_only_at(clear_hits(spoil(slow_sensor([(40, 1.5, 300), (95, 1.5, 300)]))), [40, 95])


def test_a_saturated_sensor_gives_no_verdict():
    values = np.minimum(slow_sensor([(30, 5, 2000)]), 400)
    assert not [verdict for verdict in verdicts(values) if 33 < verdict.t < 50]


def test_a_noiseless_sensor_and_a_sparse_one_work():
    assert_hits_only_at(clear_hits(slow_sensor([(30, 1, 5)], noise=0) - 200), [30])
    assert_hits_only_at(clear_hits(slow_sensor([(60, 4, 300)])[::20], T[::20]), [61], slack=4)


def test_clean_air_seldom_gives_a_detection():
    quiet = [verdict for seed in range(10) for verdict in verdicts(slow_sensor([], seed=seed))]
    assert np.mean([verdict.strength > 0 for verdict in quiet]) < 0.02


def test_noise_is_learnt_again_when_the_motors_start():
    values = 200 + np.random.default_rng(1).normal(0, 1, len(T)) * np.where(T < 20, 1, 10)
    assert np.mean([verdict.strength > 0 for verdict in verdicts(values) if verdict.t > 70]) < 0.06


def test_starting_inside_the_plume_does_not_deafen_it():
    whiffs = [(start, 0.6, 900) for start in np.arange(0, 10, 1.7)] + [(100, 2, 30)]
    assert any(clear_hits(slow_sensor(whiffs)) > 99)
