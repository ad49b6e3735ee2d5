"""Errors, argument checks, and the table that results print through."""
