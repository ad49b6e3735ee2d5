"""The frequency spectrum: how many features were seen r times."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Ints
from betabern.common.errors import InputError
from betabern.common.table import Result, Table

_MOST_LISTED = 5 * 10**7


def count_classes(n_units: int) -> Ints:
    """The least count of each class: one class a count up to 12, then each a third wider.

    >>> count_classes(40).tolist()
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 17, 22, 29, 38]
    """
    edges = list(range(1, 14))
    while edges[-1] < n_units:
        edges.append(edges[-1] * 4 // 3)
    return np.array([edge for edge in edges if edge <= max(n_units, 1)], dtype=np.int64)


@dataclass(frozen=True, repr=False, eq=False)
class Spectrum(Result):
    """Qᵣ, the number of features seen in exactly r units, wherever it is positive.

    Attributes:
        n_units: The number of units, empty ones included.
        times: The values of r, rising.
        features: Qᵣ for each of them.
    """

    n_units: int
    times: Ints
    features: Ints

    @classmethod
    def of(cls, counts: Ints, n_units: int) -> Spectrum:
        """The spectrum of features with these counts. Zeros are left out."""
        times, features = np.unique(counts[counts > 0], return_counts=True)
        return cls(n_units, times.astype(np.int64), features.astype(np.int64))

    @property
    def n_features(self) -> int:
        """The number of features seen at least once."""
        return int(self.features.sum())

    @property
    def n_presences(self) -> int:
        """The number of times that a unit showed a feature."""
        return int(self.times.astype(object) @ self.features.astype(object))

    def seen(self, times: int) -> int:
        """The number of features seen in exactly this many units."""
        return int(self.features[self.times == times].sum())

    def table(self) -> Table:
        return Table(
            {"times": self.times, "features": self.features},
            headings={"times": "seen in units"},
            max_rows=10,
        )


def each_count(spectrum: Spectrum) -> Ints:
    """The count of every feature, in rising order."""
    if spectrum.n_features > _MOST_LISTED:
        raise InputError(
            f"The spectrum has {spectrum.n_features:,} features, but at most {_MOST_LISTED:,} can "
            "be listed one by one. Ask for totals, such as the active features, instead."
        )
    return spectrum.times.repeat(spectrum.features)
