"""Tasks for reinforcement learning: many agents at once, stepped in numba."""
