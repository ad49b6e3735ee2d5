"""What a mixture has, whatever its components; and the mixture of beta-binomials."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, Seed, as_floats, require
from betabern.common.errors import InputError
from betabern.numerics.roots import first_true
from betabern.rates.distributions.beta_binomial import BetaBinomial
from betabern.rates.distributions.distribution import (
    Distribution,
    Size,
    Values,
    common_shape,
    draws_shape,
)


class Mixture(Distribution):
    """Σ wⱼ Fⱼ. The components lie along the last axis of the parameters, after `shape`."""

    def __init__(self, weights: ArrayLike, components: Distribution) -> None:
        weights = as_floats(weights, "weights")
        require((weights >= 0) & (weights < np.inf), weights, "weights", "finite, and 0 or more")
        shape = common_shape(weights=weights, components=components._parameters[0])
        if not shape or not shape[-1]:
            raise InputError("A mixture needs a list of weights, one for each component.")
        weights = np.broadcast_to(weights, shape)
        totals = weights.sum(axis=-1, keepdims=True)
        require(totals > 0, totals, "The sum of weights", "above 0")
        # Weights that already add up are kept to the last digit, so that indexing changes nothing.
        totals = np.where(np.abs(totals - 1) < 1e-15, 1, totals)
        super().__init__(weights / totals, *components._parameters)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the parameters, without their last axis."""
        return self.weights.shape[:-1]

    @property
    def weights(self) -> Floats:
        """The probability of each component."""
        return self._parameters[0]

    @property
    @abstractmethod
    def components(self) -> Any:
        """The distributions that are mixed, along the last axis."""

    def mean(self) -> Values:
        """The mean."""
        return self._average(self.components.mean())

    def var(self) -> Values:
        """The variance."""
        return self._average(self.components.var() + self._offsets() ** 2)

    def skewness(self) -> Values:
        """The third standardised moment."""
        parts, d = self.components, self._offsets()
        third = parts.skewness() * parts.var() ** 1.5 + 3 * d * parts.var() + d**3
        return self._average(third) / self.var() ** 1.5

    def kurtosis(self) -> Values:
        """The excess kurtosis, which is 0 for a normal distribution."""
        parts, d, v = self.components, self._offsets(), self.components.var()
        fourth = (parts.kurtosis() + 3) * v**2 + 4 * d * parts.skewness() * v**1.5
        return self._average(fourth + 6 * d**2 * v + d**4) / self.var() ** 2 - 3

    def moment(self, order: int) -> Values:
        """E[X^order], for a whole `order` up to 1,000."""
        return self._average(self.components.moment(order))

    def sample(self, size: Size = None, rng: Seed = None) -> Values:
        """`size` draws from each distribution, in an array of shape `size + self.shape`."""
        rng = np.random.default_rng(rng)
        return self._drawn(size, rng).sample(rng=rng)

    def _drawn(self, size: Size, rng: np.random.Generator) -> Any:
        """A component for each draw."""
        shape, parts = draws_shape(size, self.shape), self.components
        picks = (rng.random((*shape, 1)) > self.weights.cumsum(axis=-1)[..., :-1]).sum(axis=-1)
        return parts[(*np.indices(self.shape, sparse=True), picks)]

    def _average(self, values: Floats) -> Values:
        return (self.weights * values).sum(axis=-1)

    def _log_average(self, logs: Floats) -> Values:
        with np.errstate(divide="ignore", invalid="ignore"):
            is_void = (self.weights == 0) & ~np.isnan(logs)  # even where its density is infinite
            terms = np.where(is_void, -np.inf, np.log(self.weights) + logs)
            return np.logaddexp.reduce(terms, axis=-1)

    def _offsets(self) -> Floats:
        return self.components.mean() - self.mean()[..., None]

    def _log_tails(self, x: Floats) -> tuple[Values, Values]:
        below, above = map(self._log_average, self.components._log_tails(x[..., None]))
        # The smaller tail has the digits, and gives the other.
        rest = np.log1p(-np.exp(np.minimum(below, above)))
        return np.where(below < above, below, rest)[()], np.where(below < above, rest, above)[()]

    def _reaches(self, x: Floats, q: Floats, upper: bool, tie: float = 0) -> Values:
        """Whether `x` has reached the quantile, to within `tie` of the log of its tail."""
        below, above = self._log_tails(x)
        with np.errstate(divide="ignore"):
            if upper:
                return (above * (1 + tie) <= np.log(q)) & ((q > 0) | (above == -np.inf))
            return (below * (1 - tie) >= np.log(q)) & ((q < 1) | (above == -np.inf))

    def __getitem__(self, index: Any) -> Self:
        return super().__getitem__((*np.index_exp[index], slice(None)))


class BetaBinomialMixture(Mixture):
    """The successes in n trials that share one probability, drawn from a `BetaMixture`."""

    _names = ("weights", "n", "a", "b")

    def __init__(self, weights: ArrayLike, n: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        super().__init__(weights, BetaBinomial(n, a, b))

    @property
    def components(self) -> BetaBinomial:
        """The beta-binomials that are mixed, along the last axis."""
        return BetaBinomial(*self._parameters[1:])

    def logpmf(self, k: ArrayLike) -> Values:
        """ln P(K = k)."""
        return self._log_average(self.components.logpmf(self._argument(k, "k")[..., None]))

    def pmf(self, k: ArrayLike) -> Values:
        """P(K = k)."""
        return np.exp(self.logpmf(k))

    def _quantile(self, q: Floats, upper: bool) -> Values:
        own = self.components._quantile(q[..., None], upper)
        ends = own.min(axis=-1), own.max(axis=-1)
        return first_true(lambda k: self._reaches(k.astype(float), q, upper, 1e-13), *ends)[()]
