"""Intervals for the true ranks of independent rates, from draws with a fixed seed."""

from statistics import NormalDist

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.rates.distributions.beta import Beta

_MOST_SIMULATED = 1000
_DRAWS = 10**6
_MOST_TABLES = 20_000


def rank_intervals(rates: Beta, rows: Ints, ends: Floats, level: float) -> Ints:
    """The two ends × rows, where the lowest rate has rank 1.

    Row i has the law `rates[rows[i]]`, and `ends` are those of each law's interval.
    """
    rng, tail = np.random.default_rng(0), (1 - level) / 2
    if len(rows) <= _MOST_SIMULATED:
        return _simulated(rates[rows], tail, rng)
    return _from_counts(rates, rows, ends, tail, rng)[:, rows]


def _simulated(rates: Beta, tail: float, rng: np.random.Generator) -> Ints:
    """The quantiles of the ranks in whole tables of draws."""
    count = len(rates)
    # Equal rows share their draws' ranks, and the order of the rows changes nothing.
    shapes, kinds = np.unique([rates.a, rates.b], axis=1, return_inverse=True)
    owners = np.sort(kinds.ravel())
    draws = Beta(*shapes[:, owners]).sample(min(_DRAWS // count, _MOST_TABLES), rng)
    shuffled = rng.permuted(np.broadcast_to(np.arange(count), draws.shape), axis=1)  # breaks ties
    order = np.take_along_axis(shuffled, np.take_along_axis(draws, shuffled, 1).argsort(axis=1), 1)
    cells = (owners[order] * count + np.arange(count)).ravel()
    below = np.bincount(cells, minlength=shapes.shape[1] * count).reshape(-1, count).cumsum(axis=1)
    ends = [(below < p * below[:, -1:]).sum(axis=1) + 1 for p in (tail, 1 - tail)]
    return np.array(ends)[:, kinds.ravel()]


def _from_counts(
    rates: Beta, rows: Ints, ends: Floats, tail: float, rng: np.random.Generator
) -> Ints:
    """Among many rows, the rank of a rate x is nearly normal: the number of other rates below x.

    With F for their cdfs at x, its mean is ΣF and its variance ΣF − ΣF². Draws estimate ΣF, and
    the greater of two draws ΣF².
    """
    pairs = max(_DRAWS // len(rows) // 2, 1)
    draws = rates[rows].sample((2, pairs), rng)
    single, greater = draws.ravel(), draws.max(axis=0).ravel()
    single.sort()
    greater.sort()
    middle = np.clip(rates.mean(), *ends)
    centre, *reached = (np.searchsorted(single, x) / (2 * pairs) for x in (middle, *ends))
    variance = np.maximum(centre - np.searchsorted(greater, middle) / pairs, 0)
    noise = NormalDist().inv_cdf(tail) ** 2 * variance * (1 + 0.5 / pairs)  # the draws' own too
    reach = np.sqrt((np.array(reached) - centre) ** 2 + noise)
    found = np.array([np.floor(centre + 0.5 - reach[0]), np.ceil(centre + 0.5 + reach[1])])
    return np.clip(found, 1, len(rows)).astype(np.int64)
