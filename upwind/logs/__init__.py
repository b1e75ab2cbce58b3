"""Mission logs and outside tables: writing, reading and replay."""
