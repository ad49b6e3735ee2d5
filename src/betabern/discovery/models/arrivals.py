"""From draws of the curve of discovery to counts of new features."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS, normal, poisson_quantile, uniform
from betabern.discovery.models.posterior import Curves
from betabern.discovery.models.prediction import Prediction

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
        """For each draw, the mean number of new features if the pool had no ceiling."""
        return self.curves.mean_new(self.effort(more))

    def counts(self, means: Floats) -> Floats:
        """A count for each draw. Each draw keeps its luck, so that counts rise with their means."""
        return np.round(self._capped(poisson_quantile(means, normal("count"))))

    def settle(self, means: Floats) -> tuple[Floats, Floats]:
        """For rows of means, the counts and the values whose average is the mean count."""
        counts = np.array([self.counts(row) for row in means]).reshape(means.shape)
        return counts, means if np.isinf(self.room) else counts

    def rate(self, more: Floats) -> Floats:
        """For each draw, the mean number of new features in the unit after `more`."""
        effort = self.effort(more)
        rate = self.curves.rate(effort)
        if np.isinf(self.room):
            return rate
        free = self.curves.mean_new(effort)
        # The slope of the ceiling's bend.
        kept = np.where(free > 0, self._capped(free) / np.maximum(free, 1e-300), self.room > 0)
        return rate * kept ** (1 + _sharpness())

    def predict(self, more: Ints) -> Prediction:
        """The number of new features at each horizon."""
        horizons, order = np.unique(more.ravel().astype(float), return_inverse=True)
        means = np.array([self.mean(horizon) for horizon in horizons]).reshape(-1, N_DRAWS)
        # Rounding must not make a level curve dip.
        counts, means = (
            np.maximum.accumulate(rows)[order].T.reshape(N_DRAWS, *more.shape)
            for rows in self.settle(means)
        )
        return Prediction(more, counts, means, partial(self._sample, horizons, order))

    def predict_share(self, more: Ints, shares: Floats) -> Prediction:
        """The number among the new features of some kind, given its share: draws × horizons."""
        shape = (N_DRAWS, *more.shape)
        means = self.predict(more).means.reshape(N_DRAWS, -1) * shares
        luck = normal("count")
        counts = np.minimum([poisson_quantile(mean, luck) for mean in means.T], self.room).T
        return Prediction(more, counts.reshape(shape), means.reshape(shape), partial(_pick, counts))

    def _capped(self, free: Floats) -> Floats:
        """Bend each draw's count under the room left: gently in some draws, sharply in others."""
        if np.isinf(self.room):
            return free
        sharpness = _sharpness()
        low, high = np.minimum(free, self.room), np.maximum(free, self.room)
        return low / (1 + (low / (high + 1e-300)) ** sharpness) ** (1 / sharpness)

    def _sample(self, horizons: Floats, order: Ints, size: int, rng: np.random.Generator) -> Floats:
        batches = [self._paths(horizons, rng) for _ in range(size // N_DRAWS + 1)]
        return np.vstack(batches)[rng.permutation(len(batches) * N_DRAWS)[:size]][:, order]

    def _paths(self, horizons: Floats, rng: np.random.Generator) -> Floats:
        """One path a draw: each stretch of units has its own effort and its own arrivals."""
        effort, means = np.zeros(N_DRAWS), np.zeros((len(horizons) + 1, N_DRAWS))
        for at, stretch in enumerate(np.diff(horizons, prepend=0)):
            effort += self.curves.effort(stretch, rng.standard_normal(N_DRAWS))
            means[at + 1] = self.curves.mean_new(effort)
        steps = rng.poisson(np.diff(means, axis=0).clip(0, _LARGEST_MEAN)).astype(float)
        return np.round(self._capped(steps.cumsum(axis=0))).T


def _pick(counts: Floats, size: int, rng: np.random.Generator) -> Floats:
    return counts[rng.integers(N_DRAWS, size=size)]


def _sharpness() -> Floats:
    return 4.0 ** uniform("ceiling")
