"""Finding the way home by smell (Adorisio 2018, chapter 4)."""
