"""Find where a smell comes from."""
