"""Shipped scenarios and robots."""
