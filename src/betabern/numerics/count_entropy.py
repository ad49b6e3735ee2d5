"""The entropy of a beta-binomial count, in time that does not grow with n."""

import numpy as np
from scipy.special import expit

from betabern.numerics.beta_binomial import log_mass, quantile
from betabern.numerics.elementwise import Floats

_END = 2000
_PANELS = 100
_NEGLIGIBLE = 1e-25
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


def entropy(n: int, a: float, b: float) -> float:
    """−Σ P(k) ln P(k) over BetaBinomial(n, a, b)."""
    first, last = 0.0, float(n)
    if n > 3 * _END:
        # A count that is nearly certain has all its entropy in the little that is left.
        negligible = _NEGLIGIBLE * min(a, b) / (a + b)
        first, last = quantile(n, a, b, negligible, [False, True], 0)
    if last - first <= 3 * _END:
        hits = np.arange(first, last + 1)
        misses, weights = n - hits, np.ones(len(hits))
    else:
        hits, misses, weights = _summation_rule(n, first, last)
    logs = log_mass(a, b, hits, misses)
    masses = weights * np.exp(logs)
    return float(0.0 - masses @ logs / masses.sum())


def _summation_rule(n: int, first: float, last: float) -> tuple[Floats, Floats, Floats]:
    """Hits, misses and weights for the sum from `first` to `last` of a smooth function.

    The ends, where the mass can be steep, are summed term by term. Between them the sum is an
    integral, by the Euler–Maclaurin formula, and that is taken on the logit scale.
    """
    steps = np.arange(_END + 1.0)
    end_weights = np.ones(_END + 1)
    end_weights[-2:] = 1 - 1 / 24, 1 / 24  # the formula's first correction, as a difference

    start, stop = first + _END - 0.5, last - _END + 0.5
    half = (np.log1p((stop - start) / start) + np.log1p((stop - start) / (n - stop))) / _PANELS / 2
    offsets = (half * (2 * np.arange(_PANELS)[:, None] + 1 + _NODES)).ravel()
    logits = np.log(start / (n - start)) + offsets
    hits, misses = n * expit(logits), n * expit(-logits)
    weights = half * np.tile(_WEIGHTS, _PANELS) * hits * misses / n
    return (
        np.concatenate([first + steps, hits, last - steps]),
        np.concatenate([n - first - steps, misses, n - last + steps]),
        np.concatenate([end_weights, weights, end_weights]),
    )
