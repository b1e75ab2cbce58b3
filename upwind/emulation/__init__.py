"""Simulated devices that speak real bytes, for `upwind hil`; see docs/hil.md."""
