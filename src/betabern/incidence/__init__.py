"""Which units showed which features, and the summaries that fits use."""
