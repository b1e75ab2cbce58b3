"""`upwind train`: recurrent PPO. Only `model`, `ppo` and `session` need torch."""
