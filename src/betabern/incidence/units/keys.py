"""The columns that identify units, with their dates read and checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from betabern.common.checks import Ints
from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import Coded, Codes, by_first_appearance, combine
from betabern.incidence.labels import pick
from betabern.incidence.options import UnitOptions, flag
from betabern.incidence.units.dates import Dates, are_dates, read_dates, read_span
from betabern.incidence.units.strays import find_stray

_DATE_OPTIONS = ("period", "since", "through", "timezone", "dates")


@dataclass(frozen=True)
class Keys:
    """Which unit each record belongs to. A record is a row of a long or of a wide table.

    Attributes:
        codes: For each record, its key: a distinct combination of labels, by first appearance.
        columns: The labels of each key, in each column.
        dates: For each column of dates, by its position, the time of each key.
        bounds: The start and the end of the record, where the user gave them.
        notes: Sentences on how the labels were read.
    """

    codes: Codes
    columns: list[Coded]
    dates: dict[int, Dates]
    bounds: tuple[np.datetime64 | None, np.datetime64 | None] = (None, None)
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls, columns: Sequence[Coded], options: UnitOptions, sizes: Ints | None = None
    ) -> Keys:
        """From the labels of each record, which stands for as many rows as `sizes` says."""
        asked = [flag(name) for name in _DATE_OPTIONS if getattr(options, name)]
        if asked and options.dates is False:
            raise InputError(f"{asked[0]} needs dates, but --no-dates rules them out. Give one.")
        main = next(filter(are_dates, columns), columns[-1]) if asked else None
        codes, firsts = (
            combine([column.codes for column in columns]) if columns[1:] else (None, None)
        )
        distinct, dates, notes = [], {}, []
        for at, column in enumerate(columns):
            times, said = read_dates(column, options, required=column is main)
            own = np.arange(len(column.values)) if firsts is None else column.codes[firsts]
            distinct.append(Coded(own, column.values, column.name))
            notes += said
            if times is not None:
                dates[at] = times[own]
        start, end = (
            None if given is None else read_span(flag(name), given, options.date_order)[side]
            for side, (name, given) in enumerate(
                [("since", options.since), ("through", options.through)]
            )
        )
        codes = columns[0].codes if codes is None else codes
        keys = cls(codes, distinct, dates, (start, end), tuple(notes))
        hours = keys.clock.clock if keys.clock and options.period == "hour" else np.zeros(0)
        if len(hours) > 1 and (hours == hours.astype("datetime64[D]")).all():
            raise InputError(
                "--period hour needs times of day, but the dates have none. Give --period day."
            )
        if dates:
            keys._refuse_strays(columns[min(dates)], options, sizes)
        return keys

    def __len__(self) -> int:
        return len(self.columns[0].codes)

    @property
    def clock(self) -> Dates | None:
        """The time of each key, from its first column of dates."""
        return self.dates[min(self.dates)] if self.dates else None

    @cached_property
    def within_bounds(self) -> Ints:
        """The keys that --since and --through leave in."""
        kept, (start, end) = np.ones(len(self), dtype=bool), self.bounds
        if self.clock is not None and start is not None:
            kept &= self.clock.clock >= start
        if self.clock is not None and end is not None:
            kept &= self.clock.clock < end
        return np.flatnonzero(kept)

    def take(self, records: Ints) -> Keys:
        """The keys of these records."""
        codes, firsts = by_first_appearance(self.codes[records])
        kept = self.codes[records[firsts]]
        columns = [replace(column, codes=column.codes[kept]) for column in self.columns]
        dates = {at: times[kept] for at, times in self.dates.items()}
        return replace(self, codes=codes, columns=columns, dates=dates)

    def with_note_on_moments(self, column: Coded, is_guess: bool) -> Keys:
        """A log has a time for every event, and an event is no unit. Call it without a period."""
        if self.clock is None or self.columns[1:]:
            return self
        n_days = pl.Series(self.clock.clock).dt.date().n_unique()
        n_moments = pl.Series(self.clock.instants).n_unique()
        if n_days == n_moments:
            return self
        advice = "For hours, days, weeks or months as units, give --period day or the like"
        if is_guess and n_moments > len(self.codes) / 2:
            raise DoubtError(
                f"{column.where(0)} holds a time of day, which differs in most rows. {advice}; to "
                f"make each moment a unit, give --unit {column.name!r}.",
                period="day",
            )
        note = f"Each moment is a unit, and they fall on {counted(n_days, 'day')}. {advice}."
        return replace(self, notes=(*self.notes, note))

    def labels(self, column: int, keys: Ints) -> object:
        """The labels that these keys have in one column."""
        return pick(self.columns[column].values, self.columns[column].codes[keys])

    def _refuse_strays(self, column: Coded, options: UnitOptions, sizes: Ints | None) -> None:
        """Refuse a date far from the others, at an end that the user did not set."""
        assert self.clock is not None
        kept = self.within_bounds
        times, rows = self.clock.clock[kept], np.bincount(self.codes, sizes)[kept]
        fills_gaps = bool(options.period) and not self.columns[1:]
        for late, bound in enumerate(self.bounds):
            if bound is not None or not (found := find_stray(times, rows, bool(late), fills_gaps)):
                continue
            at, gap = found
            record = int(np.argmax(self.codes == kept[at]))
            name, side = ("through", "after") if late else ("since", "before")
            days = times.astype("datetime64[D]")
            rest, outermost = (days[at] - gap, days.max()) if late else (days[at] + gap, days.min())
            raise DoubtError(
                f"{column.where(record)}: {str(column.values[int(column.codes[record])])!r} is "
                f"{counted(gap, 'day')} {side} the rest of the record, as a mistyped date or a "
                f"placeholder would be. Correct it, or leave it out with {flag(name)} {rest}. If "
                f"it is right, give {flag(name)} {outermost}.",
                **{name: str(rest)},
            )
