"""Forecasts of held-out units, and how they are scored."""
