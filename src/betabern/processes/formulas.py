"""Closed forms of the three-parameter beta process, for each unit of continuous mass.

With concentration c and discount σ (σ < 1, c > −σ) the weights have intensity

    ν(dp) = Γ(1+c) / [Γ(1−σ) Γ(c+σ)] · p^(−1−σ) (1−p)^(c+σ−1) dp.

Every function broadcasts, and trusts its arguments.
"""

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats
from betabern.numerics.rising import log_rising


def _floats(*values: ArrayLike) -> list[Floats]:
    return [np.asarray(value, dtype=float) for value in values]


def log_arrival_rate(n: ArrayLike, c: ArrayLike, sigma: ArrayLike) -> Floats:
    """ln[(c+σ)ₙ / (c+1)ₙ]: the log of the mean number of new features in unit n + 1."""
    n, c, sigma = _floats(n, c, sigma)
    return log_rising(c + sigma, 1 - sigma) - log_rising(c + sigma + n, 1 - sigma)


def expected_new(n: ArrayLike, m: ArrayLike, c: ArrayLike, sigma: ArrayLike) -> Floats:
    """g(n+m) − g(n): the mean number of features in m more units that the first n lacked.

    >>> float(expected_new(0, 3, 1, 0).round(6))  # 1 + 1/2 + 1/3
    1.833333
    """
    n, m, c, sigma = _floats(n, m, c, sigma)
    # The form below is smooth in σ, so a vanishing σ gives the digamma limit at zero.
    sigma = np.where(np.abs(sigma) < 1e-100, 1e-100, sigma)
    # The first unit is split off so that c + n + 1 is positive where c is not.
    start, rest = c + n + 1, np.maximum(m - 1, 0)
    change = log_rising(start + rest, sigma) - log_rising(start, sigma)
    # Where `start` dwarfs the rest those two cancel, but there (x)_σ ≈ (x + (σ−1)/2)^σ.
    is_far = start > 1e6 * np.maximum(rest + 1, np.abs(sigma))
    near = sigma * np.log1p(rest / np.maximum(start + (sigma - 1) / 2, 1))
    growth = np.expm1(np.where(is_far, near, change)) / sigma
    later = np.exp(log_arrival_rate(n + 1, c, sigma)) * start * growth
    return np.where(m > 0, np.exp(log_arrival_rate(n, c, sigma)) + later, 0.0)


def log_pattern_rate(n: ArrayLike, r: ArrayLike, c: ArrayLike, sigma: ArrayLike) -> Floats:
    """ln w(n, r): the log of the mean number of features shown by exactly r given units of n.

    w(n, r) = (1−σ)ᵣ₋₁ (c+σ)ₙ₋ᵣ / (c+1)ₙ₋₁, for 1 ≤ r ≤ n.
    """
    n, r, c, sigma = _floats(n, r, c, sigma)
    return (
        log_arrival_rate(n - r, c, sigma)
        + log_rising(1 - sigma, r - 1)
        - log_rising(c + 1 + n - r, r - 1)
    )


def log_choose(n: ArrayLike, r: ArrayLike) -> Floats:
    """ln C(n, r), for 0 ≤ r ≤ n."""
    n, r = _floats(n, r)
    r = np.minimum(r, n - r)
    return log_rising(n - r + 1, r) - log_rising(1, r)
