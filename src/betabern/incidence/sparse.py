"""Presences held in memory, as a sparse matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from betabern.common.checks import Ints
from betabern.incidence.spectrum import count_classes
from betabern.incidence.store import CountStore


def pick(labels: Any, positions: NDArray[np.integer]) -> Any:
    """The labels at these positions. Arrays and series stay as they are, since they may be long."""
    if isinstance(labels, range):
        return labels.start + labels.step * positions
    if isinstance(labels, list | tuple):
        return [labels[position] for position in positions.tolist()]
    return labels[positions]


def index_type(largest: int) -> type[np.signedinteger]:
    """The narrower of the two types of index that holds this number."""
    return np.int32 if largest < 2**31 else np.int64


def matrix_of(cells: NDArray[np.integer], shape: tuple[int, int]) -> csr_array:
    """The matrix that is true in these cells, which are numbered row by row. It sorts `cells`."""
    if (cells[1:] < cells[:-1]).any():
        cells.sort()
    fresh = np.ones(len(cells), dtype=bool)
    np.not_equal(cells[1:], cells[:-1], out=fresh[1:])
    cells = cells if fresh.all() else cells[fresh]
    index = index_type(max(len(cells), *shape))
    starts = np.arange(shape[0] + 1) * shape[1]
    bounds = np.searchsorted(cells, starts).astype(index)
    # Columns fit the index type, so any wrapping around in the two terms cancels.
    columns = cells.astype(index)
    columns -= starts[:-1].astype(index).repeat(np.diff(bounds))
    return csr_array((np.ones(len(cells), dtype=bool), columns, bounds), shape)


class SparseStore(CountStore):
    """A Boolean CSR matrix with no stored zeros or repeats. Features never seen are dropped."""

    has_units = True

    def __init__(self, matrix: csr_array, units: Any = None, features: Any = None) -> None:
        n_units, n_listed = matrix.shape
        features = range(n_listed) if features is None else features
        counts = np.bincount(matrix.indices, minlength=n_listed)
        if not counts.all():
            seen = np.flatnonzero(counts)
            columns = (np.cumsum(counts > 0) - 1).astype(matrix.indices.dtype)[matrix.indices]
            matrix = csr_array((matrix.data, columns, matrix.indptr), (n_units, len(seen)))
            counts, features = counts[seen], pick(features, seen)
        super().__init__(counts, n_units, features)
        self._matrix = matrix
        self._units = range(n_units) if units is None else units

    @classmethod
    def from_codes(
        cls, rows: NDArray[np.integer], columns: NDArray[np.integer], units: Any, features: Any
    ) -> SparseStore:
        """From the positions of each presence among the labels. A repeated pair counts once."""
        cells = rows.astype(np.int64)
        cells *= len(features)
        cells += columns
        return cls(matrix_of(cells, (len(units), len(features))), units, features)

    def unit_labels(self) -> Any:
        return self._units

    def matrix(self) -> csr_array:
        return self._matrix

    def by_count(self) -> csr_array:
        edges, n_features = count_classes(self.spectrum.n_units), len(self._counts)
        classes = (np.searchsorted(edges, self._counts, side="right") - 1).astype(np.int32)
        indicator = (
            np.ones(n_features, np.int32),
            classes,
            np.arange(n_features + 1, dtype=np.int32),
        )
        return self._matrix @ csr_array(indicator, (n_features, len(edges)))

    def by_rank(self) -> csr_array:
        edges, columns = count_classes(self.spectrum.n_units), self._matrix.tocsc()
        starts, counts, units = columns.indptr[:-1], self._counts, []
        for edge in edges:
            starts, counts = starts[counts >= edge], counts[counts >= edge]
            units.append(columns.indices[starts + edge - 1])
        classes = np.arange(len(edges)).repeat([len(reached) for reached in units])
        cells = (np.ones(len(classes), np.int32), (np.concatenate(units), classes))
        return csr_array(cells, (self.spectrum.n_units, len(edges)))

    def take(self, positions: Ints) -> SparseStore:
        return SparseStore(self._matrix[positions], pick(self._units, positions), self._features)
