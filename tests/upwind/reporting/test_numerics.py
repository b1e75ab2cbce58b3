import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from upwind import Gas, Pose
from upwind.hardware.pose.geodesy import east_north
from upwind.reporting import kernel_dmv as dmv
from upwind.reporting import site_map
from upwind.reporting.finding import latitude_longitude
from upwind.reporting.gas_maps import placed_readings
from upwind.reporting.plot import Axis, extremes
from upwind.reporting.reading import read_account
from upwind.reporting.story import Timeline


def cell_by_cell(cells, places, values, sigma):
    """Kernel DM+V with normalised densities, one sum for each cell."""
    density = multivariate_normal(cov=sigma**2 * np.eye(2)).pdf
    weights = [density(places - cell) for cell in cells]
    alphas = [1 - math.exp(-((w.sum() / density([0, 0])) ** 2)) for w in weights]

    def estimate(amounts):
        pairs = zip(alphas, weights, strict=True)
        return np.array([a * np.average(amounts, weights=w) + (1 - a) * np.mean(amounts) for a, w in pairs])

    means = estimate(values)
    nearest = [np.linalg.norm(cells - place, axis=1).argmin() for place in places]
    return means, estimate((values - means[nearest]) ** 2), alphas


def test_kernel_dmv_matches_sums_cell_by_cell(monkeypatch):
    monkeypatch.setattr(dmv, "CHUNK", 32)
    rng = np.random.default_rng(0)
    places, values = rng.uniform((-0.5, 0), (3, 4.4), (90, 2)), 400 + rng.exponential(30, 90)
    xs, ys = np.linspace(0, 7, 15), np.linspace(0, 4, 11)
    cells = np.array([(x, y) for y in ys for x in xs])
    mapped = dmv.kernel_dmv(xs, ys, np.vstack([places.T, values]), 0.45)
    for ours, theirs in zip(mapped, cell_by_cell(cells, places, values, 0.45), strict=True):
        assert ours.ravel() == pytest.approx(theirs, rel=1e-9, abs=1e-12)
    assert mapped.confidence.min() < 1e-6 < 0.999 < mapped.confidence.max()


def test_ground_far_from_every_reading_gets_the_overall_figures():
    mean, variance, confidence = dmv.kernel_dmv(
        np.array([0.0, 1e4]), np.array([0.0, 1e4]), np.array([[0, 0], [0, 0], [1.0, 5.0]]), 0.1
    )
    assert (mean[1, 1], variance[1, 1], confidence[1, 1]) == pytest.approx((3, 4, 0))
    assert confidence[0, 0] == pytest.approx(1 - math.exp(-4))


def test_readings_are_placed_at_the_warm_nose(make_config, record):
    config = make_config(sensors={"nose": {"measures": "gas", "mount": [0.5, 0, 0], "warmup_s": 2}})
    ticks = [(t, [Pose(t, 1 + t, 2, math.pi / 2), Gas(t - 0.5, "nose", 10 * t)]) for t in np.arange(1.0, 6)]
    placed = placed_readings(read_account(record(config, ticks)).story, "nose")
    assert placed == pytest.approx(np.array([[3.5, 4.5, 5.5], [2.5] * 3, [30, 40, 50]]))


def test_a_kilometre_in_degrees():
    """At 45 degrees on WGS 84, a degree is 111,132 m northward and 78,847 m eastward."""
    assert latitude_longitude(0, 1111.32, (44.995, 7)) == pytest.approx((45.005, 7), abs=1e-7)
    assert latitude_longitude(-788.47, 0, (45, 7)) == pytest.approx((45, 6.99), abs=1e-6)


@given(st.floats(-1e4, 1e4), st.floats(-1e4, 1e4), st.floats(-85, 85), st.floats(-180, 180))
def test_degrees_lead_back_to_the_same_place(x, y, latitude, longitude):
    degrees = latitude_longitude(x, y, (latitude, longitude))
    assert abs(degrees[1]) <= 180
    assert east_north(*degrees, (latitude, longitude)) == pytest.approx((x, y), abs=1e-3)


def test_thinning_a_trace_keeps_a_lone_peak_and_dip():
    values = np.random.default_rng(0).normal(size=100_000)
    values[[12_345, 67_891]] = 50, -50
    kept = extremes(np.arange(100_000) / 10, values, 500)
    assert len(kept) <= 1000
    assert {12_345, 67_891} <= set(kept)


def test_a_long_path_is_bounded_and_keeps_its_times():
    times = np.arange(60_000) / 10
    path = np.array([times, *np.random.default_rng(0).normal(size=(2, len(times))).cumsum(axis=1)])
    simple = site_map._simplified(path, 0.01)
    assert 5000 < simple.shape[1] <= site_map.MAX_PATH_POINTS
    assert (simple == path[:, np.searchsorted(times, simple[0])]).all()
    assert (np.diff(simple[0]) >= 0).all()


def test_a_timeline_stays_bounded_and_even():
    line = Timeline(100, 0.1)
    for t in np.arange(50_000) / 10:
        if t >= line.due_t:
            line.add(t, t)
    assert 50 <= len(line.items) <= 100
    assert np.diff([0, *line.times, 5000]).max() < 110


def test_ticks_are_round_and_in_place():
    assert Axis(0.35, -0.05).ticks(4) == [(87.5, "0"), (62.5, "0.1"), (37.5, "0.2"), (12.5, "0.3")]
