"""A stock Stable-Baselines3 PPO agent learns on the fly's environment. It needs `stable-baselines3`.

python benchmarks/stable_baselines.py
"""

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import upwind.envs  # noqa: F401

torch.set_num_threads(1)
envs = VecNormalize(make_vec_env("upwind/Fly-v0", 8, seed=10_000, env_kwargs={"farthest_start": 3}))
agent = PPO("MlpPolicy", envs, n_steps=256, batch_size=256, seed=0, device="cpu")
for _ in range(5):
    agent.learn(40_000, reset_num_timesteps=False)
    print(f"{agent.num_timesteps:7} steps: {np.mean(agent.ep_success_buffer):.0%} of the last 100 got home")
