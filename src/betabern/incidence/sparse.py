"""Presences held in memory, as a sparse matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, get_index_dtype

from betabern.common.checks import Ints
from betabern.incidence.labels import pick
from betabern.incidence.spectrum import Spectrum, count_classes
from betabern.incidence.store import Store


def summable(values: NDArray[Any]) -> NDArray[Any]:
    """Values in a type in which any of them add up exactly. Counts mostly fit 32 bits."""
    with np.errstate(invalid="ignore", over="ignore"):
        is_small = values.sum(dtype=np.float64) < 2**31
        if is_small and ((whole := values.astype(np.int32, copy=False)) == values).all():
            return whole
    return values.astype(np.float64, copy=False)


def matrix_of(
    rows: NDArray[np.integer],
    columns: NDArray[np.integer],
    shape: tuple[int, int],
    values: NDArray[Any] | None = None,
) -> csc_array:
    """The matrix that is true in these cells, or holds these values. Repeated values add up."""
    index = get_index_dtype(maxval=max(len(rows), *shape))
    data = np.ones(len(rows), dtype=bool) if values is None else summable(values)
    # Rows that rise reach each column in order, so SciPy need not sort them.
    if values is not None or (rows[1:] >= rows[:-1]).all():
        places = rows.astype(index, copy=False), columns.astype(index, copy=False)
        return csc_array((data, places), shape)
    # NumPy sorts one number a cell several times as fast as SciPy sorts each column.
    bits = shape[0].bit_length()
    cells: NDArray[Any] = columns.astype(np.uint32 if shape[1] << bits < 2**32 else np.int64)
    cells <<= bits
    cells |= rows.astype(np.uint32, copy=False)
    cells.sort()
    bounds = np.searchsorted(cells, np.arange(shape[1] + 1, dtype=cells.dtype) << bits)
    cells &= 2**bits - 1
    matrix = csc_array((data, cells.astype(index), bounds.astype(index)), shape)
    matrix.sum_duplicates()
    return matrix


def merging(positions: NDArray[np.integer], n_units: int) -> csr_array:
    """The matrix, new units × old ones, that sends each to its position, or nowhere for −1."""
    kept = np.flatnonzero(positions >= 0)
    return matrix_of(positions[kept], kept, (n_units, len(positions))).tocsr()


class SparseStore(Store):
    """A matrix with no stored zeros or repeats. Features never seen are dropped.

    Args:
        matrix: Units × features: Boolean, or the values where some were given.
        units: The labels of its rows.
        features: The labels of its columns, or those that `columns` chooses from.
        has_order: Whether the order of the rows is the units' own.
        columns: The position in `features` of each column.
    """

    has_units = True

    def __init__(
        self,
        matrix: csr_array | csc_array,
        units: Any = None,
        features: Any = None,
        has_order: bool = True,
        columns: Ints | None = None,
    ) -> None:
        n_units, n_listed = matrix.shape
        counts = matrix.count_nonzero(axis=0).astype(np.int64)
        if not counts.all():
            seen = np.flatnonzero(counts)
            matrix, counts = matrix[:, seen], counts[seen]
            columns = seen if columns is None else columns[seen]
        super().__init__(Spectrum.of(counts, n_units))
        self._cells, self._counts, self.has_order = matrix, counts, has_order
        self._units = range(n_units) if units is None else units
        self._index, self._columns = range(n_listed) if features is None else features, columns

    @classmethod
    def from_codes(
        cls,
        rows: NDArray[np.integer],
        columns: NDArray[np.integer],
        units: Any,
        features: Any,
        has_order: bool = True,
        values: NDArray[Any] | None = None,
    ) -> SparseStore:
        """From the positions of each presence among the labels. A repeated pair counts once."""
        matrix = matrix_of(rows, columns, (len(units), len(features)), values)
        return cls(matrix, units, features, has_order)

    def unit_labels(self) -> Any:
        return self._units

    def feature_labels(self) -> Any:
        return self._index if self._columns is None else pick(self._index, self._columns)

    def feature_index(self) -> tuple[Any, Ints]:
        return super().feature_index() if self._columns is None else (self._index, self._columns)

    def first_features(self) -> Any:
        return self._index[:100]

    def counts(self) -> Ints:
        return self._counts

    def matrix(self) -> csr_array:
        self._cells = self._cells.tocsr()
        return self._present

    def values(self) -> csr_array | None:
        if self._cells.dtype == bool:
            return None
        self._cells = self._cells.tocsr()
        return self._with(self._cells.data.astype(np.float64, copy=False))

    @property
    def _present(self) -> Any:
        cells = self._cells
        return cells if cells.dtype == bool else self._with(np.ones(cells.nnz, dtype=bool))

    def _with(self, data: NDArray[Any]) -> Any:
        """The same cells with other data. The indices are shared, not copied."""
        cells = self._cells
        return type(cells)((data, cells.indices, cells.indptr), cells.shape)

    def by_count(self) -> csr_array:
        edges = count_classes(self.spectrum.n_units)
        return self.tally(np.searchsorted(edges, self._counts, side="right") - 1, len(edges))

    def tally(self, classes: Ints, n_classes: int) -> csr_array:
        n_features = len(self._counts)
        starts = np.arange(n_features + 1, dtype=np.int32)
        indicator = np.ones(n_features, np.int32), classes.astype(np.int32), starts
        return (self._present @ csr_array(indicator, (n_features, n_classes))).tocsr()

    def by_rank(self) -> csr_array:
        edges, columns = count_classes(self.spectrum.n_units), self._present.tocsc()
        starts, counts, units = columns.indptr[:-1], self._counts, []
        for edge in edges:
            starts, counts = starts[counts >= edge], counts[counts >= edge]
            units.append(columns.indices[starts + edge - 1])
        classes = np.arange(len(edges)).repeat([len(reached) for reached in units])
        cells = (np.ones(len(classes), np.int32), (np.concatenate(units), classes))
        return csr_array(cells, (self.spectrum.n_units, len(edges)))

    def merged(self, positions: NDArray[np.integer], labels: Any, has_order: bool) -> SparseStore:
        cells = self._cells
        if not np.array_equal(positions, np.arange(len(labels))):
            cells = merging(positions, len(labels)).astype(cells.dtype) @ cells.tocsr()
            cells.sort_indices()
        return SparseStore(cells, labels, self._index, has_order, self._columns)

    def take(self, positions: Ints) -> SparseStore:
        self._cells = self._cells.tocsr()
        units, has_order = pick(self._units, positions), self.has_order_at(positions)
        return SparseStore(self._cells[positions], units, self._index, has_order, self._columns)
