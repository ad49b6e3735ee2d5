"""Latent-feature models as scikit-learn estimators."""
