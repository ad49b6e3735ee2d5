"""`Incidence`: which units showed which features."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Ints, as_counts, require
from betabern.common.table import Result, Table
from betabern.common.text import counted
from betabern.common.words import Words
from betabern.incidence.labels import listed
from betabern.incidence.spectrum import Spectrum
from betabern.incidence.store import Store

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, repr=False, eq=False)
class Incidence(Result):
    """Which units showed which features. Build one with a `from_` method, or `read_incidence`.

    Attributes:
        store: Where the data lie: a sparse matrix, a lazy query, or counts alone.
        dated: Whether the units are dates, in order. Forecasts then follow time by default.
        units_in: "rows" or "columns", if the data came from a wide table.
        notes: Sentences on how the data were read.
        unfinished: Whether the last unit is a period that the dates only partly cover.
        words: What output calls the units and the features.

    >>> Incidence.from_matrix([[1, 0, 3], [1, 0, 0], [0, 0, 0]]).summary()
    '3 units, 2 features, 3 presences'
    """

    store: Store
    dated: bool = False
    units_in: str | None = None
    notes: tuple[str, ...] = ()
    unfinished: bool = False
    words: Words = Words()

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        *,
        units: Sequence[Hashable] | None = None,
        features: Sequence[Hashable] | None = None,
    ) -> Incidence:
        """From units × features: an array, a sparse matrix or a data frame.

        A positive value is a presence. `units` and `features` label the rows and columns; a data
        frame brings its own. Rows keep their order, but those labelled by dates are sorted.
        """
        from betabern.incidence.matrices import from_matrix

        store, dated = from_matrix(matrix, units, features)
        return cls(store, dated)

    @classmethod
    def from_pairs(
        cls,
        frame: Any,
        *,
        unit: str | Sequence[str] = "unit",
        feature: str = "feature",
        value: str | None = None,
        units: Sequence[Hashable] | None = None,
        n_units: int | None = None,
    ) -> Incidence:
        """From a long table, one row a presence. A repeated pair counts once.

        Args:
            frame: A data frame, or an iterable of (unit, feature) pairs. A lazy frame of Polars,
                DuckDB, Dask or PySpark is counted by its own engine.
            unit: The column of units, or several columns that make a key.
            feature: The column of features.
            value: A column of abundances; a row with 0 is no presence.
            units: Every unit, empty ones included, in order. Without it units run by date, else
                by number, else by first appearance.
            n_units: How many units there were, if some have no row. Where the units' numbers span
                that many, or run from 0 or 1, the empty ones are the gaps; otherwise they are
                spread evenly, as None.
        """
        from betabern.incidence.pairs import from_pairs

        store, dated = from_pairs(frame, unit, feature, value, units, n_units)
        return cls(store, dated)

    @classmethod
    def from_counts(cls, counts: ArrayLike | Mapping[Hashable, int], n_units: int) -> Incidence:
        """From the number of units that showed each feature; a mapping also gives their labels."""
        from betabern.incidence.counts import from_counts

        return cls(from_counts(counts, n_units))

    @classmethod
    def from_spectrum(cls, spectrum: Mapping[int, int], n_units: int) -> Incidence:
        """From a mapping of r to the number of features that were seen in exactly r units."""
        from betabern.incidence.counts import from_spectrum

        return cls(from_spectrum(spectrum, n_units))

    @property
    def spectrum(self) -> Spectrum:
        """How many features were seen r times."""
        return self.store.spectrum

    @property
    def n_units(self) -> int:
        """The number of units, empty ones included."""
        return self.spectrum.n_units

    @property
    def n_features(self) -> int:
        """The number of features seen at least once."""
        return self.spectrum.n_features

    @property
    def n_presences(self) -> int:
        """The number of times that a unit showed a feature."""
        return self.spectrum.n_presences

    @cached_property
    def units(self) -> list[Hashable]:
        """The labels of the units, in order."""
        return listed(self.store.unit_labels())

    @cached_property
    def features(self) -> list[Hashable]:
        """The labels of the features."""
        return listed(self.store.feature_labels())

    @property
    def counts(self) -> Ints:
        """In how many units each feature was seen."""
        return self.store.counts()

    @property
    def matrix(self) -> csr_array:
        """Units × features as a sparse Boolean matrix."""
        return self.store.matrix()

    @cached_property
    def by_count(self) -> csr_array:
        """Units × count classes: how many of a unit's features have their count in each class."""
        return self.store.by_count()

    @cached_property
    def by_rank(self) -> csr_array:
        """Units × count classes: how many features reach each class's least count at a unit."""
        return self.store.by_rank()

    def take(self, positions: ArrayLike) -> Incidence:
        """The units at these positions, in this order, with the features that they show."""
        chosen = np.atleast_1d(as_counts(positions, "positions"))
        require(chosen < self.n_units, chosen, "positions", f"below n_units, {self.n_units}")
        return Incidence(self.store.take(chosen), self.dated and bool((np.diff(chosen) > 0).all()))

    def count(self, region: Any = None) -> Ints:
        """X(A): for each unit, how many of its features lie in `region`; by default, anywhere."""
        from betabern.incidence.region import contains

        return self.matrix @ contains(region, self.features).astype(np.int64)

    def summary(self) -> str:
        """What the data hold, in one line."""
        where = f" in {self.units_in}" if self.units_in else ""
        return (
            f"{counted(self.n_units, 'unit')}{where}, {counted(self.n_features, 'feature')}, "
            f"{counted(self.n_presences, 'presence')}"
        )

    def table(self) -> Table:
        spectrum = self.spectrum.table()
        return replace(spectrum, lead=(self.summary(), *self.notes))

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_units": self.n_units,
            "n_features": self.n_features,
            "n_presences": self.n_presences,
            "units_in": self.units_in,
            "reading_notes": list(self.notes),
        }
