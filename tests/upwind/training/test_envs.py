import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import upwind.envs  # noqa: F401
from upwind import InputError


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [("Fly", {}), ("Fly", {"condition": ["sparser", "switch-many"]}), ("Rover", {"config": "default"})],
)
def test_gymnasiums_checker_passes(name, options):
    env = gymnasium.make(f"upwind/{name}-v0", **options)
    check_env(env.unwrapped)
    observation, _ = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(1000):
        assert observation in env.observation_space
        observation, _, terminated, truncated, info = env.step(env.action_space.sample())
        if terminated or truncated:
            break
    assert "is_success" in info


@pytest.mark.parametrize("name", ["Fly", "Rover"])
def test_vector_episodes_restart_on_the_next_step_and_repeat_from_a_seed(name):
    totals = []
    for _ in range(2):
        envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(f"upwind/{name}-v0", 40))
        envs.reset(seed=3)
        envs.action_space.seed(0)
        ended, total = np.zeros(40, bool), 0.0
        for _ in range(320):
            observations, rewards, terminated, truncated, _ = envs.step(envs.action_space.sample())
            assert observations in envs.observation_space
            assert not rewards[ended].any()
            assert not (terminated & truncated).any()
            ended, total = terminated | truncated, total + rewards.sum()
        assert envs.episode_count >= 15
        totals.append(total)
    assert totals[0] == totals[1]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="did you mean 'switch-once'"):
        gymnasium.make("upwind/Fly-v0", condition="switch_once")
    envs = gymnasium.make_vec("upwind/Fly-v0", 4)
    envs.reset()
    for actions in (np.zeros((3, 2)), np.zeros((2, 4)), np.full((4, 2), np.nan)):
        with pytest.raises(InputError, match="needs 2 actions"):
            envs.step(actions)
