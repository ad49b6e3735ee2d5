"""Real data as a sum of sparse, real-weighted factors."""
