"""From the columns that identify units to the units in order, empty ones included."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import Codes, combine
from betabern.readers.containers import limits
from betabern.readers.options import Options
from betabern.readers.table.dates import as_dates, looks_dated
from betabern.readers.table.lexicon import Labels

_STEPS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo", "year": "1y"}


@dataclass(frozen=True)
class Units:
    """The labels of the units in order, and the position among them of each record's unit."""

    positions: Codes
    labels: pl.Series
    dated: bool
    has_order: bool
    unfinished: bool
    notes: list[str]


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
        if _is_time(key) and not options.period:
            key = key.renamed(key.values)
            said += _check_moments(key, options) if events and len(keys) == 1 else []
        parsed.append(key)
        notes += said
    return parsed, notes


def arrange(keys: Sequence[Labels], options: Options, name: str) -> Units:
    """Put the units in order, with the empty ones that `period` and `n_units` call for."""
    from betabern.incidence import order

    partial: dict[str, str] = {}
    if options.period:
        keys, partial = _as_periods(keys, options.period)
    codes, parts = _distinct(keys)
    notes = []
    if options.period and len(keys) == 1:  # with a site beside it, a date is no series to fill
        seen = parts[0]
        first, last = seen.sort()[[0, -1]]
        every = pl.datetime_range(first, last, _STEPS[options.period], time_unit="us", eager=True)
        codes, parts = every.search_sorted(seen).to_numpy()[codes], [every]
        notes.append(_span(every, len(seen), options.period))
    texts = reduce(lambda a, b: a + " / " + b, (_as_text(part, options.period) for part in parts))
    n_empty = (options.n_units or len(texts)) - len(texts)
    if n_empty < 0:
        raise InputError(
            f"{name} has {counted(len(texts), 'unit')}, but --n-units is {options.n_units:,}. "
            "It counts all units, so raise it or leave it out."
        )
    remedy = "Give a count for each feature instead, with --format counts."
    limits.check(name, n_empty, limits.UNLISTED, "empty units under --n-units", remedy)
    placed = order.arrange(parts, None, options.n_units)
    if not n_empty:
        labels = texts.gather(np.argsort(placed.positions))
        notes += _gaps(labels) if not options.n_units else []
    elif isinstance(placed.labels, pl.Series):
        labels = placed.labels
        notes.append(
            f"Units are numbered from {labels[0]} to {labels[-1]}; those with no row make "
            f"{counted(n_empty, 'empty unit')}."
        )
        if labels[0] == "1" and placed.positions.max() < len(labels) - 1:
            notes.append("If they begin at 0 instead, add a row for unit 0 with a blank feature.")
    else:
        labels = _with_empties(texts, placed.positions, n_empty)
        notes.append(f"Added {counted(n_empty, 'empty unit')}, spread evenly among the others.")
    # Beside a site, or ahead of an added empty unit, the last period is not the last unit.
    unfinished = "last" in partial and len(keys) == 1 and labels[-1] == texts[-1]
    notes += [_partial_note(end, fact, unfinished) for end, fact in partial.items()]
    has_order = placed.is_meaningful(codes)
    return Units(placed.place(codes), labels, placed.dated, has_order, unfinished, notes)


def _as_periods(keys: Sequence[Labels], period: str) -> tuple[list[Labels], dict[str, str]]:
    """The keys with each time as the start of its period, and the ends that are partly covered."""
    periods, partial = [], dict[str, str]()
    for key in keys:
        if _is_time(key):
            partial |= _partial_ends(key.values, period)
            key = key.renamed(key.values.dt.truncate(_STEPS[period]))
        periods.append(key)
    return periods, partial


def _distinct(keys: Sequence[Labels]) -> tuple[Codes, list[pl.Series]]:
    """The unit of each record, and for each column of the key its value in each unit."""
    if len(keys) == 1:
        return keys[0].codes, [keys[0].values]
    codes, firsts = combine([key.codes for key in keys])
    return codes, [key.values.gather(key.codes[firsts]) for key in keys]


def _partial_ends(times: pl.Series, period: str) -> dict[str, str]:
    """A sentence each for a "first" or "last" period that is covered much less than the others."""
    time, step = pl.col("time"), _STEPS[period]
    start, grain = pl.col("start"), "1h" if period == "day" else "1d"
    periods = (
        times.dt.truncate(grain)
        .to_frame("time")
        .group_by(start=time.dt.truncate(step))
        .agg(first=time.min(), last=time.max())
        .sort(start)
        .with_columns(
            head=start.dt.offset_by(step) - pl.col("first"),
            tail=pl.col("last").dt.offset_by(grain) - start,
        )
    )
    facts = {}
    ends = ("first", 0, "head", "begin"), ("last", -1, "tail", "end")
    for which, at, part, verb in ends if len(periods) > 2 else ():
        covered = periods[part].dt.total_hours().to_numpy()
        if covered[at] < 0.9 * np.quantile(covered[1:-1], 0.1, method="lower"):
            moment = periods[which][at].strftime("%F at about %H:00" if period == "day" else "%F")
            facts[which] = (
                f"The {which} {period} is only partly covered: the dates {verb} on {moment}."
            )
    return facts


def _partial_note(end: str, fact: str, unfinished: bool) -> str:
    if end == "last" and unfinished:
        return f"{fact} It is a unit, but a forecast in time order does not take it for a drop."
    return (
        f"{fact} It counts as a whole unit, which looks like a "
        f"{'rise' if end == 'first' else 'drop'} in activity. To avoid that, leave out its rows."
    )


def _span(every: pl.Series, n_seen: int, period: str) -> str:
    first, last = _as_text(every[[0, -1]], period)
    start = " Weeks begin on Monday." if period == "week" else ""
    return (
        f"Units are the {counted(len(every), period)} from {first} to {last}, "
        f"{len(every) - n_seen:,} of them with no row.{start}"
    )


def _gaps(labels: pl.Series) -> list[str]:
    """A note if the units are numbered from 0 or 1, with a few numbers missing."""
    if labels[0] not in ("0", "1") or not labels[-1].isdecimal() or len(labels[-1]) > 18:
        return []
    span = int(labels[-1]) - int(labels[0]) + 1
    if not len(labels) < span <= 2 * len(labels):
        return []
    return [
        f"Of the unit numbers from {labels[0]} to {labels[-1]}, {span - len(labels):,} did not "
        f"occur. If those were empty units, give --n-units {span}."
    ]


def _with_empties(texts: pl.Series, positions: Codes, n_empty: int) -> pl.Series:
    empties = "(empty " + pl.int_range(1, n_empty + 1, eager=True).cast(pl.String) + ")"
    free = np.delete(np.arange(len(texts) + n_empty), positions)
    return pl.concat([texts, empties]).gather(np.argsort(np.concatenate([positions, free])))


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
