"""Noisy estimates, one a group, drawn toward each other as far as their spread allows."""

import numpy as np
from scipy.special import softmax

from betabern.common.checks import Floats

_SCORES = np.linspace(-3, 4.5, 16)[:, None]  # of the log spread, whose prior is normal
_LOG_SPREAD_SD = 0.8


def spreads(median: float) -> tuple[Floats, Floats]:
    """A column of possible variances between groups, and the log prior of each."""
    return (median * np.exp(_LOG_SPREAD_SD * _SCORES)) ** 2, -(_SCORES[:, 0] ** 2) / 2


def shrink(estimates: Floats, variances: Floats, spread: float) -> tuple[Floats, Floats]:
    """The posterior mean and variance of each group's value, if the values are normal.

    Their mean and deviation are integrated out; `spread` is the deviation's prior median.

    >>> shrink(np.array([0.0, 2.0, 9.0]), np.array([1e-4, 1e-4, 1e4]), 0.3)[0].round(1).tolist()
    [0.0, 2.0, 1.0]
    """
    between, log_prior = spreads(spread)
    precision = 1 / (variances + between)
    total = precision.sum(axis=1, keepdims=True)
    centre = (precision * estimates).sum(axis=1, keepdims=True) / total
    fit = np.log(precision) - precision * (estimates - centre) ** 2
    weights = softmax(log_prior + (fit.sum(axis=1) - np.log(total[:, 0])) / 2)
    kept = between * precision
    means = centre + kept * (estimates - centre)
    mean = weights @ means
    return mean, weights @ (between * (1 - kept) + (1 - kept) ** 2 / total + (means - mean) ** 2)
