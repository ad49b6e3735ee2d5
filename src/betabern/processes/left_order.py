"""The left-ordered form, which is the same for all orders of a matrix's columns."""

import math
from collections import Counter
from itertools import compress, pairwise
from typing import Any

import numpy as np

from betabern.incidence.data import Incidence
from betabern.incidence.sparse import SparseStore, pick


def left_ordered(data: Incidence) -> Incidence:
    """`data` with its features sorted by their columns, read downward as binary numbers."""
    histories = _histories(data)
    order = np.array(sorted(range(len(histories)), key=histories.__getitem__, reverse=True), int)
    matrix, features = data.matrix[:, order], pick(data.store.feature_labels(), order)
    matrix.sort_indices()
    return Incidence(SparseStore(matrix, data.store.unit_labels(), features), data.dated)


def log_symmetries(data: Incidence, chosen: Any) -> float:
    """ln Π Kₕ!, where Kₕ of the `chosen` features share the column h."""
    repeats = Counter(compress(_histories(data), chosen)).values()
    return sum(math.lgamma(times + 1) for times in repeats)


def _histories(data: Incidence) -> list[bytes]:
    """For each feature, bytes that sort as its column does, in space linear in its presences."""
    columns = data.matrix.tocsc()
    remaining = (data.n_units - columns.indices.astype(np.int64)).astype(">u8")
    return [remaining[start:stop].tobytes() for start, stop in pairwise(columns.indptr)]
