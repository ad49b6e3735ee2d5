"""From draws of the curve of discovery to counts of new features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.draws import N_DRAWS, normal, poisson_quantile, uniform
from betabern.discovery.posterior import Curves
from betabern.discovery.prediction import Prediction

_LARGEST_MEAN = 1e18  # what NumPy's Poisson sampler takes


@dataclass(frozen=True)
class Arrivals:
    """New features as a Poisson process along each curve, run at the future units' effort.

    Attributes:
        curves: The fitted model.
        room: How many features the pool has left, or infinity.
    """

    curves: Curves
    room: float = np.inf

    def effort(self, more: Floats | float) -> Floats:
        """For each draw, how many average units `more` real ones turn out to be worth."""
        return self.curves.effort(more, normal("effort"))

    def mean(self, more: Floats | float) -> Floats:
        """For each draw, the mean number of new features."""
        return self.capped(self.curves.mean_new(self.effort(more)))

    def rate(self, more: Floats) -> Floats:
        """For each draw, the mean number of new features in the unit after `more`."""
        effort = self.effort(more)
        rate = self.curves.rate(effort)
        if np.isinf(self.room):
            return rate
        free = self.curves.mean_new(effort)
        # The slope of `capped`.
        kept = np.where(free > 0, self.capped(free) / np.maximum(free, 1e-300), self.room > 0)
        return rate * kept ** (1 + _sharpness())

    def capped(self, means: Floats) -> Floats:
        """Bend each draw's mean under the room left: gently in some draws, sharply in others."""
        if np.isinf(self.room):
            return means
        sharpness = _sharpness()
        low, high = np.minimum(means, self.room), np.maximum(means, self.room)
        return low / (1 + (low / (high + 1e-300)) ** sharpness) ** (1 / sharpness)

    def counts(self, means: Floats) -> Floats:
        """A count for each draw. Each draw keeps its luck, so that counts rise with their means."""
        return np.minimum(poisson_quantile(means, normal("count")), self.room)

    def predict(self, more: Ints) -> Prediction:
        """The number of new features at each horizon."""
        horizons, order = np.unique(more.ravel().astype(float), return_inverse=True)

        def sample(size: int, rng: np.random.Generator) -> Floats:
            batches = [self._paths(horizons, rng) for _ in range(size // N_DRAWS + 1)]
            return np.vstack(batches)[rng.permutation(len(batches) * N_DRAWS)[:size]][:, order]

        means = np.array([self.mean(horizon) for horizon in horizons]).reshape(-1, N_DRAWS)
        counts = np.array([self.counts(mean) for mean in means]).reshape(-1, N_DRAWS)
        # Rounding must not make a level curve dip.
        counts, means = (np.maximum.accumulate(rows)[order].T for rows in (counts, means))
        shape = (N_DRAWS, *more.shape)
        return Prediction(more, counts.reshape(shape), means.reshape(shape), sample)

    def predict_share(self, more: Ints, shares: Floats) -> Prediction:
        """The number among the new features of some kind, given its share: draws × horizons."""
        shape = (N_DRAWS, *more.shape)
        means = self.predict(more).means.reshape(N_DRAWS, -1) * shares

        def sample(size: int, rng: np.random.Generator) -> Floats:
            chosen = means[rng.integers(N_DRAWS, size=size)]
            return np.minimum(rng.poisson(np.minimum(chosen, _LARGEST_MEAN)), self.room)

        counts = np.array([self.counts(mean) for mean in means.T]).T
        return Prediction(more, counts.reshape(shape), means.reshape(shape), sample)

    def _paths(self, horizons: Floats, rng: np.random.Generator) -> Floats:
        """One path a draw: each stretch of units has its own effort and its own arrivals."""
        effort, means = np.zeros(N_DRAWS), np.zeros((len(horizons) + 1, N_DRAWS))
        for at, stretch in enumerate(np.diff(horizons, prepend=0)):
            effort += self.curves.effort(stretch, rng.standard_normal(N_DRAWS))
            means[at + 1] = self.capped(self.curves.mean_new(effort))
        steps = rng.poisson(np.diff(means, axis=0).clip(0, _LARGEST_MEAN)).astype(float)
        return np.minimum(steps.cumsum(axis=0), self.room).T


def _sharpness() -> Floats:
    return 4.0 ** uniform("ceiling")
