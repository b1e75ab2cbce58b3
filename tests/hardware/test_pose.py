import cmath
import math

import numpy as np
import pytest

from upwind.controller.perception.frames import wrap
from upwind.controller.settings import RobotSettings
from upwind.hardware.driver import Wheels
from upwind.hardware.pose.filter import Drift, PoseFilter
from upwind.hardware.pose.localiser import Localiser
from upwind.hardware.pose.odometry import Travel, WheelOdometry
from upwind.hardware.readings import Encoders, Fix

DT = 0.05


def travels(counts, bits=32):
    odometry = WheelOdometry(Wheels(0.25, 1000, bits), RobotSettings())
    return [odometry.update(Encoders(*count)) for count in counts]


@pytest.mark.parametrize("sign", [1, -1])
def test_counters_wrap_both_ways_on_each_wheel(sign):
    before, after = (sign * 32760, -sign * 32760), (-sign * 32766, sign * 32766)
    assert travels([(0, *before), (DT, *after)], bits=16)[1] == Travel(0, pytest.approx(-sign * 0.08))


@pytest.mark.parametrize("driven", [30, 800, 100_000])
@pytest.mark.parametrize("silence", [DT, 2.0])
def test_a_reboot_does_not_move_the_robot(driven, silence):
    counts = [(-DT, driven - 10, driven - 10), (0, driven, driven), (silence, 0, 0), (silence + DT, 10, 10)]
    _, _, rebooted, after = travels(counts)
    assert rebooted == (0, 0, pytest.approx(0.2 * silence))
    assert after == Travel(0.01, 0)


def test_a_reboot_is_caught_even_if_the_first_counts_after_it_are_lost():
    counts = [(0, 900, 900), (DT, 300, 300), (2 * DT, 310, 310), (3 * DT, 320, 320)]
    assert travels(counts)[1:] == [None, (0, 0, 0), Travel(0.01, 0)]


def test_reversing_through_zero_is_not_a_reboot():
    counts = [(n * DT, 60 - 20 * n, 60 - 20 * n) for n in range(7)]
    assert travels(counts)[1:] == [Travel(-0.02, 0)] * 6


def test_a_corrupt_count_loses_no_travel_and_nor_does_a_gap():
    counts = [(0, 5000, 5000), (DT, 9010, 5010), (2 * DT, 5020, 5020), (2.0, 5800, 5800)]
    assert travels(counts)[1:] == [None, Travel(0.02, 0), Travel(0.78, 0)]


def test_odometry_follows_a_circle_and_grows_less_sure():
    localiser = Localiser((3.0, 1.0, math.pi / 2), {}, "wheels")
    poses = [localiser.move(n * DT, Travel(2 * math.pi / 100, math.pi / 100))[0] for n in range(100)]
    assert poses[49][1:3] == pytest.approx((1, 3))
    assert poses[99][1:4] == pytest.approx((-1, 1, -math.pi / 2))
    assert 0 < poses[0].sigma < poses[49].sigma < poses[99].sigma < 0.2


def test_the_filter_agrees_with_least_squares():
    """Without drift, it must find the shift and rotation that best lay the path on the fixes."""
    rng, mount, sigma = np.random.default_rng(0), 0.3 - 0.1j, 0.2
    filtered = PoseFilter(Drift(0, 0), 0j, None, 0.0)
    turns = np.arange(40) * 0.07
    bodies = (np.exp(1j * turns) - 1) / 1j * (0.1 / 0.07)
    antennas = bodies + mount * np.exp(1j * turns)
    fixes = 5 + 2j + cmath.rect(1, 2.5) * antennas + sigma * (rng.normal(size=40) + 1j * rng.normal(size=40))
    filtered.place(fixes[0], sigma, mount)
    for fix in fixes[1:]:
        filtered.advance(0.1, 0.07)
        filtered.correct(fix, sigma, mount)
    design = np.vstack(
        [np.column_stack([np.ones(40), antennas]) / sigma, [0, math.sqrt(2)]]
    )  # last: the prior
    shift, factor = np.linalg.lstsq(design, np.append(fixes / sigma, 0), rcond=None)[0]
    end, at_end = shift + factor * bodies[-1], np.array([1, bodies[-1]])
    assert filtered.placement == pytest.approx((end.real, end.imag, wrap(turns[-1] + cmath.phase(factor))))
    assert filtered.sigma**2 == pytest.approx(
        (at_end @ np.linalg.inv(design.conj().T @ design) @ at_end.conj()).real
    )


