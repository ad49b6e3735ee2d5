"""Several populations at once."""
