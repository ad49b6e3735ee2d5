"""The Beta distribution."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from betabern.common.checks import Seed, as_counts, as_floats, require
from betabern.rates.beta_binomial import BetaBinomial
from betabern.rates.distribution import Distribution, Size, Values, as_shape


class Beta(Distribution):
    """Beta(a, b), with density x^(a−1) (1−x)^(b−1) / B(a, b)."""

    _names = ("a", "b")

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        super().__init__(as_shape(a, "a"), as_shape(b, "b"))

    @classmethod
    def from_mean(cls, mean: ArrayLike, strength: ArrayLike) -> Beta:
        """The Beta with this mean, and a + b = `strength`."""
        mean, strength = as_floats(mean, "mean"), as_shape(strength, "strength")
        return cls(mean * strength, (1 - mean) * strength)

    @property
    def a(self) -> Values:
        return self._parameters[0]

    @property
    def b(self) -> Values:
        return self._parameters[1]

    def update(self, successes: ArrayLike, trials: ArrayLike) -> Beta:
        k, n = as_counts(successes, "successes"), as_counts(trials, "trials")
        require(k <= n, k, "successes", "at most the number of trials")
        return Beta(self.a + k, self.b + (n - k))

    def predictive(self, trials: ArrayLike) -> BetaBinomial:
        return BetaBinomial(trials, self.a, self.b)

    def logpdf(self, x: ArrayLike) -> Values:
        a, b, x = self.a, self.b, as_floats(x, "x")
        return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)

    def pdf(self, x: ArrayLike) -> Values:
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Values:
        return special.betainc(self.a, self.b, np.clip(x, 0, 1))

    def sf(self, x: ArrayLike) -> Values:
        return special.betainc(self.b, self.a, 1 - np.clip(x, 0, 1))

    def ppf(self, q: ArrayLike) -> Values:
        return special.betaincinv(self.a, self.b, q)

    def isf(self, q: ArrayLike) -> Values:
        return special.betainccinv(self.a, self.b, q)

    def mean(self) -> Values:
        return self.a / (self.a + self.b)

    def var(self) -> Values:
        total = self.a + self.b
        return self.a / total * (self.b / total) / (total + 1)

    def sample(self, size: Size = None, *, rng: Seed = None) -> Values:
        shape = () if size is None else tuple(np.atleast_1d(size))
        return np.random.default_rng(rng).beta(self.a, self.b, shape + self.shape)[()]
