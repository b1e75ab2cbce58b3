"""Whole missions. These check behaviour on a few easy sites; success rates are in benchmarks/."""

import math
import random

import pytest

from upwind import Controller, Gas, Pose, Wind, simulate
from upwind.controller.perception.frames import drive_arc

WORLD = {"source": {"x": 2.5, "y": 2}, "wind": {"toward_deg": 10}}
START = {"start": [8, 5, 0]}


@pytest.mark.parametrize("policy", ["infotaxis", "infotaxis-classic", "surge-cast", "spiral"])
def test_every_policy_finds_and_declares(make_config, policy):
    result = simulate(make_config(policy=policy, robot=START, world=WORLD))
    assert result.correct
    assert not result.collided


@pytest.mark.parametrize("policy", ["infotaxis-classic", "surge-cast", "spiral"])
def test_baselines_also_run_on_a_plain_threshold(make_config, policy):
    config = make_config(policy={"name": policy, "detector": "threshold"}, robot=START, world=WORLD)
    assert simulate(config).reached_s is not None


def test_it_finds_a_plume_of_quite_another_kind(make_config):
    """A steady Gaussian plume and a noisy resistance in ohms, written without the simulator."""
    sensors = {"nose": {"measures": "gas", "falls_with_gas": True}, "vane": {"measures": "wind"}}
    controller, rng = Controller(make_config(sensors=sensors)), random.Random(0)
    pose, speed, response = (8.0, 1.0, 0.0), 0.0, 0.0
    for tick in range(4000):
        t, (x, y, yaw) = tick / 10, pose
        width = 0.1 + 0.15 * max(x - 3, 0)
        gas = (x > 3) * math.exp(-((y - 4) ** 2) / (2 * width**2)) / width * rng.expovariate(1)
        response += (gas**0.5 - response) * (0.05 if gas**0.5 > response else 0.01)
        reading = Gas(t, "nose", 5e4 / (1 + response) + rng.gauss(0, 100))
        command = controller.step(
            t, [reading, Wind(t, "vane", math.cos(yaw) - speed, -math.sin(yaw)), Pose(t, *pose)]
        )
        pose, speed = drive_arc(pose, command, 0.1), command.v
        if controller.finished:
            break
    assert controller.status == "found"
    assert math.dist(controller.estimate[:2], (3, 4)) < 0.75


def test_several_noses_of_different_kinds_work_together(make_config):
    sensors = {
        "left": {"measures": "gas", "mount": [0.1, 0.15, 0], "falls_with_gas": True},
        "right": {"measures": "gas", "mount": [0.1, -0.15, 0], "kind": "pid"},
        "vane": {"measures": "wind", "mount": [-0.1, 0, 2.0]},
    }
    assert simulate(make_config(sensors=sensors, robot=START, world=WORLD)).correct


def test_it_goes_round_a_wall(make_config):
    arena = {"bounds": [0, 0, 10, 6], "holes": [[[6, 1.5], [6.2, 1.5], [6.2, 6], [6, 6]]]}
    result = simulate(make_config(arena=arena, robot=START, world=WORLD))
    assert result.correct
    assert not result.collided


def test_a_clean_site_is_called_covered_only_once_it_is(make_config):
    clean = {"source": {"rate": 0}}
    hurried = simulate(make_config(world=clean, time_limit_s=20))
    thorough = simulate(make_config(world=clean, time_limit_s=2000))
    assert (hurried.status, hurried.reason) == ("not_found", "time limit")
    assert (thorough.status, thorough.reason) == ("not_found", "area covered")
    assert hurried.covered < 0.5 < 0.9 < thorough.covered


def test_a_source_beyond_the_fence_is_not_declared_on_it(make_config):
    world = {"source": {"x": -3, "y": 3}, "wind": {"toward_deg": 0}}
    result = simulate(make_config(robot=START, world=world, time_limit_s=300))
    assert (result.status, result.reason) == ("not_found", "gas smelt but not located")


def test_a_found_leak_can_be_excluded(make_config):
    world = {"source": {"x": 2, "y": 1}, "other_sources": [{"x": 4, "y": 5}], "wind": {"toward_deg": 0}}
    first = simulate(make_config(world=world))
    second = simulate(make_config(world=world, declare={"exclude": [first.estimate[:2]]}))
    assert first.correct
    assert second.correct
    assert {first.source, second.source} == {(2, 1), (4, 5)}


def test_drifting_odometry_widens_the_radius(make_config):
    exact, drifting = Controller(make_config()), Controller(make_config())
    exact.step(0, [Pose(0, 1, 1, 0)])
    drifting.step(0, [Pose(0, 1, 1, 0, sigma=2.0)])
    assert drifting.estimate.radius95 == pytest.approx(math.hypot(exact.estimate.radius95, 4.9))


def test_a_pose_once_a_second_is_enough(make_config):
    assert simulate(make_config(robot=START, world=WORLD | {"sensors": {"pose": {"rate_hz": 1}}})).correct


def test_a_fast_robot_slows_to_what_its_nose_can_resolve(make_config):
    assert simulate(make_config(robot=START | {"max_speed": 5, "max_accel": 3}, world=WORLD)).correct


def test_still_air_and_an_unknown_wind_give_no_declaration(make_config):
    still = make_config(
        robot=START, world=WORLD | {"wind": {"speed": 0.01, "stirring": 0.05}}, time_limit_s=300
    )
    unknown = make_config(robot=START, world=WORLD, sensors={"nose": {"measures": "gas"}}, time_limit_s=300)
    assert simulate(still).reason == simulate(unknown).reason == "gas smelt but not located"


def test_a_saturated_nose_is_taken_out_of_the_gas(make_config):
    assert simulate(
        make_config(robot=START, world=WORLD | {"source": WORLD["source"] | {"rate": 100}})
    ).correct


def test_asking_for_precision_does_not_slow_the_search(make_config):
    assert simulate(make_config(declare={"within": 0.01}, time_limit_s=20)).path_m > 6
