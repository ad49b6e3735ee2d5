"""Presences that stay in a query engine. It does the counting, and only summaries come back."""
