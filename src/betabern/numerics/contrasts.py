"""Quantiles of the difference, and of the log of the ratio, of two independent Betas.

With g the identity or the log, P(g(W) − g(N) ≤ δ) = ∫₀¹ P(g(W) ≤ g(Q(p)) + δ) dp, where Q is the
quantile function of N. Taking the narrower of the two as N keeps the integrand smooth. It is
singular only at the ends of the range in which the two overlap, which the tanh-sinh rule allows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.optimize.elementwise import find_root

from betabern.numerics.beta_quantiles import logit_quantile
from betabern.numerics.incomplete_beta import logit_cdf

Floats = NDArray[np.float64]

_STEP = 1 / 10
_GRID = np.arange(-31, 32) * _STEP
_NODES = special.expit(np.pi * np.sinh(_GRID))
_WEIGHTS = _STEP * np.pi * np.cosh(_GRID) * _NODES * _NODES[::-1]


@dataclass(frozen=True)
class Scale:
    """A rising function g of a probability, with the ends of its range."""

    from_logit: Callable[[Floats], Floats]
    to_logit: Callable[[Floats], Floats]
    variance: Callable[[Floats, Floats], Floats]
    floor: float
    ceiling: float


def _log_to_logit(log_x: Floats) -> Floats:
    log_x = np.minimum(log_x, 0)
    with np.errstate(divide="ignore"):
        return log_x - np.log(-np.expm1(log_x))


DIFFERENCE = Scale(
    special.expit,
    lambda x: special.logit(np.clip(x, 0, 1)),
    lambda a, b: a / (a + b) * b / (a + b) / (a + b + 1),
    floor=0.0,
    ceiling=1.0,
)
LOG_RATIO = Scale(
    special.log_expit,
    _log_to_logit,
    lambda a, b: b / (a + b) * (1 / a + 1 / a**2),  # within a small factor, which is enough
    floor=-np.inf,
    ceiling=0.0,
)


def contrast_interval(
    scale: Scale, a: Floats, b: Floats, c: Floats, d: Floats, level: float
) -> tuple[Floats, Floats]:
    """The equal-tailed interval of g(X) − g(Y), for X ~ Beta(a, b) and Y ~ Beta(c, d)."""
    swapped = scale.variance(a, b) < scale.variance(c, d)
    a, b, c, d = (np.where(swapped, *pair) for pair in ((c, a), (d, b), (a, c), (b, d)))
    tail = (1 - level) / 2

    def bound(p: float) -> Floats:
        """g(W) at its p-th quantile from below, less g(N) at its p-th from above."""
        wide, narrow = logit_quantile(a, b, p), -logit_quantile(d, c, p)
        return scale.from_logit(wide) - scale.from_logit(narrow)

    # Falling below bound(p) takes one of two events of probability p, and both are enough.
    outer, inner = tail / 2, np.sqrt(tail)
    brackets = np.array([[bound(outer), bound(1 - inner)], [bound(inner), bound(1 - outer)]])
    targets = np.array([[tail], [1 - tail]])
    width = brackets[1] - brackets[0]

    def residual(share: Floats, start: Floats, width: Floats, p: Floats, *shapes: Floats) -> Floats:
        # On the probit scale the cdf is nearly straight, which saves the search some steps.
        cdf = np.clip(_cdf(scale, start + share * width, *shapes), 1e-20, 1 - 1e-16)
        return special.ndtri(cdf) - special.ndtri(p)

    root = find_root(
        residual,
        (0.0, 1.0),
        args=(brackets[0], width, targets, a, b, c, d),
        tolerances={"xatol": 1e-12, "fatol": 1e-11},
    )
    # Where the bracket has collapsed to within rounding, the root is its better end.
    better_end = np.argmin(np.abs(root.f_bracket), axis=0)
    low, high = brackets[0] + width * np.where(root.success, root.x, better_end)
    return np.where(swapped, -high, low), np.where(swapped, -low, high)


def _cdf(scale: Scale, delta: Floats, *shapes: Floats) -> Floats:
    """P(g(W) − g(N) ≤ δ), for W ~ Beta(a, b) and N ~ Beta(c, d)."""
    delta, a, b, c, d = (each[..., None] for each in (delta, *shapes))
    first, last = scale.to_logit(scale.floor - delta), scale.to_logit(scale.ceiling - delta)
    # A cut at the mean puts the leap of a U-shaped quantile function at the end of a piece.
    middle = np.clip(np.log(c / d), first, last)
    cuts = logit_cdf(c, d, np.concatenate([first, middle, last], axis=-1))
    widths = np.diff(cuts)[..., None]
    p = np.clip(cuts[..., :-1, None] + widths * _NODES, 1e-17, 1 - 1e-16)
    delta, a, b, c, d = (each[..., None] for each in (delta, a, b, c, d))
    reach = scale.from_logit(logit_quantile(c, d, p)) + delta
    inside = (logit_cdf(a, b, scale.to_logit(reach)) * widths) @ _WEIGHTS
    return inside.sum(axis=-1) + (1 - cuts[..., -1])
