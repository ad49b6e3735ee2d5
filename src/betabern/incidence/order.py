"""The order of units: by date, else by number, else by first appearance."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from betabern.common.checks import Ints, as_count
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import Codes
from betabern.incidence.labels import distinct, listed
from betabern.incidence.sparse import pick

MOST_UNITS = 10**8
"""Each unit takes memory, even an empty one."""

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d\d:)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Arrangement:
    """Where the units that have rows stand among all units.

    Attributes:
        positions: The position of each unit that has a row.
        labels: The labels of all units, in order.
        dated: Whether that order is one of dates.
        by_appearance: Whether it is only the order in which the units first had a row.
    """

    positions: Ints
    labels: Any
    dated: bool
    by_appearance: bool = False

    def place(self, codes: Codes) -> Codes:
        """The position of each row's unit, given its number by first appearance."""
        is_same = np.array_equal(self.positions, np.arange(len(self.positions)))
        return codes if is_same else self.positions.astype(np.int32)[codes]

    def is_meaningful(self, codes: Codes) -> bool:
        """Whether the order says anything about the units, given the unit of each row.

        In a table that is sorted by feature or shuffled, rich units tend to appear first.
        """
        n_seen = len(self.positions)
        if not self.by_appearance or not n_seen or codes[n_seen - 1] == n_seen - 1:
            return True  # the last case is a melted table, which begins with every unit in turn
        return 2 * int(np.count_nonzero(codes[1:] != codes[:-1])) < len(codes) + n_seen


def arrange(
    key: Sequence[Any], units: Sequence[Hashable] | None, n_units: int | None
) -> Arrangement:
    """Put units in order, and add the empty ones.

    Args:
        key: For each column of the units' key, its value for each unit, by first appearance.
        units: Every unit, in order, if the user listed them.
        n_units: How many there were, if the user said.
    """
    labels = key[0] if len(key) == 1 else list(zip(*key, strict=True))
    n_units = None if n_units is None else as_count(n_units, "n_units")
    if units is not None:
        return _as_listed(labels, distinct(units, "units"), n_units)
    dates = [times for column in key if (times := as_times(column)) is not None]
    numbers = [values for column in key if (values := _as_numbers(column)) is not None]
    order = np.lexsort([np.arange(len(labels)), *numbers[::-1], *dates[::-1]])
    ranks, labels = np.argsort(order), pick(labels, order)
    if n_units is None or n_units == len(labels):
        return Arrangement(ranks, labels, bool(dates), not (dates or numbers))
    _check_room(len(labels), n_units)
    places = _numbered_places(numbers[0][order], n_units) if numbers and len(key) == 1 else None
    if places is not None:
        return Arrangement(places[ranks], _fill_numbers(labels, places, n_units), False)
    # Nothing says where the empty units fell. Bunched at one end they would look like a trend.
    places = (2 * np.arange(len(labels)) + 1) * n_units // max(2 * len(labels), 1)
    padded = np.full(n_units, None, dtype=object)
    padded[places] = np.fromiter(labels, dtype=object, count=len(labels))
    return Arrangement(places[ranks], padded, bool(dates), not (dates or numbers))


def as_times(labels: Any) -> Ints | None:
    """Labels as points in time, if all are dates, timestamps, periods or ISO 8601 text."""
    if isinstance(labels, pl.Series) and labels.dtype in (pl.Date, pl.Datetime):
        return labels.to_physical().cast(pl.Int64).to_numpy()
    try:
        return np.array([_microseconds(label) for label in labels]) if len(labels) else None
    except (TypeError, ValueError):
        return None


def _microseconds(label: Any) -> int:
    """The time of a label since 1970. One without a time zone is taken as UTC."""
    if isinstance(label, str) and _ISO_DATE.match(label):
        label = datetime.fromisoformat(label)
    elif isinstance(label, np.datetime64):
        label = label.astype("datetime64[us]").item()
    label = getattr(label, "start_time", label)  # a pandas period
    moment = label if isinstance(label, datetime) else datetime.combine(label, time.min)
    return int((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta.resolution)


def _as_numbers(labels: Any) -> np.ndarray | None:
    """Labels as numbers, if all are numbers or text that spells one."""
    series = _series(labels)
    if series.dtype == pl.String:
        whole = series.cast(pl.Int64, strict=False)
        series = series.cast(pl.Float64, strict=False) if whole.has_nulls() else whole
    if not series.dtype.is_numeric() or series.has_nulls() or series.is_empty():
        return None
    values = series.cast(pl.Int64, strict=False) if series.dtype.is_integer() else None
    numbers = (
        series.cast(pl.Float64) if values is None or values.has_nulls() else values
    ).to_numpy()
    return numbers if np.isfinite(numbers).all() else None


def _series(labels: Any) -> pl.Series:
    """Labels as a series, which is of type Null unless all are text or numbers."""
    if isinstance(labels, pl.Series):
        return labels
    labels = listed(labels)
    if all(issubclass(kind, str | Number) for kind in set(map(type, labels))):
        return pl.Series(labels, strict=False)
    return pl.Series([None])


def _as_listed(labels: Any, units: Sequence[Hashable], n_units: int | None) -> Arrangement:
    if n_units not in (None, len(units)):
        raise InputError(
            f"units lists {counted(len(units), 'unit')}, but n_units is {n_units:,}. "
            "List every unit, empty ones included, and leave n_units out."
        )
    position = {label: at for at, label in enumerate(units)}
    try:
        positions = np.array([position[label] for label in labels], dtype=np.int64)
    except KeyError as error:
        example = f", whose labels look like {units[0]!r}" if len(units) else ""
        raise InputError(
            f"The unit {error.args[0]!r} has a row, but is not in units{example}. "
            "List it there, or drop its rows."
        ) from None
    times = as_times(units)
    return Arrangement(positions, units, times is not None and bool((np.diff(times) >= 0).all()))


def _check_room(n_seen: int, n_units: int) -> None:
    if n_units < n_seen:
        raise InputError(
            f"The number of units is given as {n_units:,}, but the data name "
            f"{counted(n_seen, 'unit')}. Count every unit, empty ones included."
        )
    if n_units > MOST_UNITS:
        raise InputError(
            f"The number of units is given as {n_units:,}, but a table of pairs can have at most "
            f"{MOST_UNITS:,}. Give a count for each feature instead."
        )


def _numbered_places(numbers: np.ndarray, n_units: int) -> Ints | None:
    """The positions that rising unit numbers name, if they span N or else fit 1..N or 0..N−1."""
    spans = int(numbers[-1]) - int(numbers[0]) + 1 == n_units and abs(numbers[0]) < 2**53
    start = int(numbers[0]) if spans or numbers[0] == 0 else 1
    fit = numbers[0] >= start and numbers[-1] < start + n_units
    if fit and (numbers % 1 == 0).all() and (np.diff(numbers) > 0).all():
        return numbers.astype(np.int64) - start
    return None


def _fill_numbers(labels: Any, places: Ints, n_units: int) -> Any:
    """The labels of all units, where each empty one is called by its number."""
    start = int(float(labels[0])) - int(places[0])
    if not isinstance(labels[0], str):
        return range(start, start + n_units)
    spelled = pl.int_range(start, start + n_units, eager=True).cast(pl.String)
    return spelled.scatter(places, _series(labels))
