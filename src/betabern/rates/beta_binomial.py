"""The beta-binomial distribution."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Seed, as_counts
from betabern.rates.distribution import Distribution, Size, Values, as_shape


class BetaBinomial(Distribution):
    """The successes in n trials that share one Beta(a, b) probability."""

    _names = ("n", "a", "b")

    def __init__(self, n: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        super().__init__(as_counts(n, "n"), as_shape(a, "a"), as_shape(b, "b"))

    @property
    def n(self) -> Values:
        return self._parameters[0]

    @property
    def a(self) -> Values:
        return self._parameters[1]

    @property
    def b(self) -> Values:
        return self._parameters[2]

    def to_scipy(self) -> Any:
        from scipy import stats

        return stats.betabinom(self.n, self.a, self.b)

    def pmf(self, k: ArrayLike) -> Values:
        return self.to_scipy().pmf(k)

    def logpmf(self, k: ArrayLike) -> Values:
        return self.to_scipy().logpmf(k)

    def cdf(self, k: ArrayLike) -> Values:
        return self.to_scipy().cdf(k)

    def sf(self, k: ArrayLike) -> Values:
        return self.to_scipy().sf(k)

    def ppf(self, q: ArrayLike) -> Values:
        return self.to_scipy().ppf(q)

    def isf(self, q: ArrayLike) -> Values:
        return self.to_scipy().isf(q)

    def mean(self) -> Values:
        return self.n * (self.a / (self.a + self.b))

    def var(self) -> Values:
        total = self.a + self.b
        return self.mean() * (self.b / total) * ((total + self.n) / (total + 1))

    def sample(self, size: Size = None, *, rng: Seed = None) -> Values:
        shape = () if size is None else tuple(np.atleast_1d(size))
        rng = np.random.default_rng(rng)
        return rng.binomial(self.n, rng.beta(self.a, self.b, shape + self.shape))
