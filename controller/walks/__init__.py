"""Ways to move with nothing to smell, shared by the policies and the papers."""
