"""The classical estimators: rarefaction, Chao, Hill numbers."""
