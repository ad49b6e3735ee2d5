"""Real data as a sum of binary features."""
