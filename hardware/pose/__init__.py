"""One pose from wheel counts, fixes and satellites."""
