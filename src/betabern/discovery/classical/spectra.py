"""Several spectra side by side, so that a sample and its bootstrap replicates share one formula."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax, xlog1py

from betabern.common.checks import Floats, Ints
from betabern.incidence.spectrum import Spectrum

Kernel = Callable[[int, Floats, Floats], Floats]
"""What a feature that y of n units showed adds to a statistic of t of them, given (n, y, t)."""

_BLOCK_CELLS = 2**13


@dataclass(frozen=True, eq=False)
class Spectra:
    """Spectra of n units each, one a row. Each property is a column with one value a spectrum.

    Attributes:
        n_units: n.
        times: The counts r, rising.
        features: Qᵣ, spectra × counts.
    """

    n_units: int
    times: Floats
    features: Floats

    @classmethod
    def of(cls, spectrum: Spectrum) -> Spectra:
        """One spectrum alone."""
        features = spectrum.features.astype(float)[np.newaxis]
        return cls(spectrum.n_units, spectrum.times.astype(float), features)

    def total(self, weights: np.ndarray) -> Floats:
        """Σᵣ Qᵣ wᵣ."""
        return (self.features @ weights)[:, np.newaxis]

    def totals(self, kernel: Kernel, sizes: Floats) -> Floats:
        """Σᵣ Qᵣ kernel(n, r, t) for each size t, in bounded memory.

        The spectra share the sizes, or each has its own row of them.
        """
        if len(np.atleast_2d(sizes)) > 1:
            return np.column_stack([self._own_totals(kernel, column) for column in sizes.T])
        step = max(_BLOCK_CELLS // max(len(self.times), 1), 1)
        blocks = [
            self.features @ kernel(self.n_units, *np.broadcast_arrays(self.times[:, None], block))
            for block in np.split(sizes.ravel(), range(step, sizes.size, step))
        ]
        return np.hstack(blocks)

    def _own_totals(self, kernel: Kernel, sizes: Floats) -> Floats:
        """`totals` at one size for each spectrum, from only the counts that it has."""
        totals = np.zeros(len(sizes))
        for start in range(0, self._cells.shape[1], _BLOCK_CELLS):
            rows, columns = self._cells[:, start : start + _BLOCK_CELLS]
            terms = kernel(self.n_units, self.times[columns], sizes[rows])
            totals += np.bincount(rows, self.features[rows, columns] * terms, len(sizes))
        return totals

    @cached_property
    def _cells(self) -> Ints:
        return np.array(self.features.nonzero())

    @cached_property
    def n_features(self) -> Floats:
        """K."""
        return self.total(self.times > 0)

    @cached_property
    def n_presences(self) -> Floats:
        """U = Σ r Qᵣ, but at least 1, as it serves to divide by."""
        return np.maximum(self.total(self.times), 1)

    @cached_property
    def singletons(self) -> Floats:
        """Q₁."""
        return self.total(self.times == 1)

    @cached_property
    def unseen(self) -> Floats:
        """Chao2's Q₀ = (n−1)/n · Q₁²/(2Q₂), or (n−1)/n · Q₁(Q₁−1)/2 where Q₂ = 0."""
        q1, q2, n = self.singletons, self.total(self.times == 2), max(self.n_units, 1)
        return (n - 1) / n * q1 * np.where(q2 > 0, q1 / np.maximum(q2, 1), np.abs(q1 - 1)) / 2

    @cached_property
    def discovery_rate(self) -> Floats:
        """1 − A = Q₁/(nQ₀ + Q₁): the share of the unseen features that one more unit shows.

        One unit says nothing about it, and then it is 0.
        """
        q1 = np.maximum(self.singletons, 1)
        return (self.n_units > 1) * q1 / (self.n_units * self.unseen + q1)

    def resample(self, replicates: int, rng: np.random.Generator) -> Spectra:
        """Spectra of n fresh units from the population that this one spectrum suggests."""
        drawn = [
            _draw_counts(size, chance, self.n_units, replicates, rng)
            for size, chance in zip(*self._population(), strict=True)
        ]
        rows, counts, weights = map(np.concatenate, zip(*drawn, strict=True))
        times, columns = np.unique(counts, return_inverse=True)
        cells = np.bincount(rows * len(times) + columns, weights, replicates * len(times))
        features = cells.reshape(replicates, len(times)).astype(float)
        kept = (times > 0) & features.any(axis=0)
        return Spectra(self.n_units, times[kept].astype(float), features[:, kept])

    def _population(self) -> tuple[Ints, Floats]:
        """Groups of features, as their sizes and their chances to show in a unit.

        The presences that unseen features are expected to bring are taken from the seen ones, in
        proportion to how easily each might have been missed.
        """
        n, unseen = self.n_units, np.ceil(self.unseen.item())
        shares = self.times / n
        missed = shares * np.exp(xlog1py(n, -shares))
        hidden = (self.singletons / n * (1 - self.discovery_rate)).item() if unseen else 0.0
        chances = shares - missed * (hidden / self.total(missed).item() if unseen else 0.0)
        sizes = np.append(self.features, min(unseen, 2.0**62)).astype(np.int64)
        return sizes, np.append(chances, hidden / max(sizes[-1], 1)).clip(0, 1)


def likely_range(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Whole numbers between which a (hyper)binomial count lies, but for a chance near 10⁻¹⁴."""
    reach = 8 * np.sqrt(variance) + 12
    return np.maximum(np.floor(mean - reach), 0), np.ceil(mean + reach)


def _draw_counts(
    size: int, chance: float, n_units: int, replicates: int, rng: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Binomial counts for a group of features: replicate, count, and how many features got it."""
    mean = np.asarray(n_units * chance)
    low, high = likely_range(mean, mean * (1 - chance))
    if size <= high - low:
        counts = rng.binomial(n_units, chance, (replicates, size))
        weights = np.ones_like(counts)
    elif chance in (0, 1):
        counts, weights = np.full((replicates, 1), int(mean)), np.full((replicates, 1), size)
    else:
        # A large group is dealt out over the counts, at a cost that does not grow with it. The
        # last cell of a multinomial takes the remainder, so 0, which can be nearly sure, goes last.
        values = np.arange(int(low), min(int(high), n_units) + 1)
        steps = np.log((n_units - values[:-1]) / values[1:] * chance / (1 - chance))
        chances = softmax(np.append(0, steps.cumsum()))
        weights = rng.multinomial(size, chances[::-1], replicates)
        counts = np.broadcast_to(values[::-1], weights.shape)
    return np.arange(replicates).repeat(counts.shape[1]), counts.ravel(), weights.ravel()
