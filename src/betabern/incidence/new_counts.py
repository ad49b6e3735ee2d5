"""Data that say only how many features were new in each unit."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array

from betabern.common.checks import LARGEST_COUNT, Ints, as_counts
from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.incidence.labels import pick
from betabern.incidence.spectrum import Spectrum, count_classes
from betabern.incidence.store import Store


class NewCountStore(Store):
    """For each unit, the number of features first seen in it. Each counts as seen once."""

    has_units = has_order = True
    has_repeats = False

    def __init__(self, counts: Any, units: Any = None) -> None:
        self._new = as_counts(counts, "counts")
        if self._new.ndim != 1 or self._new.sum(dtype=float) > LARGEST_COUNT:
            raise InputError(
                f"counts must hold one number a unit, and add up to at most {LARGEST_COUNT:,}."
            )
        total = self._new.sum(keepdims=True)
        super().__init__(Spectrum(len(self._new), np.ones_like(total)[total > 0], total[total > 0]))
        self._units = range(len(self._new)) if units is None else units

    def unit_labels(self) -> Any:
        return self._units

    def by_count(self) -> csr_array:
        units, n_units = np.flatnonzero(self._new), len(self._new)
        cells = self._new[units], (units, np.zeros_like(units))
        return csr_array(cells, (n_units, len(count_classes(n_units))))

    def by_rank(self) -> csr_array:
        return self.by_count()

    def take(self, positions: Ints) -> NewCountStore:
        return NewCountStore(self._new[positions], pick(self._units, positions))

    def merged(self, positions: Codes, labels: Any, has_order: bool) -> NewCountStore:
        kept = positions >= 0
        return NewCountStore(np.bincount(positions[kept], self._new[kept], len(labels)), labels)

    def _refuse(self, wanted: str) -> NoReturn:
        raise InputError(
            "These data hold only the number of new features in each unit, so they cannot give "
            f"{wanted}. Give the (unit, feature) pairs instead."
        )
