"""Drifting sensors: the measured rate, and what it does to the radius and to the end of a mission."""

import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.homing.outside import HOME, Site, linear
from upwind import load_config, simulate
from upwind.cli.summary import describe
from upwind.controller.homing.drift import drift_rate
from upwind.home import Home, read_home

GRADIENTS = [(1, 0.2), (-0.3, 2), (0.7, -0.7)]


def each(*values):
    return {f"n{index}": value for index, value in enumerate(values)}


@pytest.mark.parametrize("lag_s", [0, 4])
def test_the_rate_of_a_walk_is_told_from_noise(lag_s):
    rng, count = np.random.default_rng(0), 9000  # half an hour at 5 Hz
    lag = np.exp(-np.arange(200) / (5 * lag_s + 1e-9))
    noises = [np.convolve(rng.normal(0, 10, count + 199), lag / lag.sum(), "valid") for _ in range(9)]
    walks = rng.normal(0, 0.4 / math.sqrt(5), (9, count)).cumsum(axis=1)
    assert np.median([drift_rate(row, 1800) for row in noises + walks]) == pytest.approx(0.4, rel=0.2)
    assert np.median([drift_rate(row, 1800) for row in noises]) < 0.02


def test_the_radius_holds_what_sampled_drift_would_do():
    errors, rates, age_s = np.array([0.5, 1.5]), np.array([0.1, 0.05]), 100
    policy = {"standard_error": each(*errors), "drift": each(*rates), "age_s": age_s}
    site, plain = (Site(linear(*GRADIENTS[:2]), noise=0.3, policy=given) for given in (policy, {}))
    assert site.run() == plain.run() == "found"
    assert len(site.rows) == len(plain.rows)
    first, second = np.random.default_rng(0).normal(size=(2, 100_000, 2))
    shifts = errors * first + rates * math.sqrt(age_s + site.rows[-1][0]) * second
    moved = np.linalg.norm(np.linalg.solve(GRADIENTS[:2], shifts.T), axis=0)
    way = site.controller.way_home
    assert way.drift95 == pytest.approx(np.quantile(moved, 0.95), rel=0.06)
    assert way.radius95 >= way.drift95 > plain.controller.way_home.drift95 == 0


@pytest.mark.parametrize(("error", "status"), [(3.0, "found"), (0.1, "not_found")])
def test_channels_may_disagree_by_as_much_as_drift_explains(error, status):
    site = Site(linear(*GRADIENTS), policy={"standard_error": each(error, error, error)}, time_limit_s=200)
    site.offset = np.array([0, 0, 4.0])
    assert site.run() == status
    assert math.dist(site.controller.way_home[:2], HOME) < site.controller.way_home.radius95


def test_a_mission_ends_though_drift_never_lets_the_levels_settle():
    result = simulate(load_config("homing-mox", [f"world.sensors.nose_{n}.drift=20" for n in "ab"]), 0)
    assert result.status == "found"
    assert 1 < math.dist(result.way_home[:2], result.source) < result.way_home.radius95
    assert "Sensor drift limits the precision" in " ".join(describe(result))


def test_a_saved_home_ages_and_needs_no_drift(tmp_path):
    bare = {"home": each(1, 2), "noise": each({"n0": 1}, {"n1": 1})}
    assert Home(**bare).for_policy() == bare
    old = Home(**bare, seconds=120, learnt_at=datetime.now(UTC) - timedelta(hours=1))
    (tmp_path / "home.yaml").write_text(old.as_yaml())
    assert read_home(tmp_path / "home.yaml", "robot")["age_s"] == pytest.approx(3640, abs=30)
