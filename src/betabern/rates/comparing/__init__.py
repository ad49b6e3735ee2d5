"""Which of several arms has the best rate."""
