"""From a file to an `Incidence`."""

from typing import Any

import polars as pl

from betabern.incidence.data import Incidence
from betabern.incidence.sparse import SparseStore
from betabern.readers.tables import read_table


def read_incidence(path: Any, *, n_units: int | None = None, **options: Any) -> Incidence:
    """Read which units showed which features."""
    return _incidence(read_table(path[0] if isinstance(path, list) else path).frame, n_units)


def read_groups(path: Any, by: str, **options: Any) -> dict[str, Incidence]:
    """Read one `Incidence` for each value of a column."""
    frame = read_table(path[0] if isinstance(path, list) else path).frame
    return {k: _incidence(f.drop(by), None) for (k,), f in frame.group_by(by, maintain_order=True)}


def _incidence(frame: pl.DataFrame, n_units: int | None) -> Incidence:
    if frame.width > 2:
        values = frame[:, 1:].cast(pl.Float64)
        units = frame[:, 0].to_list()
        return Incidence.from_matrix(values.to_numpy(), units=units, features=values.columns)
    labels = [column.unique(maintain_order=True) for column in frame]
    rows, columns = (
        column.cast(pl.Enum(known)).to_physical().to_numpy()
        for column, known in zip(frame, labels, strict=True)
    )
    return Incidence(SparseStore.from_codes(rows, columns, *labels))
