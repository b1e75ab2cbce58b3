"""Whole missions through the public API, on a simulator of the tests' own."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.homing.outside import HOME, Site, homing_config, linear
from upwind import Controller, Gas, Pose

FAN = [(1, 0.2), (-0.3, 1), (0.7, -0.7), (-1, -0.5)]
PAIR = linear(*FAN[:2])


def from_two_sources(offset):
    return 12.5 * (25 / np.hypot(*(offset - [[0, -25], [25, 5]]).T)) ** 2


@pytest.mark.parametrize(
    "site",
    [
        {"field": linear(*FAN)},
        {"field": linear((1, 0), (0.87, 0.5))},
        {"field": linear(*FAN[:2], (0, 0)), "noise": np.array([3, 3, 0])},
        {"field": linear(*FAN[:3]), "noise": np.array([1, 1, 300])},
        {"field": PAIR, "lag_s": np.array([3.0, 15.0])},
        {"field": PAIR, "noise": 0.0},
        {"field": from_two_sources},
        {"field": PAIR, "arena": {"bounds": [-15, -15, 15, 15], "holes": [[[-4, -1], [0, 6], [1, 5]]]}},
    ],
    ids=["four", "narrow angle", "one stuck", "one noisy", "slow", "noiseless", "curved", "obstacle"],
)
def test_it_gets_home_and_knows_it(site):
    site = Site(**site)
    assert site.run() == "found"
    assert site.error < 1
    assert math.dist(site.controller.way_home[:2], HOME) < 1
    assert site.controller.estimate is None


def test_scales_offsets_and_the_poses_origin_change_nothing():
    def moved(samples):
        return [samples[0]._replace(x=samples[0].x + 1000), *samples[1:]]

    plain, unlike = Site(PAIR), Site(PAIR, scale=np.array([1e-6, -1e4]), offset=np.array([2.0, 1e7]))
    elsewhere = Site(PAIR, bounds=(975, -25, 1025, 25))
    assert plain.run() == unlike.run() == elsewhere.run(moved) == "found"
    assert unlike.pose == pytest.approx(plain.pose, abs=1e-3)
    assert elsewhere.pose == pytest.approx(plain.pose, abs=1e-3)


def test_a_slower_channel_and_garbled_readings_do_no_harm():
    def spoil(samples):
        tick = round(samples[0].t * 10)
        if tick % 150 == 149:
            samples[1] = Gas(samples[1].t, "n0", 1e6)
        return samples[:2] if tick % 20 else samples

    site = Site(PAIR, noise=0.5)
    assert site.run(spoil) == "found"
    assert site.error < 0.5


def test_known_gradients_spare_the_legs_that_learn_them():
    told, untold = Site(PAIR, policy={"gradients": {"n0": FAN[0], "n1": FAN[1]}}), Site(PAIR)
    assert told.run() == untold.run() == "found"
    assert told.error < 1
    assert len(told.rows) < len(untold.rows)


@pytest.mark.parametrize(
    "site",
    [
        {"field": linear((0, 0), (0, 0))},
        {"field": linear((0, 0), (0, 0)), "noise": 0.0},
        {"field": linear((0, 0), (0, 0)), "noise": 0.1, "wander": (1.0, 300.0)},
        {"field": linear(*[(scale, scale) for scale in range(1, 9)])},
    ],
    ids=["noise", "constant", "drift", "parallel"],
)
def test_without_two_gradients_it_never_declares_though_all_smells_of_home(site):
    site = Site(**site, start=(*HOME.tolist(), 0), time_limit_s=300)
    assert site.run() == "not_found"
    assert site.controller.reason == "the odours showed no two independent gradients"
    assert site.controller.way_home is None


def test_it_says_when_the_channels_disagree_about_home():
    site = Site(linear(*FAN), time_limit_s=250)
    site.offset = np.array([5.0, 0, 0, 5.0])
    assert (site.run(), site.controller.reason) == ("not_found", "no place smells like home")


def test_it_stays_inside_the_fence_when_home_is_beyond_it():
    site = Site(PAIR, bounds=(-20, -10, -2, 15), time_limit_s=200)
    assert (site.run(), site.controller.reason) == (
        "not_found",
        "home seems to lie outside the arena's free space",
    )
    assert max(row[1] for row in site.rows) < -2.2


@pytest.mark.parametrize(("turned", "arrives"), [(0, True), (180, False)])
def test_wallraff_gets_near_only_with_the_right_directions(turned, arrives):
    policy = {"name": "wallraff", "toward_deg": {"n0": 11 + turned, "n1": 107 + turned}}
    site = Site(PAIR, policy=policy, time_limit_s=80)
    site.run()
    assert site.error < 2 if arrives else site.error > 20


@given(
    st.lists(st.tuples(*[st.floats(-1e99, 1e99)] * 2, *[st.floats(-1e6, 1e6)] * 2), min_size=1, max_size=9)
)
def test_any_readings_and_jumps_of_the_pose_give_finite_commands(rows):
    controller = Controller(homing_config([0, 0], rate_hz=1, bounds=(-4000, -4000, 4000, 4000)))
    for t in range(30):
        a, b, x, y = rows[t % len(rows)]
        command = controller.step(t, [Pose(t, x, y, 0), Gas(t, "n0", a), Gas(t, "n1", b)])
        assert math.isfinite(sum(command) + sum(controller.way_home or ()))
        assert "raised" not in (controller.reason or "")
