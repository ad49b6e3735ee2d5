"""Random cases over wide ranges. Each function draws one, and returns its errors against mpmath."""

import mpmath as mp
import numpy as np

from betabern import Beta, BetaBinomial, expected_loss, prob_greater
from tests.numerics import oracle
from tests.numerics.oracle import error, log_uniform

RANGES = {
    "small": (1e-3, 30),
    "everyday": (0.3, 1e5),
    "large": (1e3, 1e19),
    "wide": (1e-10, 1e19),
}


def _probability(rng):
    """Half from the body of a distribution, and half from its far tails."""
    return rng.uniform() if rng.random() < 0.5 else log_uniform(rng, 1e-290, 0.1)


def _point(rng, law):
    """Mostly a quantile, and now and then a point that may be far past where a tail underflows."""
    if rng.random() < 0.2:
        return rng.uniform() ** rng.choice([1, 30]) * getattr(law, "n", 1)
    return (law.ppf if rng.random() < 0.5 else law.isf)(_probability(rng))


def _tail_errors(law, x, tails):
    truths = zip(("cdf", "sf", "logcdf", "logsf"), (*tails, *oracle.logs(tails)), strict=True)
    return {name: error(getattr(law, name)(x), truth) for name, truth in truths}


def beta_values(rng, shapes):
    a, b = log_uniform(rng, *shapes, 2)
    law = Beta(a, b)
    x = np.clip(_point(rng, law), 5e-324, 1 - 2**-53)
    density = oracle.beta_logpdf(a, b, x)
    errors = _tail_errors(law, x, oracle.beta_tails(a, b, x))
    errors["logpdf"] = float(abs(law.logpdf(x) - density) / max(1, abs(density)))
    return (a, b, x), errors


def beta_quantiles(rng, shapes):
    a, b = log_uniform(rng, *shapes, 2)
    q, upper = _probability(rng), int(rng.integers(2))
    x = Beta(a, b).isf(q) if upper else Beta(a, b).ppf(q)
    return (a, b, q, upper), {"isf" if upper else "ppf": _quantile_error(a, b, x, q, upper)}


def _quantile_error(a, b, x, q, upper):
    """The least of a few bounds that the true quantile is within, relative to x."""
    for bound in (1e-14, 1e-13, 1e-12, 1e-11, 1e-9):
        ends = (x * (1 - bound) - 1e-305, x * (1 + bound) + 1e-305)
        tails = [
            oracle.beta_tails(a, b, end)[upper] if 0 < end < 1 else int((end >= 1) != upper)
            for end in ends
        ]
        if min(tails) <= q <= max(tails):
            return bound
    return 1.0


def beta_binomial_values(rng, shapes):
    a, b = log_uniform(rng, *shapes, 2)
    n = int(log_uniform(rng, 1, 1e15 if rng.random() < 0.5 else 1e4))
    law = BetaBinomial(n, a, b)
    k = int(_point(rng, law))
    mass = oracle.logpmf(k, n, a, b)
    errors = {"logpmf": error(law.logpmf(k), mass), "pmf": error(law.pmf(k), mp.exp(mass))}
    k = min(k, n - 1)
    return (n, a, b, k), errors | _tail_errors(law, k, oracle.order(a, b, k + 1, n - k))


def pairs(rng, shapes):
    a, b, c, d = log_uniform(rng, *shapes, 4)
    if rng.random() < 0.7:  # independent shapes seldom overlap
        spread = min(np.sqrt(1 / a + 1 / b + 1 / c + 1 / d), 0.3)
        d = np.clip(b * c / a * np.exp(spread * rng.normal(0, rng.choice([1, 10]))), *shapes)
    x, y = Beta(a, b), Beta(c, d)
    below, above = oracle.order(a, b, c, d)
    return (a, b, c, d), {
        "prob_greater": max(error(prob_greater(y, x), below), error(prob_greater(x, y), above)),
        "expected_loss": error(expected_loss(x, y), oracle.loss(a, b, c, d)),
    }


SWEEPS = (beta_values, beta_quantiles, beta_binomial_values, pairs)


def worst_errors(sweep, shapes, cases, seed=0):
    """For each method, its greatest error and the case that gave it."""
    rng, worst = np.random.default_rng(seed), {}
    for _ in range(cases):
        case, errors = sweep(rng, shapes)
        for name, value in errors.items():
            worst[name] = max(worst.get(name, (0.0, ())), (np.nan_to_num(value, nan=1), case))
    return worst
