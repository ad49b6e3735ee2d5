"""A mixture of Betas: a conjugate prior of any shape."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, as_counts
from betabern.numerics.roots import first_true
from betabern.rates.distributions.beta import Beta
from betabern.rates.distributions.distribution import Values, as_evidence, as_outcomes, common_shape
from betabern.rates.distributions.mixture import BetaBinomialMixture, Mixture

_GRID = 16
_ZOOMS = 7


class BetaMixture(Mixture):
    """Σ wⱼ Beta(aⱼ, bⱼ), with the components along the last axis. The weights are normalised.

    An informed component beside a vague one makes a robust prior: counts that contradict the
    first move the weight to the second.

    >>> prior = BetaMixture([0.8, 0.2], a=[20, 1], b=[180, 1])
    >>> print(prior.update([11, 40], 100).weights.round(3))
    [[0.975 0.025]
     [0.    1.   ]]
    """

    _names = ("weights", "a", "b")

    def __init__(self, weights: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        super().__init__(weights, Beta(a, b))

    @property
    def a(self) -> Floats:
        """The first shape of each component."""
        return self._parameters[1]

    @property
    def b(self) -> Floats:
        """The second shape of each component."""
        return self._parameters[2]

    @cached_property
    def components(self) -> Beta:
        """The Betas that are mixed, along the last axis."""
        return Beta(self.a, self.b)

    def update(self, successes: ArrayLike, trials: ArrayLike, weight: ArrayLike = 1) -> BetaMixture:
        """The posterior. A `weight` below 1 discounts the counts."""
        return self._added(*as_evidence(self.shape, successes, trials, weight))

    def _added(self, hits: Floats, misses: Floats) -> BetaMixture:
        """`update`, for counts that need not be whole."""
        from betabern.numerics.beta_binomial import log_mass

        hits, misses = np.asarray(hits)[..., None], np.asarray(misses)[..., None]
        with np.errstate(divide="ignore"):
            logs = np.log(self.weights) + log_mass(self.a, self.b, hits, misses)
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return BetaMixture(weights, self.a + hits, self.b + misses)

    def predictive(self, trials: ArrayLike) -> BetaBinomialMixture:
        """The distribution of the successes in more `trials`."""
        n = as_counts(trials, "trials")
        common_shape(prior=self.a[..., 0], trials=n)
        return BetaBinomialMixture(self.weights, n[..., None], self.a, self.b)

    def log_evidence(self, successes: ArrayLike, trials: ArrayLike) -> Values:
        """The log of `evidence`."""
        k, n = as_outcomes(successes, trials)
        return self.predictive(n).logpmf(k)

    def evidence(self, successes: ArrayLike, trials: ArrayLike) -> Values:
        """The marginal likelihood: the probability of this many `successes`, in any order."""
        return np.exp(self.log_evidence(successes, trials))

    def logpdf(self, x: ArrayLike) -> Values:
        """The log of the density."""
        return self._log_average(self.components.logpdf(self._argument(x, "x")[..., None]))

    def pdf(self, x: ArrayLike) -> Values:
        """The density."""
        with np.errstate(over="ignore"):
            return np.exp(self.logpdf(x))

    def _quantile(self, q: Floats, upper: bool) -> Values:
        # Doubles that are not negative have the order of their bits, read as whole numbers.
        own = self.components._quantile(q[..., None], upper).view(np.int64)
        ends = own.min(axis=-1), own.max(axis=-1)
        bits = first_true(lambda x: self._reaches(np.asarray(x).view(float), q, upper), *ends)
        return bits.view(float)[()]

    def hdi(self, level: ArrayLike = 0.95) -> tuple[Values, Values]:
        """The ends of the shortest single interval with probability `level`."""
        outside = np.broadcast_arrays(1 - self._level(level), self.a[..., 0])[0]

        def ends(below: Floats) -> tuple[Values, Values]:
            return self.ppf(below), self.isf(np.maximum(outside - below, 0))

        grid = np.linspace(0, outside, 4 * _GRID)
        return ends(_highest(lambda below: np.subtract(*ends(below)), grid))

    def mode(self) -> Values:
        """Where the density is greatest."""
        own = np.moveaxis(self.components.mode(), -1, 0)
        between = np.linspace(own.min(axis=0), own.max(axis=0), 4 * _GRID)
        return _highest(self.logpdf, np.sort(np.concatenate([own, between]), axis=0))

    def entropy(self) -> Values:
        """The differential entropy, in nats, by quadrature on the logit scale."""
        from betabern.numerics.beta_quantiles import logit_quantile

        special, (nodes, shares) = scipy.special, np.polynomial.legendre.leggauss(12)
        tails = special.ndtr(-np.arange(0, 8.5, 0.5)).reshape(-1, *[1] * self.a.ndim)
        cuts = [logit_quantile(self.a, self.b, tails), -logit_quantile(self.b, self.a, tails)]
        edges = np.sort(np.concatenate(np.moveaxis(np.concatenate(cuts), -1, 0)), axis=0)
        half = np.diff(edges, axis=0) / 2
        logits = edges[:-1] + np.multiply.outer(1 + nodes, half)
        log_x, log_y = special.log_expit(logits), special.log_expit(-logits)
        own = self.a * log_x[..., None] + self.b * log_y[..., None] - special.betaln(self.a, self.b)
        logs = self._log_average(own)
        return -(np.tensordot(shares, np.exp(logs) * (logs - log_x - log_y), 1) * half).sum(axis=0)

    def to_scipy(self) -> Any:
        """A single mixture as a frozen `scipy.stats.rv_continuous`."""
        if self.shape:
            raise TypeError("SciPy has no arrays of mixtures. Take one element first.")
        weights, parts = self.weights, self.components.to_scipy()

        def mixed(method: Any) -> Any:
            return lambda _, x: method(np.asarray(x)[..., None]) @ weights

        methods = {f"_{name}": mixed(getattr(parts, name)) for name in ("pdf", "cdf", "sf")}
        methods["_munp"] = lambda _, order: parts.moment(order) @ weights
        return type("beta_mixture", (scipy.stats.rv_continuous,), methods)(a=0, b=1, xtol=1e-300)()


def _highest(function: Callable[[Floats], Floats], grid: Floats) -> Values:
    """Where `function` is greatest, by ever finer grids along the first axis."""
    for _ in range(_ZOOMS):
        best = np.argmax(function(grid), axis=0)[None]
        centre = np.take_along_axis(grid, best, axis=0)[0]
        low = np.where(grid < centre, grid, grid[0]).max(axis=0)
        high = np.where(grid > centre, grid, grid[-1]).min(axis=0)
        halves = np.linspace(low, centre, _GRID // 2), np.linspace(centre, high, _GRID // 2)
        grid = np.concatenate(halves)
    return centre[()]
