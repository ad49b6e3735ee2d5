"""The law of a Poisson count plus independent yes-or-no counts, as a SciPy distribution."""

from functools import reduce
from typing import Any

import numpy as np
from scipy import stats

from betabern.common.checks import Floats, require

_BLOCK = 64
_LARGEST_MASS = 1e9

_Run = tuple[int, Floats]
"""The least count, and the probabilities of the counts from there on."""


def count_law(mass: float, weights: Floats) -> Any:
    """The law of Poisson(`mass`) + Σₖ Bernoulli(`weights`ₖ)."""
    if not weights.any():
        return stats.poisson(mass)
    require(mass <= _LARGEST_MASS, mass, "The continuous mass", "at most 1e9 beside atoms")
    reach = 40 * mass**0.5 + 200  # further from the mean, a probability is below every double
    counts = np.arange(int(max(mass - reach, 0)), int(mass + reach))
    poisson = int(counts[0]), stats.poisson.pmf(counts, mass)
    least, table = _add(reduce(_add, _blocks(weights)), poisson)
    law = _Tabulated(a=0, b=np.inf if mass else len(weights), name="poisson_plus_bernoullis")
    law.tabulate(least, table / table.sum())
    return law


def _blocks(weights: Floats) -> list[_Run]:
    """The law of the count in each block of atoms, with all blocks worked at once."""
    size = min(_BLOCK, len(weights))
    padded = np.r_[weights, np.zeros(-len(weights) % size)].reshape(size, -1)
    table = np.zeros((size + 1, padded.shape[1]))
    table[0] = 1
    for done, chance in enumerate(padded, start=1):
        shown = table[:done] * chance
        table[:done] *= 1 - chance
        table[1 : done + 1] += shown
    return [(0, column) for column in table.T]


def _add(first: _Run, second: _Run) -> _Run:
    # Direct convolution sums positive terms, so far tails keep their digits, as with no FFT.
    table = np.convolve(first[1], second[1])
    kept = np.flatnonzero(table > np.finfo(float).tiny)
    return first[0] + second[0] + int(kept[0]), table[kept[0] : kept[-1] + 1]


class _Tabulated(stats.rv_discrete):
    def tabulate(self, least: int, table: Floats) -> None:
        # A zero at each end answers for every count outside the table.
        self._table = np.r_[0, table, 0]
        self._counts = least - 1 + np.arange(len(self._table))
        self._below = np.minimum(self._table.cumsum(), 1)
        self._above = np.minimum(np.r_[self._table[:0:-1].cumsum()[::-1], 0], 1)

    def _at(self, counts: Floats) -> Any:
        return np.clip(np.floor(counts) - self._counts[0], 0, len(self._table) - 1).astype(int)

    def _pmf(self, counts: Floats) -> Floats:
        return self._table[self._at(counts)]

    def _cdf(self, counts: Floats) -> Floats:
        return self._below[self._at(counts)]

    def _sf(self, counts: Floats) -> Floats:
        return self._above[self._at(counts)]

    def _ppf(self, levels: Floats) -> Any:
        return self._counts[np.searchsorted(self._below[:-2], levels)]

    def _stats(self) -> tuple[float, float, None, None]:
        mean = self._table @ self._counts
        return mean, self._table @ (self._counts - mean) ** 2, None, None
