import math
import random

import pytest

from upwind import Command, Controller, Event, Gas, InputError, Pose, Wind
from upwind.sim.robot import Robot


class Rig:
    """A controller and a robot in clean air. `spoil` may change each tick's samples."""

    def __init__(self, config, start=(5, 3, 0)):
        self.controller = Controller(config)
        self.robot = Robot(config.robot, start)
        self.rate_hz = config.rate_hz
        self.ticks = 0
        self.rng = random.Random(0)

    @property
    def t(self):
        return self.ticks / self.rate_hz

    def run(self, seconds, spoil=lambda samples: samples):
        commands = []
        for _ in range(round(seconds * self.rate_hz)):
            t = self.t
            wind = Wind(
                t, "vane", math.cos(self.robot.pose[2]) - self.robot.motion.v, -math.sin(self.robot.pose[2])
            )
            samples = [Gas(t, "nose", self.rng.gauss(100, 1)), wind, Pose(t, *self.robot.pose)]
            self.robot.target = self.controller.step(t, spoil(samples))
            commands.append(self.robot.target)
            self.robot.advance(1 / self.rate_hz)
            self.ticks += 1
        return commands

    def use_policy(self, decide):
        self.controller.task.policy.decide = decide


@pytest.fixture
def moving(make_config):
    rig = Rig(make_config())
    assert rig.run(8)[-1] != (0, 0)
    return rig


def test_nothing_moves_until_the_sensor_is_warm(make_config):
    rig = Rig(
        make_config(sensors={"nose": {"measures": "gas", "warmup_s": 30}, "vane": {"measures": "wind"}})
    )
    assert set(rig.run(30)) == {(0, 0)}
    assert rig.controller.status == "warming_up"
    assert rig.run(2)[-1] != (0, 0)


@pytest.mark.parametrize(("index", "name"), [(0, "nose"), (1, "vane"), (2, "pose")])
def test_a_silent_stream_holds_within_half_a_second_and_resumes(moving, index, name):
    commands = moving.run(2, lambda samples: samples[:index] + samples[index + 1 :])
    assert set(commands[3:]) == {(0, 0)}
    assert (moving.controller.status, moving.controller.reason) == ("holding", f"{name} is silent")
    assert moving.run(1)[-1] != (0, 0)


def test_a_repeated_sample_is_not_a_fresh_one(moving):
    frozen = Gas(moving.t, "nose", 100.0)
    assert moving.run(1, lambda samples: [frozen, *samples[1:]])[-1] == (0, 0)


def test_a_slow_sensor_is_allowed_three_periods(make_config):
    rig = Rig(make_config())
    rig.use_policy(lambda now: Command(0, 1))
    assert (0, 0) not in rig.run(20.1, lambda samples: samples[rig.ticks % 10 > 0 :])[130:]
    commands = rig.run(4, lambda samples: samples[1:])
    assert commands[20] != (0, 0)
    assert set(commands[28:]) == {(0, 0)}


@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e300])
@pytest.mark.parametrize(("index", "field"), [(0, "value"), (1, "u"), (2, "x"), (2, "yaw"), (2, "sigma")])
def test_a_value_that_is_not_finite_holds_and_leaves_no_trace(moving, index, field, bad):
    def spoil(samples):
        samples[index] = samples[index]._replace(**{field: bad})
        return samples

    assert set(moving.run(1, spoil)) == {(0, 0)}
    assert moving.controller.status == "holding"
    assert moving.run(3)[-1] != (0, 0)
    assert all(map(math.isfinite, moving.controller.estimate))


def test_a_lasting_fault_ends_the_mission_for_good(moving):
    moving.run(16, lambda samples: samples[1:])
    assert moving.controller.failed
    assert set(moving.run(2)) == {(0, 0)}


@pytest.mark.parametrize("decide", [lambda now: 1 / 0, lambda now: Command(math.nan, 0), lambda now: None])
def test_a_broken_policy_holds(moving, decide):
    moving.use_policy(decide)
    assert set(moving.run(0.5)) == {(0, 0)}
    assert moving.controller.reason.startswith("the policy")


