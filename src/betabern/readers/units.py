"""From the columns that identify units to the units in order, empty ones included."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.readers import limits
from betabern.readers.dates import as_dates, looks_dated
from betabern.readers.lexicon import Codes, Labels
from betabern.readers.options import Options

_STEPS = {"day": "1d", "week": "1w", "month": "1mo"}


@dataclass(frozen=True)
class Units:
    """The labels of the units in order, and the position among them of each record's unit."""

    positions: Codes
    labels: pl.Series
    dated: bool = False
    notes: list[str] = field(default_factory=list)


def parse_keys(
    keys: Sequence[Labels], options: Options, events: bool
) -> tuple[list[Labels], list[str]]:
    """The columns of a unit's key, with dates as times, and notes on how they were read.

    `events` says that a record may be one event of a log, rather than a whole unit.
    """
    parsed, notes = [], []
    dated = next((key for key in keys if looks_dated(key.values, key.name)), keys[-1])
    for key in keys:
        if key.values.has_nulls():
            where, _ = key.first(key.values.is_null())
            raise InputError(
                f"{where}: the unit is blank. Write it in every row, also under a merged cell."
            )
        key, said = as_dates(key, options.date_order, bool(options.period) and key is dated)
        if _is_time(key):
            if options.period:
                key = key.renamed(key.values.dt.truncate(_STEPS[options.period]))
            else:
                key = key.renamed(key.values)
                said += _check_moments(key, options) if events and len(keys) == 1 else []
        parsed.append(key)
        notes += said
    return parsed, notes


def arrange(keys: Sequence[Labels], options: Options, name: str) -> Units:
    """Order the units by date, else by number, else by first appearance; add the empty ones."""
    key, *others = keys
    if others:
        units = _combined(keys, options.period)
    elif _is_time(key):
        units = _by_date(key, options.period)
    else:
        units = _by_number(key, options.n_units, name)
    return with_empty_units(units, options.n_units, name)


def with_empty_units(units: Units, n_units: int | None, name: str) -> Units:
    """With empty units added at the end, to make `n_units`."""
    missing = (n_units or len(units.labels)) - len(units.labels)
    if missing < 0:
        raise InputError(
            f"{name} has {counted(len(units.labels), 'unit')}, but --n-units is {n_units:,}. "
            "It counts all units, so raise it or leave it out."
        )
    if not missing:
        return units
    _check_unlisted(name, missing)
    added = "(empty " + pl.int_range(1, missing + 1, eager=True).cast(pl.String) + ")"
    note = f"Added {counted(missing, 'empty unit')} for --n-units."
    if units.dated:
        note += " Their dates are unknown, so the units are not taken to run in time."
    return Units(units.positions, pl.concat([units.labels, added]), False, [*units.notes, note])


def _check_unlisted(name: str, count: int) -> None:
    remedy = "Give a count for each feature instead, with --format counts."
    limits.check(name, count, limits.UNLISTED, "empty units under --n-units", remedy)


def _is_time(key: Labels) -> bool:
    return key.values.dtype == pl.Datetime


def _check_moments(key: Labels, options: Options) -> list[str]:
    """A log has a time for every event, and an event is no unit."""
    n_days = key.values.dt.date().n_unique()
    if n_days == len(key.values):
        return []
    advice = "For days, weeks or months as units, give --period day, week or month"
    if not options.unit and len(key.values) > len(key.codes) / 2:
        raise InputError(
            f"{key.where(0)} holds a time of day, which differs in most rows. {advice}; to make "
            f"each moment a unit, give --unit {key.name!r}."
        )
    return [f"Each moment is a unit, and they fall on {counted(n_days, 'day')}. {advice}."]


def _as_text(values: pl.Series, period: str | None) -> pl.Series:
    if values.dtype != pl.Datetime:
        return values
    if (values == values.dt.truncate("1d")).all():
        return values.dt.to_string("%Y-%m" if period == "month" else "%Y-%m-%d")
    return values.dt.to_string("%Y-%m-%d %H:%M:%S%.f")


def _by_date(key: Labels, period: str | None) -> Units:
    times, notes = key.values.sort(), []
    if period:
        times = pl.datetime_range(times[0], times[-1], _STEPS[period], time_unit="us", eager=True)
    labels = _as_text(times, period)
    if period:
        start = " Weeks begin on Monday." if period == "week" else ""
        notes.append(
            f"Units are the {counted(len(times), period)} from {labels[0]} to {labels[-1]}, "
            f"{len(times) - len(key.values):,} of them with no row.{start}"
        )
    positions = times.search_sorted(key.values).to_numpy().astype(np.int32)
    return Units(positions[key.codes], labels, True, notes)


def _by_number(key: Labels, n_units: int | None, name: str) -> Units:
    numbers = key.values.cast(pl.Float64, strict=False).to_numpy()
    if not np.isfinite(numbers).all():
        return Units(key.codes, key.values)
    least, greatest, notes = numbers.min(), numbers.max(), []
    if key.values.str.contains(r"^(0|[1-9]\d{0,9})$").all():
        from_one = least > 0 and greatest in (n_units, len(numbers))
        if n_units and len(numbers) < n_units and greatest < n_units + from_one:
            _check_unlisted(name, n_units - len(numbers))
            labels = pl.int_range(int(from_one), n_units + from_one, eager=True).cast(pl.String)
            note = f"Unit numbers with no row are {counted(n_units - len(numbers), 'empty unit')}."
            return Units((numbers - from_one).astype(np.int32)[key.codes], labels, False, [note])
        span = int(greatest - least) + 1
        if not n_units and least <= 1 and len(numbers) < span <= 2 * len(numbers):
            notes.append(
                f"Of the unit numbers from {least:.0f} to {greatest:.0f}, {span - len(numbers):,} "
                f"did not occur. If those were empty units, give --n-units {span}."
            )
    return _sorted(key, np.argsort(numbers, kind="stable"), notes)


def _sorted(key: Labels, order: Codes, notes: list[str]) -> Units:
    positions = np.argsort(order).astype(np.int32)
    return Units(positions[key.codes], key.values.gather(order), False, notes)


def joint_codes(keys: Sequence[Labels]) -> Labels:
    """One code for each combination of labels."""

    def join(left: Labels, right: Labels) -> Labels:
        pairs = left.codes.astype(np.int64) * len(right.values) + right.codes
        return Labels.from_values(pl.Series(pairs))

    return reduce(join, keys)


def _combined(keys: Sequence[Labels], period: str | None) -> Units:
    """Units of a key such as site and year. They are no series in time, so no gap is filled."""
    joint = joint_codes(keys)
    firsts = pl.Series(joint.codes).arg_unique().to_numpy()
    parts = [key.values.gather(key.codes[firsts]) for key in keys]
    labels = reduce(lambda a, b: a + " / " + b, (_as_text(part, period) for part in parts))
    times = [part.to_physical() for part in parts if part.dtype == pl.Datetime]
    sort_by = times or [part.cast(pl.Float64, strict=False) for part in parts]
    if any(part.has_nulls() for part in sort_by):
        return Units(joint.codes, labels)
    order = np.lexsort([part.to_numpy() for part in reversed(sort_by)])
    return _sorted(Labels(joint.codes, labels), order, [])
