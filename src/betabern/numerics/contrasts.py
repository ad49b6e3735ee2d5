"""The law of the difference, and of the log of the ratio, of two independent Betas.

With g the identity or the log, P(g(W) − g(N) ≤ δ) = ∫₀¹ P(g(W) ≤ g(Q(p)) + δ) dp, where Q is the
quantile function of N. Taking the narrower of the two as N keeps the integrand smooth. It is
singular only at the ends of the range in which the two overlap, which the tanh-sinh rule allows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from betabern.numerics.beta_quantiles import logit_quantile
from betabern.numerics.elementwise import Floats, Ints
from betabern.numerics.incomplete_beta import logit_cdf
from betabern.numerics.roots import secant_roots

_NEGLIGIBLE = 1e-17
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


def probit(p: Floats) -> Floats:
    """The normal deviate of p, kept finite. On this scale a cdf is nearly straight."""
    return special.ndtri(np.clip(p, 1e-20, 1 - 1e-16))


def contrast_cdf(scale: Scale, a: Floats, b: Floats, c: Floats, d: Floats, delta: Any) -> Floats:
    """P(g(X) − g(Y) ≤ δ), for X ~ Beta(a, b) and Y ~ Beta(c, d). The arguments broadcast."""
    a, b, c, d, delta = np.broadcast_arrays(a, b, c, d, delta)
    swapped, shapes = _wider_first(scale, a.ravel(), b.ravel(), c.ravel(), d.ravel())
    limits = np.where(swapped, -1, 1) * delta.ravel()
    below = _Contrast(scale, *shapes).cdf(limits, np.arange(len(limits)))
    return np.clip(np.where(swapped, 1 - below, below), 0, 1).reshape(a.shape)


def _wider_first(scale: Scale, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[Any, Any]:
    """Whether the two Betas had to be swapped, and their four shapes after that."""
    swapped = scale.variance(a, b) < scale.variance(c, d)
    return swapped, [np.where(swapped, *pair) for pair in ((c, a), (d, b), (a, c), (b, d))]


def contrast_interval(
    scale: Scale, a: Floats, b: Floats, c: Floats, d: Floats, level: float
) -> tuple[Floats, Floats]:
    """The equal-tailed interval of g(X) − g(Y), for X ~ Beta(a, b) and Y ~ Beta(c, d)."""
    swapped, (a, b, c, d) = _wider_first(scale, a, b, c, d)
    tail = (1 - level) / 2
    # Each row is a probability p: g(W) at its p-th quantile from below, and −g(N) likewise.
    outer, inner = tail / 2, np.sqrt(tail)
    p = np.array([0.5, tail, 1 - tail, outer, 1 - inner, inner, 1 - outer])[:, None]
    wide = scale.from_logit(logit_quantile(a, b, p))
    narrow = -scale.from_logit(-logit_quantile(d, c, p))
    # Falling below the sum of a row takes one of two events of probability p, and both are enough.
    floor, ceiling = (wide + narrow)[3:].reshape(2, -1)
    # The guess adds the two reaches from the medians as if they were standard deviations.
    reach = np.hypot(wide[1:3] - wide[0], narrow[1:3] - narrow[0]) * [[-1], [1]]
    guess, deviate = (wide[0] + narrow[0] + reach).ravel(), special.ndtri(p[1:3]).repeat(len(a))
    law = _Contrast(scale, *np.tile([a, b, c, d], 2))

    def residual(delta: Floats, rows: Ints) -> Floats:
        return probit(law.cdf(delta, rows)) - deviate[rows]

    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = secant_roots(residual, guess, reach.ravel() / deviate, floor, ceiling).reshape(
            2, -1
        )
    return np.where(swapped, -high, low), np.where(swapped, -low, high)


class _Contrast:
    """The laws of g(W) − g(N), for W ~ Beta(a, b) and N ~ Beta(c, d), one a row."""

    def __init__(self, scale: Scale, *shapes: Floats) -> None:
        self._scale, self._shapes = scale, np.array(shapes)[..., None]
        self._cuts = np.full((len(shapes[0]), 3), np.nan)
        self._nodes = np.empty((len(shapes[0]), 2, len(_NODES)))

    def cdf(self, delta: Floats, rows: Ints) -> Floats:
        """P(g(W) − g(N) ≤ δ) for these rows."""
        scale, delta, (a, b, c, d) = self._scale, delta[:, None], self._shapes[:, rows]
        first, last = scale.to_logit(scale.floor - delta), scale.to_logit(scale.ceiling - delta)
        # A cut at the mean puts the leap of a U-shaped quantile function at the end of a piece.
        middle = np.clip(np.log(c / d), first, last)
        cuts = logit_cdf(c, d, np.concatenate([first, middle, last], axis=-1))
        cuts[cuts < _NEGLIGIBLE] = 0
        reach = scale.to_logit(self._nodes_between(cuts, rows) + delta[..., None])
        inside = logit_cdf(a[..., None], b[..., None], reach) @ _WEIGHTS * np.diff(cuts)
        return inside.sum(axis=-1) + (1 - cuts[:, -1])

    def _nodes_between(self, cuts: Floats, rows: Ints) -> Floats:
        """g(N) at the nodes. Most cuts do not move with δ, and their nodes are kept."""
        moved = (cuts != self._cuts[rows]).any(axis=1)
        stale, cuts = rows[moved], cuts[moved]
        p = np.clip(cuts[:, :-1, None] + np.diff(cuts)[..., None] * _NODES, _NEGLIGIBLE, 1 - 1e-16)
        c, d = self._shapes[2:, stale, None]
        self._cuts[stale] = cuts
        self._nodes[stale] = self._scale.from_logit(logit_quantile(c, d, p))
        return self._nodes[rows]
