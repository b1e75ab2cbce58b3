"""Trained networks: their file format, their inputs, and running them without torch."""
