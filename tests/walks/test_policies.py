"""The walks on the robot, alone and as a first phase."""

import math

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree

from tests.hil.robots import EASY_SITE, config_of
from upwind import Controller, Gas, Pose, Wind, replay, simulate
from upwind.controller.loop import SteppedClock
from upwind.controller.policies.reactive import WALKS
from upwind.emulation.stepped import SteppedRobot
from upwind.missions.mission import Mission

CLEAN = {"source": {"x": 1, "y": 1, "rate": 0}, "wind": {"toward_deg": 0, "meander_deg": 1, "eddies": 0.01}}
LEAK = {"source": {"x": 2.5, "y": 2}, "wind": {"toward_deg": 10}}
# A wall with a doorway that leaves the robot 0.2 m to spare, and a closed room in the far corner.
ROOMS = {
    "bounds": [0, 0, 10, 6],
    "holes": [
        [[5, 0], [5.2, 0], [5.2, 4], [5, 4]],
        [[5, 4.7], [5.2, 4.7], [5.2, 6], [5, 6]],
        [[8, 0], [8.2, 0], [8.2, 1.8], [10, 1.8], [10, 2], [8, 2]],
    ],
}


@pytest.fixture
def drive(make_config):
    """The result and the path of a mission in clean air."""

    def run(policy, seconds, seed=0, out=None, **changes):
        path = []

        def follow(controller, _):
            if pose := controller.perception.track.latest:
                path.append((pose.x, pose.y))

        site = {"robot": {"start": [1, 1, 0]}, "world": CLEAN, "time_limit_s": seconds} | changes
        return simulate(make_config(policy=policy, **site), seed, out, watch=follow), np.array(path)

    return run


def gaps(path, low, high):
    """From a grid over a rectangle to the path."""
    grid = np.stack(np.meshgrid(*np.linspace(low, high, 20).T), axis=-1).reshape(-1, 2)
    return KDTree(path).query(grid)[0]


@pytest.mark.parametrize("walk", WALKS)
def test_each_walk_gets_through_a_doorway_untouched_and_replays(drive, walk, tmp_path):
    result, path = drive(walk, 200, out=tmp_path, arena=ROOMS)
    assert (result.collided, result.faulted) == (False, False)
    assert path[:, 0].max() > 6
    assert result.path_m > 50
    assert replay(result.log).commands_match


@pytest.mark.parametrize("walk", WALKS)
def test_each_walk_finds_a_leak_through_emulated_devices(walk, tmp_path):
    config = config_of(tmp_path, policy=walk, **EASY_SITE)
    robot = SteppedRobot(config, 0)
    with Mission(Controller(config), "hil", None) as mission:
        for _ in mission.ticks([robot], robot, SteppedClock(config.rate_hz)):
            pass
        result = robot.bench.referee.result(mission)
    assert (result.status, result.collided) == ("found", False)


@pytest.mark.parametrize("walk", WALKS)
def test_a_robot_too_large_for_its_arena_is_told_so(make_config, walk):
    controller = Controller(make_config(policy=walk, arena={"bounds": [0, 0, 0.4, 0.4]}))
    for t in np.arange(100) / 10:
        controller.step(t, [Gas(t, "nose", 1.0), Wind(t, "vane", 1, 0), Pose(t, 0.2, 0.2, 0)])
    assert controller.reason == "the arena has no room for a robot of this radius"


@pytest.mark.parametrize("walk", ["levy", "corridor"])
def test_the_seed_chooses_a_random_walk(drive, walk):
    assert math.dist(drive(walk, 30, seed=1)[1][-1], drive(walk, 30, seed=2)[1][-1]) > 0.5


def test_lawnmower_lanes_lie_across_the_wind_and_go_on_past_an_obstacle(drive):
    pillar = {"bounds": [0, 0, 10, 6], "holes": [[[6, 2.5], [10, 2.5], [10, 3.5], [6, 3.5]]]}
    _, path = drive({"name": "lawnmower", "lanes": 2}, 100, arena=pillar)
    for x in (8.75, 3.75):
        assert gaps(path, (x, 0.5), (x, 2)).max() < 0.6
        assert gaps(path, (x, 4), (x, 5.5)).max() < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_corridor_ends_at_its_exit_and_stays(drive, seed):
    result, path = drive({"name": "corridor", "exit": [10, 5]}, 150, seed, arena=ROOMS)
    assert np.hypot(*(path[-100:] - (9.78, 5)).T).max() < 0.25
    assert not result.collided


def test_forage_covers_its_area_and_keeps_to_it(drive):
    area = [[4, 1], [9, 1], [9, 5], [4, 5]]
    _, path = drive({"name": "forage", "area": area, "tracks": 5}, 90)
    assert gaps(path, (4, 1), (9, 5)).max() < 1
    assert path[250:, 0].min() > 3.3


def test_forage_names_an_area_that_cannot_be_reached(drive):
    result, _ = drive({"name": "forage", "area": [[8.5, 0.5], [9.5, 0.5], [9.5, 1.5]]}, 60, arena=ROOMS)
    assert (result.faulted, result.path_m) == (True, 0)
    assert "area holds no ground that the robot can reach" in result.reason


@pytest.mark.parametrize("reactive", ["surge-cast", "spiral"])
@pytest.mark.parametrize("walk", WALKS)
def test_a_reactive_policy_follows_its_walk_until_there_is_gas(drive, reactive, walk):
    policy = {"name": reactive, "explore": walk}
    assert np.array_equal(drive(policy | {"threshold": 10}, 20)[1], drive(walk, 20)[1])
    assert drive(policy, 400, robot={"start": [8, 5, 0]}, world=LEAK)[0].reached_s is not None


def test_spiral_without_a_walk_begins_where_it_stands(drive):
    _, path = drive({"name": "spiral", "explore": None}, 15, robot={"start": [5, 3, 0]})
    assert 1 < np.hypot(*(path - (5, 3)).T).max() < 3


def test_surge_casts_lanes_are_those_of_its_lawnmower(make_config):
    config = make_config(policy={"name": "surge-cast", "lanes": 3})
    assert config.policy.options["explore"] == {"name": "lawnmower", "lanes": 3}
    assert config.changed(["policy.lanes=7"]).policy.options["explore"]["lanes"] == 7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"explore": "levi"}, "did you mean 'levy'"),
        ({"explore": "infotaxis"}, "unknown walk"),
        ({"explore": "levy", "lanes": 3}, "explore is another walk"),
        ({"explore": {"name": "forage", "track": 3}}, "did you mean 'tracks'"),
        ({"lanes": 0}, "greater than or equal to 1"),
    ],
)
def test_a_bad_first_phase_is_refused(make_config, settings, message):
    with pytest.raises(ValidationError, match=message):
        make_config(policy={"name": "surge-cast"} | settings)
