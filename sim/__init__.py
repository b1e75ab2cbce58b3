"""Simulated wind, plumes, sensors and robots."""
