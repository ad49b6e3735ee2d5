"""Special functions and compiled kernels."""
