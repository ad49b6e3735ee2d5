"""Presences held in memory, as a sparse matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, get_index_dtype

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


def matrix_of(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> csc_array:
    """The matrix that is true in these cells, some of which may be repeats."""
    index, ones = get_index_dtype(maxval=max(len(rows), *shape)), np.ones(len(rows), dtype=bool)
    if (rows[1:] >= rows[:-1]).all():  # they then reach each column in order, with no sorting
        places = rows.astype(index, copy=False), columns.astype(index, copy=False)
        return csc_array((ones, places), shape)
    # NumPy sorts one number a cell several times as fast as SciPy sorts each column.
    bits = shape[0].bit_length()
    cells: NDArray[Any] = columns.astype(np.uint32 if shape[1] << bits < 2**32 else np.int64)
    cells <<= bits
    cells |= rows.astype(np.uint32, copy=False)
    cells.sort()
    bounds = np.searchsorted(cells, np.arange(shape[1] + 1, dtype=cells.dtype) << bits)
    cells &= 2**bits - 1
    matrix = csc_array((ones, cells.astype(index), bounds.astype(index)), shape)
    matrix.sum_duplicates()
    return matrix


class SparseStore(CountStore):
    """A Boolean matrix with no stored zeros or repeats. Features never seen are dropped."""

    has_units = True

    def __init__(
        self,
        matrix: csr_array | csc_array,
        units: Any = None,
        features: Any = None,
        has_order: bool = True,
    ) -> None:
        n_units, n_listed = matrix.shape
        features = range(n_listed) if features is None else features
        counts = matrix.count_nonzero(axis=0).astype(np.int64)
        if not counts.all():
            seen = np.flatnonzero(counts)
            matrix, counts, features = matrix[:, seen], counts[seen], pick(features, seen)
        super().__init__(counts, n_units, features)
        self._matrix, self.has_order = matrix, has_order
        self._units = range(n_units) if units is None else units

    @classmethod
    def from_codes(
        cls,
        rows: NDArray[np.integer],
        columns: NDArray[np.integer],
        units: Any,
        features: Any,
        has_order: bool = True,
    ) -> SparseStore:
        """From the positions of each presence among the labels. A repeated pair counts once."""
        return cls(
            matrix_of(rows, columns, (len(units), len(features))), units, features, has_order
        )

    def unit_labels(self) -> Any:
        return self._units

    def matrix(self) -> csr_array:
        self._matrix = self._matrix.tocsr()
        return self._matrix

    def by_count(self) -> csr_array:
        edges, n_features = count_classes(self.spectrum.n_units), len(self._counts)
        classes = (np.searchsorted(edges, self._counts, side="right") - 1).astype(np.int32)
        indicator = (
            np.ones(n_features, np.int32),
            classes,
            np.arange(n_features + 1, dtype=np.int32),
        )
        return (self._matrix @ csr_array(indicator, (n_features, len(edges)))).tocsr()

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
        return SparseStore(self.matrix()[positions], pick(self._units, positions), self._features)
