"""Everything between samples and a command. No I/O, and no knowledge of the true plume."""