def test_a_policys_error_is_placed_in_its_own_file(moving):
    def decide(now):
        return now.navigator.steer(now.pose, None)

    moving.use_policy(decide)
    moving.run(0.1)
    assert moving.controller.reason.endswith(f"at test_safety.py, line {decide.__code__.co_firstlineno + 1}")
    moving.use_policy(lambda now: None)
    moving.run(0.1)
    assert moving.controller.reason == "the policy returned no command"


@pytest.mark.parametrize("rate_hz", [5, 50])
@pytest.mark.parametrize("seed", range(4))
def test_no_policy_can_speed_or_touch_a_wall(make_config, rate_hz, seed):
    arena = {"polygon": [[0, 0], [7, 0], [7, 4], [3, 5], [0, 2]], "holes": [[[2, 1], [3, 1], [2.5, 2.5]]]}
    rig = Rig(make_config(arena=arena, rate_hz=rate_hz, robot={"max_speed": 1.2}))
    rig.use_policy(
        lambda now: Command(
            (rng := random.Random(f"{seed} {now.t // 2}")).choice([9, 9, -9]), rng.gauss(0, 1)
        )
    )
    for _ in range(60 * rate_hz):
        (command,) = rig.run(1 / rate_hz)
        assert abs(command.v) <= 1.2
        assert abs(command.w) <= 1.5
        assert rig.controller.arena.clearance(*rig.robot.pose[:2]) >= 0.2
    assert rig.robot.path_m > 5


def test_the_fence_allows_for_an_uncertain_pose(moving):
    moving.robot.pose = (5, 3, 0)
    moving.use_policy(lambda now: Command(1, 0))
    moving.run(20, lambda samples: [*samples[:2], samples[2]._replace(sigma=0.5)])
    assert 8.5 < moving.robot.pose[0] <= 8.8


def test_a_robot_outside_the_arena_holds(make_config):
    rig = Rig(make_config(), start=(11, 3, 0))
    assert set(rig.run(8)) == {(0, 0)}
    assert "outside" in rig.controller.reason


def test_a_reading_beyond_the_ceiling_stops_it_for_good(make_config):
    rig = Rig(
        make_config(sensors={"nose": {"measures": "gas", "stop_above": 500}, "vane": {"measures": "wind"}})
    )
    rig.run(8)
    assert set(rig.run(0.1, lambda samples: [samples[0]._replace(value=501), *samples[1:]]) + rig.run(3)) == {
        (0, 0)
    }
    assert rig.controller.failed


def test_after_a_bump_it_backs_off_and_blocks_the_spot(moving):
    x, y, yaw = moving.robot.pose
    moving.robot.motion = moving.robot.target = Command(0, 0)
    commands = moving.run(0.1, lambda samples: [*samples, Event(moving.t, "bump")]) + moving.run(1.7)
    assert commands[0] == (0, 0)
    assert commands[-1].v < 0
    assert moving.controller.arena.clearance(x + 0.35 * math.cos(yaw), y + 0.35 * math.sin(yaw)) < 0


def test_the_operator_can_pause_for_long_and_stop(moving):
    moving.run(0.1, lambda samples: [*samples, Event(moving.t, "pause")])
    assert set(moving.run(30)) == {(0, 0)}
    assert moving.run(1, lambda samples: [*samples, Event(moving.t, "resume")])[-1] != (0, 0)
    assert moving.run(0.1, lambda samples: [*samples, Event(moving.t, "stop")]) == [(0, 0)]
    assert (moving.controller.status, moving.controller.reason) == ("not_found", "stopped by the operator")


def test_mistakes_in_the_calling_program_are_named(moving):
    with pytest.raises(InputError, match="no gas sensor 'noes'; did you mean 'nose'"):
        moving.controller.step(moving.t, [Gas(moving.t, "noes", 1)])
    with pytest.raises(InputError, match="backwards"):
        moving.controller.step(0, [])


def test_a_misspelt_event_is_not_ignored(moving):
    with pytest.raises(InputError, match="did you mean 'stop'"):
        moving.controller.step(moving.t, [Event(moving.t, "Stop")])


def test_an_arena_too_small_for_the_robot_is_named(make_config):
    rig = Rig(make_config(arena={"bounds": [0, 0, 0.5, 0.3]}), start=(0.25, 0.15, 0))
    assert set(rig.run(6)) == {(0, 0)}
    assert "no room" in rig.controller.reason
