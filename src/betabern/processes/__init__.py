"""Measures, and the binomial, Bernoulli and beta processes."""
