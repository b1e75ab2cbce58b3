"""Lattice worlds: their geometry, their rate of hits, and episodes in them."""
