"""Cells, and the numbers and dates that they spell."""
