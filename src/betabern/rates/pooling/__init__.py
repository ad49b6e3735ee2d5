"""Rates shrunk toward a prior that is fitted to them."""
