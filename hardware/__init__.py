"""Serial transport, sensor drivers and robot bases."""
