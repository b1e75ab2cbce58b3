"""A stock Stable-Baselines3 PPO agent learns on the fly's environment. It needs `stable-baselines3`.

python benchmarks/stable_baselines.py
"""

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import upwind.envs  # noqa: F401

torch.set_num_threads(1)
options = {"farthest_start": 3, "render_mode": None}
envs = VecNormalize(VecFrameStack(make_vec_env("upwind/Fly-v0", 16, seed=10_000, env_kwargs=options), 4))
agent = PPO("MlpPolicy", envs, n_steps=256, batch_size=512, stats_window_size=500, seed=0, device="cpu")
for steps in [8192, *[122_880] * 5]:
    agent.learn(steps, reset_num_timesteps=False)
    episodes = agent.ep_success_buffer
    print(f"{agent.num_timesteps:7} steps: {np.mean(episodes):.0%} of the last {len(episodes)} got home")
