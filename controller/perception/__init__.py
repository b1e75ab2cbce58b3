"""From raw samples to a track, the true wind, and detections placed in the world."""
