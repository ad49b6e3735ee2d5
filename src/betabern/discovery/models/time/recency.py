"""A logistic regression for whether a known feature shows again, on how recently it showed.

With L the log odds that its count alone would give it, the log odds are

    L + w₀ + w₁ · L + w₂ · (its recent presences) + w₃ · (its silence),

where the last two are each measured against what is usual for its count. The weights are a logistic
regression of the record's own last stretches on what came before them. Their prior mean grows with
the turnover, so that a fixed pool keeps the chances of shuffled units.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import expit, logit

from betabern.common.checks import Floats
from betabern.discovery.models.exchangeable import Model, fit_exchangeable
from betabern.discovery.models.posterior import Posterior
from betabern.incidence.data import Incidence

_RECENT = 0.12  # of the record: the age at which a presence counts for 1/e
_CUTS = (0.67, 0.85)  # how far through the record, by units and presences, the rest is foretold
_MOST_EXAMPLES = 20_000
_MOST_WEIGHT = 1000  # more examples say more of the past, but little more of the future


@dataclass(frozen=True)
class Examples:
    """Features as they stood at some time, and whether each showed again in the units after."""

    terms: Floats
    again: Floats

    @classmethod
    def within(cls, data: Incidence, model: Model) -> Examples:
        """From the record's own last stretches."""
        matrix = data.matrix
        terms, again = [np.empty((0, 4))], [np.empty(0)]
        totals = matrix.indptr[:-1]
        progress = (totals / matrix.nnz + np.arange(len(totals)) / len(totals)) / 2
        for cut in np.unique(np.abs(progress[:, None] - _CUTS).argmin(axis=0)):
            if cut < 2 or not 0 < totals[cut] < matrix.nnz:
                continue
            counts = np.bincount(matrix.indices[: totals[cut]], minlength=data.n_features)
            earlier, seen = Incidence.from_counts(counts, cut), np.flatnonzero(counts)
            more = cut * (matrix.nnz / totals[cut] - 1)
            log_odds = count_log_odds(earlier, fit_exchangeable(earlier, model), more)
            kept = slice(None, None, len(seen) // _MOST_EXAMPLES + 1)
            terms.append(terms_of(log_odds, recency(matrix[:cut])[seen])[kept])
            again.append((data.counts > counts)[seen][kept].astype(float))
        return cls(np.vstack(terms), np.concatenate(again))

    def weights(
        self, mean: Floats, sd: float, worth: Floats | None = None, strength: ArrayLike = 1.0
    ) -> Floats:
        """The most probable weights under a normal prior.

        To fit several records at once, give each example's `worth` and its turnover's `strength`.
        """
        if worth is None:
            worth = np.array(min(1, _MOST_WEIGHT / max(len(self.again), 1)) / len(_CUTS))
        terms, weights = self.terms * np.reshape(strength, (-1, 1)), mean.copy()
        for _ in range(20):
            chance = expit(self.terms[:, 1] + terms @ weights)
            slope = terms.T @ (worth * (self.again - chance)) - (weights - mean) / sd**2
            bend = terms.T * (worth * chance * (1 - chance)) @ terms + np.eye(4) / sd**2
            step = np.linalg.solve(bend, slope)
            weights = weights + step / max(1, 2 * np.abs(step).max())
            if np.abs(step).max() < 1e-4:
                break
        return weights


def turnover_strength(turnover: Floats) -> float:
    """What the prior mean of the weights is multiplied by."""
    return float(np.sqrt(max(turnover.mean(), 0)))


def terms_of(log_odds: Floats, recency: Floats) -> Floats:
    """Features × the four terms that the weights multiply."""
    return np.column_stack([np.ones(len(log_odds)), log_odds, recency])


def count_log_odds(data: Incidence, posterior: Posterior, more: float) -> Floats:
    """For each feature, the log odds that shuffled units show it. `more` need not be whole."""
    times, whole = data.spectrum.times, int(more)
    low, high = (posterior.chance_again(times, whole + step).mean(axis=0) for step in (0, 1))
    chance = (low + (more - whole) * (high - low)).clip(1e-9, 1 - 1e-4)
    return logit(chance)[np.searchsorted(times, data.counts)]


def recency(matrix: csr_array) -> Floats:
    """Features × 2: the logs of recent presences, and of the silence, over those of its count."""
    (n, n_features), sizes = matrix.shape, np.diff(matrix.indptr)
    counts = np.bincount(matrix.indices, minlength=n_features)
    fading = np.exp((np.arange(n) - (n - 1)) / (_RECENT * n))
    recent, usual = fading @ matrix, counts * (fading @ sizes) / matrix.nnz
    # The share of all presences that came after the feature's last one.
    later, silence = 1 - (matrix.indptr[1:] - sizes / 2) / matrix.nnz, np.ones(n_features)
    np.minimum.at(silence, matrix.indices, later.repeat(sizes))
    return np.column_stack(
        [
            np.log((recent + 0.1 * (usual + 1)) / (usual + 0.1 * (usual + 1))),
            np.log((1 + counts * silence) / (1 + counts / (counts + 1))),
        ]
    )
