"""A wide data frame as a matrix and its labels."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.labels import distinct

_UNIT_HEADINGS = {"", "unnamed: 0", "id", "unit", "site", "plot", "sample"}
"""A first column with such a name holds labels even if they are numbers."""


def unpack(frame: Any) -> tuple[Any, Sequence[Hashable] | None, Sequence[Hashable]]:
    """The cells of a data frame, the labels of its units if it has any, and of its features.

    Units are labelled by a pandas index that is more than row numbers, else by the one column of
    text or dates.
    """
    if nw.dependencies.is_pandas_like_dataframe(frame):
        return _unpack_pandas(frame)
    table = nw.from_native(frame)
    table = (table.collect() if isinstance(table, nw.LazyFrame) else table).to_polars()
    numeric = [dtype.is_numeric() or dtype in (pl.Boolean, pl.Null) for dtype in table.dtypes]
    at = _label_column(table.columns, numeric)
    units = None if at is None else _unit_labels(table.to_series(at))
    cells = table if at is None else table.drop(table.columns[at])
    return cells.to_numpy().reshape(table.height, cells.width), units, cells.columns


def _unpack_pandas(frame: Any) -> tuple[Any, Sequence[Hashable] | None, Sequence[Hashable]]:
    """Pandas has an index, sparse columns and labels that are not text, which narwhals hides."""
    names, units = distinct(frame.columns, "features"), frame.index
    if units.name is None and units.dtype.kind == "i":  # row numbers
        numeric = [
            dtype.kind in "biuf" or _holds_numbers(frame.iloc[:, at])
            for at, dtype in enumerate(frame.dtypes)
        ]
        if (at := _label_column(names, numeric)) is not None:
            units, frame = _unit_labels(frame.iloc[:, at]), frame.drop(columns=[names[at]])
        elif not units.is_unique:  # as after a concatenation
            units = None
    dtypes = set(frame.dtypes)
    if dtypes and all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
        cells = frame.sparse.to_coo()
    elif any(dtype.kind not in "biuf" for dtype in dtypes):
        cells = frame.astype(object).to_numpy(na_value=np.nan)
    elif len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        cells = frame.to_numpy()
    else:
        cells = frame.to_numpy(dtype=float, na_value=np.nan)
    return cells, units, frame.columns


def _holds_numbers(column: Any) -> bool:
    """Whether a pandas column of objects has numbers in it, or nothing at all."""
    values = column.dropna()
    return values.empty or any(isinstance(value, Number | np.bool_) for value in values)


def _unit_labels(column: Any) -> Sequence[Hashable]:
    try:
        return distinct(column, "units")
    except InputError as error:
        raise InputError(
            f"The column {column.name!r} was taken to name the units. {error} If each row is a "
            "(unit, feature) pair, use Incidence.from_pairs."
        ) from None


def _label_column(names: Sequence[Hashable], numeric: list[bool]) -> int | None:
    """The position of the column that names the units."""
    others = [at for at, is_numeric in enumerate(numeric) if not is_numeric]
    if names and numeric[0] and str(names[0]).strip().lower().removesuffix("_id") in _UNIT_HEADINGS:
        others.insert(0, 0)
    if len(others) > 1:
        raise InputError(
            f"The columns {names[others[0]]!r} and {names[others[1]]!r} both hold labels, but a "
            "wide table has one such column at most, for its units. Drop or convert the others, "
            "or use Incidence.from_pairs for a table of (unit, feature) pairs."
        )
    return others[0] if others else None
