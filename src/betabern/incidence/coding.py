"""A column of labels as whole numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from betabern.common.errors import InputError

Codes: TypeAlias = NDArray[np.integer]

_BLOCK = 2**16


@dataclass(frozen=True)
class Coded:
    """A column of labels, as the position of each among the distinct ones.

    Attributes:
        codes: For each row, the position of its label in `values`.
        values: The distinct labels, in order of first appearance.
        name: The name of the column.
        where: Names the place of a row, for a message.
    """

    codes: Codes
    values: Any
    name: str = ""
    where: Callable[[int], str] = str

    def rows_with(self, chosen: pl.Series) -> NDArray[np.bool_]:
        """For each row, whether its label is among those that the mask `chosen` picks."""
        return chosen.fill_null(False).to_numpy()[self.codes]

    def first(self, chosen: pl.Series) -> tuple[str, Any]:
        """The place and the label of the first row whose label the mask picks."""
        row = int(np.argmax(self.rows_with(chosen)))
        return self.where(row), self.values[int(self.codes[row])]


def in_frame(name: Hashable) -> Callable[[int], str]:
    """Names the place of a row in this column of a data frame."""
    return lambda row: f"Row {row} (counting from 0)" + f", column {name!r}" * (name != "")


def encode(column: Any, name: str) -> Coded:
    """Number the labels of a Polars or pandas series, or of a list. A missing one is an error."""
    return replace(_encode(column, name), name=str(name), where=in_frame(name))


def _encode(column: Any, name: str) -> Coded:
    if isinstance(column, pl.Series):
        missing = (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
        if missing.any():
            raise missing_label(name, missing.arg_max())
        if column.dtype.is_nested() or column.dtype == pl.Object:
            return _encode([_hashable(label) for label in column], name)
        return number(column)
    try:
        return _encode_pandas(column, name) if hasattr(column, "factorize") else _hash(column, name)
    except TypeError as error:
        raise InputError(
            f"The column {name!r} holds a value that cannot be a label ({error}). Give each "
            "presence a row of its own, and use text, numbers, dates or tuples as labels."
        ) from None


def number(column: pl.Series) -> Coded:
    """Number the values of a series, among which a null is one like any other."""
    codes, firsts = by_first_appearance(_any_codes(column))
    labels = column.gather(firsts)
    return Coded(codes, labels.cast(pl.String) if _is_text(column) else labels)


def combine(parts: Sequence[Codes]) -> tuple[Codes, Codes]:
    """Codes for the keys that several columns make together, and the first row of each key."""
    codes, *others = parts
    if not others:
        return by_first_appearance(codes)
    for part in others:
        keys = codes.astype(np.int64) * (int(part.max(initial=0)) + 1) + part
        codes, firsts = by_first_appearance(_any_codes(pl.Series(keys)))
    return codes, firsts


def by_first_appearance(codes: Codes) -> tuple[Codes, Codes]:
    """Codes renumbered from 0 in order of first appearance, and the first row of each."""
    head = codes[:_BLOCK]
    if 8 * np.count_nonzero(head[1:] != head[:-1]) < len(head) - 1:  # long runs, as of sorted units
        starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
        renumbered, firsts = _renumber(codes[starts])
        return renumbered.repeat(np.diff(starts, append=len(codes))), starts[firsts]
    return _renumber(codes)


def _renumber(codes: Codes) -> tuple[Codes, Codes]:
    """One pass, in blocks that fit the cache. Only the rows with an unseen code cost much."""
    numbers = np.full(int(codes.max(initial=0)) + 1, -1, np.int32)
    renumbered, firsts, n_seen = np.empty(len(codes), np.int32), [np.zeros(0, np.intp)], 0
    for start in range(0, len(codes), _BLOCK):
        block, known = codes[start : start + _BLOCK], renumbered[start : start + _BLOCK]
        numbers.take(block, out=known, mode="clip")
        rows = np.flatnonzero(known < 0).astype(np.int32)
        unseen = block[rows]
        numbers[unseen] = _BLOCK  # for a moment, an unseen code's number is its first row
        np.minimum.at(numbers, unseen, rows)
        first_rows = rows[numbers[unseen] == rows]
        numbers[block[first_rows]] = np.arange(n_seen, n_seen := n_seen + len(first_rows))
        known[rows] = numbers[unseen]
        firsts.append(first_rows.astype(np.intp) + start)
    return renumbered, np.concatenate(firsts)


def missing_label(name: str, row: int | None = None) -> InputError:
    """The error for a row without a unit or a feature."""
    where = "A row" if row is None else f"Row {row} (counting from 0)"
    return InputError(
        f"{where} has no value in the column {name!r}, but each row needs a unit and a feature. "
        "Fill it in or drop the row; give empty units through units= or n_units=."
    )


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _any_codes(column: pl.Series) -> Codes:
    """Small whole numbers that are equal where the labels are."""
    if column.is_empty():
        return np.zeros(0, dtype=np.int32)
    if column.dtype == pl.String:
        # Categories of its own, or each label would stay in Polars' global table.
        column = column.cast(pl.Categorical(pl.Categories.random()))
    column = column.to_physical()
    if column.dtype.is_integer() and column.dtype != pl.Int128 and not column.has_nulls():
        values = column.to_numpy()
        least, most = int(values.min()), int(values.max())
        room = 4 * len(values) + 2**16
        if least >= 0 and most < room:
            return values
        if most - least < room and values.itemsize >= 4:
            return values - least
    return column.rank("dense").fill_null(0).to_numpy()


def _encode_pandas(column: Any, name: str) -> Coded:
    codes, labels = column.factorize()
    if codes.min(initial=0) < 0:
        raise missing_label(name, int(codes.argmin()))
    is_time = isinstance(labels.dtype, np.dtype) and labels.dtype.kind == "M"
    if is_time and len(labels) > _BLOCK:  # a long log's stamps would be slow as Python objects
        return Coded(
            codes, pl.Series(labels.as_unit("ms" if labels.unit == "s" else labels.unit).to_numpy())
        )
    return Coded(codes, labels.tolist())


def _hash(column: Sequence[Hashable], name: str) -> Coded:
    known: dict[Hashable, int] = {}
    codes = np.array([known.setdefault(label, len(known)) for label in column], dtype=np.int64)
    for label, code in known.items():
        if label is None or label != label:  # NaN and NaT differ from themselves
            raise missing_label(name, int(np.argmax(codes == code)))
    return Coded(codes, list(known))


def _hashable(label: Any) -> Any:
    """A Polars list or struct as a tuple."""
    if isinstance(label, dict):
        return tuple(label.values())
    return tuple(label) if isinstance(label, pl.Series) else label