def wander(localiser, yaw, sigma, every, mount=0j, steps=2400, seed=0):
    """Drives with wheels that overstate distance and veer. Yields metres driven, and errors of each pose."""
    rng, position = np.random.default_rng(seed), 10 + 5j
    driven = 0.0
    for n in range(steps):
        distance, turn = (0.5 if localiser.knows_heading else 0.15) * DT, 0.4 * math.sin(n / 90) * DT
        position += distance * cmath.rect(1, yaw + turn / 2)
        yaw, driven = yaw + turn, driven + distance
        if n % every == 0:
            seen = position + mount * cmath.rect(1, yaw) + sigma * complex(*rng.normal(size=2))
            localiser.fix(Fix(n * DT, "tag", seen.real, seen.imag, None, sigma))
        for pose in localiser.move(n * DT, Travel(1.05 * distance, turn + 0.01 * distance)):
            yield driven, abs(complex(pose.x, pose.y) - position), abs(wrap(pose.yaw - yaw))


@pytest.mark.parametrize("motion", ["wheels", "commands"])
@pytest.mark.parametrize("start", [None, (0, 0, 3.0), (0, 0, 0.0)], ids=["unknown", "right", "backwards"])
def test_heading_comes_from_motion_whatever_the_start(motion, start):
    localiser = Localiser(start, {"tag": (-0.3, 0.1, 0)}, motion)
    errors = np.array(list(wander(localiser, 3.0, sigma=0.05, every=2, mount=-0.3 + 0.1j, steps=800)))
    settled = errors[errors[:, 0] > 2]
    assert np.sqrt(np.mean(settled[:, 1] ** 2)) < 0.05 * math.sqrt(2)  # the error of the fixes themselves
    assert settled[:, 2].max() < 0.25


@pytest.mark.parametrize("seed", range(5))
def test_plain_gps_gives_a_heading_within_metres_and_claims_none_sooner(seed):
    localiser = Localiser(None, {"tag": (0, 0, 0)}, "wheels")
    known = np.array(
        [e for e in wander(localiser, 1.0 + seed, 2.0, 20, seed=seed) if localiser.knows_heading]
    )
    assert 1 < known[0, 0] < 12  # metres of a winding path
    assert np.sqrt(np.mean(known[:, 1] ** 2)) < 2.0
    assert np.sqrt(np.mean(known[:, 2] ** 2)) < 0.35


def standing(positions, yaw=None, mount=(0, 0, 0), motion="wheels"):
    localiser = Localiser(None, {"tag": mount}, motion)
    poses = []
    for n, (x, y) in enumerate(positions):
        poses += localiser.fix(Fix(n * DT, "tag", x, y, yaw, 0.05))
        if motion != "none":
            poses += localiser.move(n * DT, Travel(0, 0))
    return localiser, poses


def test_standing_still_gives_no_heading():
    localiser, poses = standing(np.random.default_rng(0).normal(4, 0.05, (500, 2)))
    assert not localiser.knows_heading
    assert poses[-1][1:3] == pytest.approx((4, 4), abs=0.05)


@pytest.mark.parametrize("motion", ["wheels", "none"])
def test_a_measured_yaw_and_the_mount_give_the_body_pose(motion):
    localiser, poses = standing([(1, 2.5)] * 2, yaw=2.0, mount=(0.5, 0, 2 - math.pi / 2), motion=motion)
    assert localiser.knows_heading
    assert [pose[1:4] for pose in poses] == [pytest.approx((1, 2, math.pi / 2))]


def test_one_wild_fix_is_ignored_but_a_carried_or_nudged_robot_is_followed():
    _, poses = standing([(1, 1)] * 200 + [(9, 1)] + [(1, 1)] * 9 + [(5, 1)] * 10 + [(5.3, 1)] * 30)
    assert max(pose.x for pose in poses[:209]) == pytest.approx(1)
    assert (poses[218].x, poses[-1].x) == pytest.approx((5, 5.3), abs=0.02)


def test_a_fix_between_two_counts_is_applied_at_its_own_time():
    localiser = Localiser((0, 0, 0), {"tag": (0, 0, 0)}, "wheels")
    localiser.move(0.0, Travel(0, 0))
    for t in (1.0, 2.0):
        localiser.fix(Fix(t - 0.75, "tag", 0.4 * (t - 0.75), 0, None, 0.01))
        poses = localiser.move(t, Travel(0.4, 0))
    assert poses[0].x == pytest.approx(0.8)


def test_without_a_base_the_heading_is_the_course():
    _, poses = standing([(0, -0.05 * n) for n in range(10)], motion="none")
    assert poses[-1][1:4] == pytest.approx((0, -0.45, -math.pi / 2))
