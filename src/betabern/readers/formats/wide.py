"""Wide tables: a row for each unit and a column for each feature, or the other way round.

Roary's Rtab and the text tables of QIIME and BIOM are wide tables whose header says which way.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.formats.presence import presences
from betabern.readers.formats.records import Records, numbered
from betabern.readers.guess import names
from betabern.readers.guess.grid import Grid
from betabern.readers.guess.labels import (
    best_label,
    distinct,
    label_columns,
    row_features,
    row_keys,
)
from betabern.readers.guess.lines import Mask
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells
from betabern.readers.table.dates import looks_dated
from betabern.readers.table.lexicon import Labels

_OPTIONS = (
    *("unit", "feature", "ignore", "keep", "units_in", "period", "format", "blank"),
    *("date_order", "sheet", "header", "by"),
)


def read(cells: Cells, options: Options) -> Records:
    """Read a wide table."""
    options.allow(cells.name, "a wide table", *_OPTIONS)
    candidates = label_columns(cells, options)
    label = best_label(cells, candidates, options)
    units_in, is_stated = _orientation(cells, label, candidates, options)
    in_rows = units_in == "rows"
    row_names = cells.labels(label) if label else numbered(len(cells))
    group_row = _group_row(cells, row_names, options.by, in_rows)
    grid = _unclaimed(cells, label, candidates, row_names, options).trimmed(in_rows, options.keep)
    if not in_rows and not options.blank:
        grid = grid.without_headings()

    present, blank_notes = presences(cells, grid.codes, grid.where, options.blank)
    rows, columns = (at.astype(np.int32) for at in np.nonzero(present))
    headings = grid.headings()
    if in_rows:
        groups = cells.labels(options.by).take(grid.rows) if options.by else None
        keys = row_keys(cells, grid, label, candidates, groups, options)
        features, owners, shown = headings, rows, columns
    else:
        groups = None if group_row is None else grid.row(group_row)
        keys, features = (
            [distinct(headings, groups, options)],
            row_features(grid, label, candidates),
        )
        owners, shown = columns, rows
    notes = (
        _summary(units_in, is_stated, keys, features),
        *cells.notes,
        *grid.notes,
        *blank_notes,
        *_check_features(features, shown),
    )
    return Records(cells.name, keys, features.at(shown), owners, groups, notes, units_in)


def _orientation(
    cells: Cells, label: str | None, candidates: list[str], options: Options
) -> tuple[str, bool]:
    """Where the units are, and whether the user said so."""
    if options.units_in or options.unit or options.feature:
        return options.units_in or ("rows" if options.unit else "columns"), True
    role = names.role(cells.headings[label]) if label else None
    if role in (Role.UNIT, Role.TIME):
        return "rows", False
    outer = dict.fromkeys([*candidates, *cells.columns[-8:]])
    has_taxonomy = names.taxonomy([column for column in outer if _is_text(cells, column)])
    are_dates = looks_dated(
        pl.Series([c for c in cells.columns[:200] if c not in candidates], dtype=pl.String)
    )
    return "columns" if role is Role.FEATURE or has_taxonomy or are_dates else "rows", False


def _is_text(cells: Cells, column: str) -> bool:
    return NUMBER not in cells.amounts.kinds[cells[column]]


def _unclaimed(
    cells: Cells, label: str | None, candidates: list[str], row_names: Labels, options: Options
) -> Grid:
    """The table without its labels, and without the rows and columns that the options name."""
    for option, named in {"--ignore": options.ignore, "--keep": options.keep}.items():
        for name in named:
            if name not in cells.headings and not _rows_named(row_names, [name]).any():
                cells.column(name, option)
    row_numbers = filter(cells.is_numeric, candidates)
    claimed = {label, *row_numbers, *options.unit, *options.ignore, options.by}
    columns = np.flatnonzero([column not in claimed for column in cells.columns])
    skipped = [name for name in (*options.ignore, options.by) if name not in cells.headings]
    rows = np.flatnonzero(~_rows_named(row_names, skipped))
    return Grid(cells, row_names, rows, columns)


def _rows_named(row_names: Labels, wanted: Sequence[str | None]) -> Mask:
    lower = pl.Series([name.lower() for name in wanted if name], dtype=pl.String).implode()
    return row_names.rows_with(row_names.values.str.to_lowercase().is_in(lower))


def _group_row(cells: Cells, row_names: Labels, name: str | None, in_rows: bool) -> int | None:
    """The row that holds the groups, when units are columns."""
    if name and in_rows:
        cells.column(name, "--by")
    if not name or in_rows:
        return None
    rows = np.flatnonzero(_rows_named(row_names, [name]))
    if not len(rows):
        raise InputError(
            f"{cells.name} has its units in columns, so --by needs a row that gives the group of "
            f"each, and there is no row {name!r}. Add one, or give --units-in rows."
        )
    return int(rows[0])


def _check_features(features: Labels, shown: Codes) -> list[str]:
    """Refuse a feature with no name, and note any that share one."""
    unnamed = features.rows_with(features.values.is_null())
    if unnamed.any() and unnamed[shown].any():
        place = features.where(int(shown[np.argmax(unnamed[shown])]))
        raise InputError(f"{place}: the feature has no name. Name it, or delete it.")
    named = features.take(np.flatnonzero(~unnamed))
    if (repeat := named.first_repeat()) is None:
        return []
    return [
        f"Features of one name, such as {named.values[int(named.codes[repeat])]!r}, were merged."
    ]


def _summary(units_in: str, is_stated: bool, keys: list[Labels], features: Labels) -> str:
    other = "columns" if units_in == "rows" else "rows"
    firsts = zip(*(key.values.gather(key.codes[:3]) for key in keys), strict=True)
    units = names.listed([" / ".join(map(str, parts)) for parts in firsts])
    remedy = "" if is_stated else f" If it is the other way round, give --units-in {other}."
    return (
        f"Units are {units_in} ({units}, ...) and features are {other} "
        f"({names.listed(features.values.head(3).to_list())}, ...).{remedy}"
    )
