"""The density and tails of Beta(a, b), on the unit interval and on the logit scale.

A point is x with y = 1 − x, of which the smaller is exact. The logit t = ln(x/y) has density
xᵃyᵇ/B(a, b), which is log-concave for all shapes, and the slope of its log is the excess ay − bx.
"""

import math

from betabern.numerics import expansions
from betabern.numerics.elementwise import Rows, elementwise
from betabern.numerics.kernels import fma, kernel
from betabern.numerics.saddle import deviance, log_complement, log_gamma_rest

EDGE = 600.0
"""Past this logit the density is exactly exponential in t, and x or y would soon underflow."""

Point = tuple[float, float, float]
"""x and y, held at the edge, and how far beyond the edge the logit is."""


@kernel
def from_logit(t: float) -> Point:
    """The point with logit t."""
    held = min(max(t, -EDGE), EDGE)
    odds = math.exp(-abs(held))
    small, large = odds / (1 + odds), 1 / (1 + odds)
    return (small, large, t - held) if t < 0 else (large, small, t - held)


@kernel
def from_value(x: float) -> Point:
    """The point x, for 0 < x < 1."""
    return (x, 1 - x, 0.0) if x > math.exp(-EDGE) else from_logit(math.log(x))


@kernel
def excess_at(a: float, b: float, x: float, y: float) -> float:
    """ay − bx, with all its digits even where the two nearly cancel."""
    total = a + b
    lost = min(a, b) - (total - max(a, b))
    return fma(-total, x, a) - lost * x if x < y else fma(total, y, -b) + lost * y


@kernel
def log_peak(a: float, b: float) -> float:
    """The greatest log-density of the logit, which is at x = a/(a + b)."""
    return log_gamma_rest(a + b) - log_gamma_rest(a) - log_gamma_rest(b)


@kernel
def log_drop(a: float, b: float, point: Point, excess: float) -> float:
    """How far the log-density of the logit is below its peak."""
    x, y, beyond = point
    drop = deviance(a, -excess, x * (1 + b / a)) + deviance(b, excess, y * (1 + a / b))
    return drop + (b * beyond if beyond > 0 else -a * beyond)


@kernel
def log_tails(a: float, b: float, point: Point, peak: float) -> tuple[float, float, float]:
    """The logs of the lower tail, the upper tail and the density of the logit."""
    x, y, beyond = point
    excess = excess_at(a, b, x, y)
    drop = log_drop(a, b, point, excess)
    mirrored = excess < x - y
    if mirrored:
        a, b, x, y, excess, beyond = b, a, y, x, -excess, -beyond

    if expansions.is_nearly_normal(min(a, b), drop):
        log_odds_ratio = math.log1p(excess / (b * x))
        near = math.log(expansions.edgeworth(a, b, math.inf, math.inf, log_odds_ratio))
    else:
        near = peak - drop + math.log(expansions.continued_fraction(a, b, x, excess, 0.0)[0])
        if near > expansions.LOG_NEARLY_ONE:
            near = a * (math.log(x) + beyond) + expansions.log_small_shape_factor(a, b, x, 0.0)
    far = log_complement(near)
    return (far, near, peak - drop) if mirrored else (near, far, peak - drop)


@elementwise(outputs=2)
def beta_log_tails(rows: Rows, results: Rows) -> None:
    """(a, b, x) → ln P(X ≤ x), ln P(X > x)."""
    for i in range(len(rows)):
        a, b, x = rows[i, 0], rows[i, 1], rows[i, 2]
        if 0 < x < 1:
            lower, upper, _ = log_tails(a, b, from_value(x), log_peak(a, b))
        elif math.isnan(x):
            lower = upper = x
        else:
            lower, upper = (-math.inf, 0.0) if x <= 0 else (0.0, -math.inf)
        results[i, 0], results[i, 1] = lower, upper


@elementwise(outputs=1)
def logit_cdf(rows: Rows, results: Rows) -> None:
    """(a, b, t) → P(logit X ≤ t)."""
    for i in range(len(rows)):
        a, b, t = rows[i, 0], rows[i, 1], rows[i, 2]
        results[i, 0] = math.exp(log_tails(a, b, from_logit(t), log_peak(a, b))[0])


@elementwise(outputs=1)
def beta_logpdf(rows: Rows, results: Rows) -> None:
    """(a, b, x) → the log-density."""
    for i in range(len(rows)):
        a, b, x = rows[i, 0], rows[i, 1], rows[i, 2]
        if not 0 <= x <= 1:
            value = x if math.isnan(x) else -math.inf
        elif a == 1:
            value = 0.0 if b == 1 else math.log(b) + (b - 1) * math.log1p(-x)
        elif b == 1:
            value = math.log(a) + (a - 1) * math.log(x)
        elif x == 0 or x == 1:
            value = math.inf if (a if x == 0 else b) < 1 else -math.inf
        else:
            point = from_value(x)
            drop = log_drop(a, b, point, excess_at(a, b, point[0], point[1]))
            value = log_peak(a, b) - drop - math.log(x) - math.log1p(-x)
        results[i, 0] = value
