import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from upwind.firmware_interface import ClockMapper


@given(
    start_ms=st.sampled_from([0, 2**31 - 50, 2**32 - 50]),
    drift=st.floats(-0.009, 0.009),
    frames=st.lists(st.tuples(st.integers(0, 5000), st.floats(0, 2)), min_size=1),
)
def test_times_run_forward_between_sampling_and_arrival(start_ms, drift, frames):
    mapper = ClockMapper()
    elapsed_ms = arrival = previous = 0
    for step_ms, delay in frames:
        elapsed_ms += step_ms
        sampled = elapsed_ms / 1000 * (1 + drift)
        arrival = max(arrival, sampled + delay)
        t = mapper.to_host((start_ms + elapsed_ms) % 2**32, arrival)
        assert max(previous, sampled - 1e-9) <= t <= arrival
        previous = t


@pytest.mark.parametrize("drift", [-0.005, 0, 0.005])
def test_jitter_and_drift_are_removed_across_the_wrap(drift):
    mapper, rng = ClockMapper(), random.Random(0)
    errors = []
    for elapsed_ms in range(0, 600_000, 20):
        sampled = elapsed_ms / 1000 * (1 + drift)
        arrival = sampled + 0.002 + rng.uniform(0, 0.016)
        errors.append(mapper.to_host((elapsed_ms - 300_000) % 2**32, arrival) - sampled)
    settled = errors[100:]
    assert sum(settled) / len(settled) < 0.006  # arrival times are 10 ms late on average
    assert max(settled) < 0.014


def test_a_backlog_keeps_its_spacing():
    mapper = ClockMapper()
    mapper.to_host(0, 10.0)
    assert [mapper.to_host(ms, 11.0) for ms in (100, 200)] == pytest.approx([10.1, 10.2], abs=0.003)


def test_starts_afresh_when_the_clock_steps_back_or_on_reset():
    mapper = ClockMapper()
    mapper.to_host(5000, 10.0)
    assert mapper.to_host(20, 12.0) == 12.0
    mapper.reset()
    assert mapper.to_host(40, 15.0) == 15.0


@pytest.mark.parametrize("max_drift", [-0.01, 1, float("nan")])
def test_refuses_an_impossible_drift(max_drift):
    with pytest.raises(ValueError, match="max_drift"):
        ClockMapper(max_drift)
