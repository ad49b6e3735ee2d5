"""A dense or sparse matrix or a data frame, checked, as a store."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from betabern.incidence.sparse import SparseStore


def from_matrix(matrix: Any, units: Any, features: Any) -> tuple[SparseStore, bool]:
    """The store behind `Incidence.from_matrix`, and whether its units are dates."""
    values = csr_array(matrix if hasattr(matrix, "tocsr") else np.asarray(matrix))
    return SparseStore(values > 0, units, features), False
