"""The searcher on a lattice: its belief and its policies. Nothing here sees the true source."""
