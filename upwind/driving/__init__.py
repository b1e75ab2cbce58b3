"""Missions on real ports: the operator, the live view and the run itself."""
