"""Several spectra side by side, so that a sample and its bootstrap replicates share one formula."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.common.words import Words
from betabern.incidence.abundance import INDIVIDUALS, Abundance, AbundanceSpectrum
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import Spectrum

Sample = Incidence | Abundance | Spectrum
"""What the classical estimators take."""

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
        is_resampled: Whether they serve only for standard errors, which need fewer digits.
    """

    n_units: int
    times: Floats
    features: Floats
    is_resampled: bool = False

    @classmethod
    def of(cls, spectrum: Spectrum) -> Spectra:
        """One spectrum alone."""
        features = spectrum.features.astype(float)[np.newaxis]
        return cls(spectrum.n_units, spectrum.times.astype(float), features)

    def total(self, weights: np.ndarray) -> Floats:
        """Σᵣ Qᵣ wᵣ."""
        return (self.features @ weights)[:, np.newaxis]

    def totals(self, kernel: Kernel, sizes: Floats) -> Floats:
        """Σᵣ Qᵣ kernel(n, r, t) for each size t, in bounded memory."""
        step = max(_BLOCK_CELLS // max(len(self.times), 1), 1)
        blocks = [
            self.features @ kernel(self.n_units, *np.broadcast_arrays(self.times[:, None], block))
            for block in np.split(sizes.ravel(), range(step, sizes.size, step))
        ]
        return np.hstack(blocks)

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
        """Chao's Q₀ = (n−1)/n · Q₁²/(2Q₂), or (n−1)/n · Q₁(Q₁−1)/2 where Q₂ = 0."""
        q1, q2, n = self.singletons, self.total(self.times == 2), max(self.n_units, 1)
        return (n - 1) / n * q1 * np.where(q2 > 0, q1 / np.maximum(q2, 1), np.abs(q1 - 1)) / 2

    @cached_property
    def discovery_rate(self) -> Floats:
        """1 − A = Q₁/(nQ₀ + Q₁): the share of the unseen features that one more unit shows.

        One unit says nothing about it, and then it is 0.
        """
        q1 = np.maximum(self.singletons, 1)
        return (self.n_units > 1) * q1 / (self.n_units * self.unseen + q1)


def likely_range(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Whole numbers between which a (hyper)binomial count lies, but for a chance near 10⁻¹⁴."""
    reach = 8 * np.sqrt(variance) + 12
    return np.maximum(np.floor(mean - reach), 0), np.ceil(mean + reach)


def spectrum_of(data: Sample) -> Spectrum:
    """The spectrum of the data."""
    if not isinstance(data, Sample):
        raise InputError(
            f"Got a {type(data).__name__}, but data must be an Incidence or an Abundance. Build "
            "one with read_incidence, read_abundance, Incidence.from_matrix or "
            "Abundance.from_counts."
        )
    if isinstance(data, Incidence) and not data.store.has_repeats:
        raise InputError(
            "These data count only the new features, but the classical estimators rest on how "
            "often features repeat. Give the (unit, feature) pairs instead."
        )
    return data if isinstance(data, Spectrum) else data.spectrum


def words_of(data: Sample) -> Words:
    """What output calls the data's units and features."""
    if isinstance(data, Spectrum):
        return INDIVIDUALS if isinstance(data, AbundanceSpectrum) else Words()
    return data.words
