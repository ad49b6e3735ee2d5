"""The fixed random numbers behind a fit, so that the same data always give the same forecast."""

import zlib
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from betabern.common.checks import Floats, Ints

N_DRAWS = 2048


@cache
def normals(purpose: str, columns: int = 1) -> Floats:
    """Draws × columns of standard normals. Each column has one value in each equal-chance slice."""
    rng = np.random.default_rng(zlib.crc32(purpose.encode()))
    slices = ndtri((np.arange(N_DRAWS) + 0.5) / N_DRAWS)
    values = rng.permuted(np.tile(slices, (columns, 1)), axis=1).T
    values.flags.writeable = False
    return values


def normal(purpose: str) -> Floats:
    """One standard normal a draw."""
    return normals(purpose)[:, 0]


def uniform(purpose: str) -> Floats:
    """One uniform a draw."""
    return ndtr(normal(purpose))


def resample(log_weights: Floats) -> Ints:
    """A position for each draw, each taken as often as its weight deserves, in rising order."""
    total = np.cumsum(np.exp(log_weights - log_weights.max()))
    return np.searchsorted(total, total[-1] * (np.arange(N_DRAWS) + 0.5) / N_DRAWS)


def poisson_quantile(means: Floats, scores: Floats) -> Floats:
    """The Poisson count at each normal score. With the score held, it rises with the mean.

    Means under 25 are summed exactly. Larger ones use the Cornish–Fisher series.
    """
    root = np.sqrt(np.maximum(means, 1.0))
    series = means + root * scores + (scores**2 + 2) / 6 - (scores**3 + 2 * scores) / (72 * root)
    counts = np.floor(series)
    open_ = np.flatnonzero(means < 25)
    mean, left = means[open_], ndtr(scores[open_])
    term, count = np.exp(-mean), 0
    while len(open_):
        counts[open_] = count
        left = left - term
        count += 1
        going = left > 0
        open_, mean, left = open_[going], mean[going], left[going]
        term = term[going] * mean / count
    return counts
