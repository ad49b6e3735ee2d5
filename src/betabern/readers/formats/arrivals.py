"""Arrivals: for each day, only the number of features that were new."""

from dataclasses import replace

from betabern.incidence.data import Incidence
from betabern.incidence.units.nouns import core_words, noun_of, renamed
from betabern.incidence.units.periods import skips_days
from betabern.readers.formats.counts import counted_rows, whole_numbers
from betabern.readers.formats.records import with_units
from betabern.readers.layout import Layout
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells


def read(cells: Cells, layout: Layout, options: Options) -> Incidence:
    """Read arrivals."""
    allowed = ("format", "unit", "value", "ignore", "period", "sheet", "header")
    options.allow(cells.name, "the number of new features in each unit", *allowed)
    cells, value = counted_rows(cells, layout)
    data = Incidence.from_new_counts(whole_numbers(cells, value))
    note = f"{value!r} was read as the number of features that were first seen in each unit."
    nouns = renamed(data.words, feature=noun_of("".join(core_words(value)[-1:])))
    data = replace(data, notes=(note, *cells.notes), layout=layout, words=nouns)
    labels = list(map(cells.labels, layout.unit))
    placed = with_units(data, labels, options, cells.name)
    if len(labels) == 1 and skips_days(placed.times, placed.period):
        return with_units(data, labels, replace(options, period="day"), cells.name)
    return placed
