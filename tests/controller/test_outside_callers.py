import math

import numpy as np
import pytest

from upwind import Controller, Gas, InputError, Pose, Wind, load_config
from upwind.sim.robot import Robot


def drive(config, start, number=float, seed=0):
    controller, robot, rng = Controller(config, seed), Robot(config.robot, start), np.random.default_rng(0)
    for tick in range(120):
        t, yaw = number(tick / 10), robot.pose[2]
        wind = Wind(t, "vane", number(math.cos(yaw) - robot.motion.v), number(-math.sin(yaw)))
        gas = Gas(t, "nose", number(rng.normal(100)))
        robot.target = controller.step(t, [gas, wind, Pose(t, *map(number, robot.pose))])
        robot.advance(0.1)
    return controller, robot


def test_numpy_scalars_act_as_plain_numbers(make_config):
    _, plain = drive(make_config(), (5, 3, 0), lambda value: float(np.float32(value)), 1)
    _, given = drive(make_config(), (5, 3, 0), np.float32, np.int64(1))
    assert given.pose == plain.pose != (5, 3, 0)


@pytest.mark.parametrize("start", [(10, 3, 0), (0, 3, 0), (5, 0, 1.5), (0, 0, 0.5)])
def test_a_start_on_the_fence_neither_hangs_nor_leaves_the_arena(make_config, start):
    controller, robot = drive(make_config(), start)
    assert controller.arena.clearance(*robot.pose[:2]) >= 0


def test_only_a_pose_sensor_may_be_named_pose():
    with pytest.raises(InputError, match="kept for the robot's pose"):
        load_config("default", ["sensors.pose.measures=gas"])


def test_a_policy_may_give_a_goal_in_whole_numbers(make_config):
    assert Controller(make_config()).task.navigator.route((2, 2), (5, 3)) == [(5, 3)]
