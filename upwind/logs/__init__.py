"""Mission logs: their format, and writing, reading and exporting them."""
