"""The summary that the bending model fits: the rare end of the spectrum, and how clumped it is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from betabern.common.checks import Floats, Ints
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import Spectrum, count_classes

# Each class's least count, less min_count; the last entry ends the rare end.
_OFFSETS = np.array([0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 28, 49, 87])


@dataclass(frozen=True)
class RareEnd:
    """Classes of rare features.

    Attributes:
        spectrum: The whole spectrum.
        edges: Class b holds the features seen from edges[b] to edges[b+1] − 1 times.
        features: How many features each class holds.
        clumping: By how much the variance of a class's presences in a unit passes the Poisson
            variance, as a multiple of it, once the unit's size is allowed for.
        unevenness: The squared coefficient of variation of the units' yields of the rarest
            features, beyond chance. It and `clumping` are None for data that are only counts.
    """

    spectrum: Spectrum
    edges: Ints
    features: Floats
    clumping: Floats | None
    unevenness: float | None

    @classmethod
    def of(
        cls, data: Incidence | Abundance, min_count: int = 1, yields: Floats | None = None
    ) -> RareEnd:
        """The rare end of `data`, from `min_count` up.

        `yields` is what each unit's effort leads one to expect of it, with a mean of 1. Only the
        unevenness beyond that is counted.
        """
        n, spectrum = data.n_units, data.spectrum
        edges = np.unique(np.minimum(min_count + _OFFSETS * max(1, min_count // 8), n + 1))
        below = np.append(0, np.cumsum(spectrum.features))[np.searchsorted(spectrum.times, edges)]
        features = np.diff(below).astype(float)
        if isinstance(data, Abundance):  # one individual is as large as another
            return cls(spectrum, edges, features, np.zeros(len(features)), 0.0)
        if not data.store.has_units:
            return cls(spectrum, edges, features, None, None)

        mean, covariance = _moments(data, edges, np.ones(n) if yields is None else yields)
        variance, with_size = np.diag(covariance), covariance.sum(axis=0)
        unexplained = variance - with_size**2 / max(covariance.sum(), 1e-12)
        clumping = np.maximum(unexplained / np.maximum(mean, 1e-12) - 1, 0)
        unevenness = max(variance[0] - mean[0], 0) / max(mean[0], 1 / n) ** 2
        return cls(spectrum, edges, features, clumping, float(unevenness))

    @property
    def n_units(self) -> int:
        """The number of units."""
        return self.spectrum.n_units

    @property
    def times(self) -> Floats:
        """The typical count of each class."""
        return np.sqrt(self.edges[:-1] * (self.edges[1:] - 1.0))


def class_chances(edges: np.ndarray, n: int, rates: Floats) -> Floats:
    """Classes × rates, after any leading axes: the chance that a count falls in the class."""
    least, chance = edges[:, None], -np.expm1(-rates)[..., None, :]
    at_least = np.where(least <= n, betainc(least, np.maximum(n - least + 1, 1), chance), 0)
    return np.maximum(-np.diff(at_least, axis=-2), 0)


def log_pattern(y: Ints | int, n: int, rates: Floats) -> Floats:
    """ln pʸ(1−p)ⁿ⁻ʸ, where p = 1 − exp(−rate)."""
    return y * np.log(-np.expm1(-rates)) - (n - y) * rates


def _moments(data: Incidence, edges: Ints, yields: Floats) -> tuple[Floats, Floats]:
    """The mean presences of a unit in each class, and their covariance around yield × mean."""
    n, stored = data.n_units, count_classes(data.n_units)
    first = np.searchsorted(stored, edges[:-1], side="right") - 1
    last = np.searchsorted(stored, edges[1:], side="right") - 1
    last = np.where(edges[1:] > n, len(stored), np.maximum(last, first + 1))
    position = np.arange(len(stored))[:, None]
    merge = ((first <= position) & (position < last)).astype(float)
    # Whole numbers in doubles add exactly, so the order of the units changes nothing.
    (totals, weighted), products = np.zeros((2, len(first))), np.zeros((len(first), len(first)))
    for start in range(0, n, 2**16):
        block = (data.by_count if n <= 2**16 else data.by_count[start : start + 2**16]) @ merge
        totals += block.sum(axis=0)
        weighted += yields[start : start + 2**16] @ block
        products += block.T @ block
    mean = totals / n
    cross = np.outer(weighted, mean)
    return mean, (products - cross - cross.T + yields @ yields * np.outer(mean, mean)) / (n - 1)
