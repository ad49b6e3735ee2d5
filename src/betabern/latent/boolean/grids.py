"""The values that activities, base rates and weights may take, and their priors.

A state holds indices into these grids, so that a sweep looks up every exponential in a table.
"""

import numpy as np
from scipy.special import log_softmax

from betabern.common.checks import Floats, Ints

STEP = np.log(2) / 8
"""Neighbouring activities, and neighbouring base rates, differ by this much in their logs."""

USUAL = 40
"""The index of the activity 1."""

ACTIVITIES = np.exp(STEP * np.arange(-USUAL, 33))
BASE_RATES = np.exp(STEP * np.arange(-176, 33))
WEIGHTS = np.array(
    [0, 0.004, 0.01, 0.02, 0.04, 0.07, 0.11, 0.17, 0.26, 0.38, 0.55, 0.8, 1.3, 2.2, 3.8, 8]
)


def _silence(rates: Floats) -> Floats:
    """The probability that a cause gives no 1. Sweeps divide by it, so it stays above 0."""
    return np.maximum(np.exp(-rates), 1e-15)


BASE_SILENCE = _silence(np.append(BASE_RATES * ACTIVITIES[0], BASE_RATES[-1] * ACTIVITIES[1:]))
"""By the sum of the indices of the activity and the base rate."""

WEIGHT_SILENCE = _silence(np.outer(ACTIVITIES, WEIGHTS))
"""By the index of the activity, and then that of the weight."""

_SHAPES, _MEANS = (
    grid.reshape(-1, 1) for grid in np.meshgrid(np.geomspace(0.1, 12, 8), BASE_RATES[40:192:2])
)
BASE_LOG_PRIORS = log_softmax(_SHAPES * (np.log(BASE_RATES) - BASE_RATES / _MEANS), axis=1)
"""The gamma laws that the base rates may follow, all equally likely, × base rates."""

WEIGHT_COUNTS = np.append(2.0, np.full(len(WEIGHTS) - 1, 0.5))
"""The Dirichlet prior on how often each weight occurs."""

SPREADS = np.append(0, np.geomspace(0.05, 2.5, 40))
"""The standard deviations that the log of the activity may have, all equally likely."""

ACTIVITY_LOG_PRIORS = log_softmax(
    -0.5 * (np.log(ACTIVITIES) / np.maximum(SPREADS, 1e-4)[:, None]) ** 2, axis=1
)
"""Spreads × activities."""


def broad_law(mean: float) -> int:
    """A law of base rates with about this mean, and wide enough to let features replace them."""
    return int(np.abs(np.log([_SHAPES / 0.4, _MEANS / mean])).sum(axis=0).argmin())


def nearest(grid: Floats, values: Floats) -> Ints:
    """The indices of the activities, or of the base rates, that are nearest to these values."""
    steps = np.log(np.maximum(values, grid[0]) / grid[0]) / STEP
    return np.minimum(steps.round().astype(np.int64), len(grid) - 1)
