"""Simulated and replayed missions, and the result and picture that every mission has."""
