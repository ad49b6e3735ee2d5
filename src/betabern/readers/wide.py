"""Wide tables: a row for each unit and a column for each feature, or the other way round.

Roary's Rtab and the text tables of QIIME and BIOM are wide tables whose header says which way.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.readers import names
from betabern.readers.amounts import NUMBER
from betabern.readers.cells import Cells, holds_amounts
from betabern.readers.dates import looks_dated
from betabern.readers.grid import Grid
from betabern.readers.lexicon import Labels
from betabern.readers.names import Role
from betabern.readers.options import Options
from betabern.readers.presence import presences
from betabern.readers.records import Records, numbered
from betabern.readers.units import joint_codes

_OPTIONS = (
    *("unit", "feature", "ignore", "keep", "units_in", "period", "format", "blank"),
    *("date_order", "sheet", "header", "by"),
)
_LABEL_COLUMNS = 20


def read(cells: Cells, options: Options) -> Records:
    """Read a wide table."""
    options.allow(cells.name, "a wide table", *_OPTIONS)
    candidates = _label_columns(cells, options)
    label = _best_label(cells, candidates, options)
    units_in, is_stated = _orientation(cells, label, candidates, options)
    in_rows = units_in == "rows"
    row_names = cells.labels(label) if label else numbered(len(cells))
    by_column = options.by in cells.headings
    if options.by and not (by_column and in_rows):
        group_row = _row_named(cells, row_names, options.by, in_rows)
    row_numbers = filter(cells.is_numeric, candidates)
    claimed = {label, *row_numbers, *options.unit, *options.ignore, options.by}
    for name in {*options.ignore, *options.keep} - set(cells.headings):
        if name not in row_names.values:
            cells.column(name, "--ignore" if name in options.ignore else "--keep")
    skipped = row_names.rows_with(row_names.values.is_in([*options.ignore, options.by]))
    grid = Grid.of(cells, claimed, row_names, skipped).trimmed(in_rows, options.keep)

    present, blank_notes = presences(cells, grid.codes, grid.where, options.blank)
    rows, columns = (at.astype(np.int32) for at in np.nonzero(present))
    headings = grid.headings()
    if in_rows:
        groups = cells.labels(options.by).take(grid.rows) if options.by else None
        keys = _row_keys(cells, grid, label, candidates, groups, options)
        features, owners, shown = headings, rows, columns
    else:
        groups = grid.row(group_row) if options.by else None
        keys, features = [_distinct(headings, groups, options)], row_names.take(grid.rows)
        owners, shown = columns, rows
    notes = (
        _summary(units_in, is_stated, keys, features),
        *cells.notes,
        *grid.notes,
        *blank_notes,
        *_check_features(features, shown),
    )
    return Records(cells.name, keys, _in_order(features, shown), owners, groups, notes, units_in)


def _label_columns(cells: Cells, options: Options) -> list[str]:
    """The columns that could label the rows."""
    passed = {*options.ignore, *options.keep, options.by}
    columns = [column for column in cells.columns if column not in passed]
    found = []
    for at, column in enumerate(columns):
        if _LABEL_COLUMNS <= at < len(columns) - 2:
            continue
        kinds = cells.amounts.kinds[cells[column]]
        if 2 * np.count_nonzero(cells[column]) <= len(cells):
            continue
        if not holds_amounts(kinds) or (at == 0 and _numbers_are_labels(cells, columns)):
            found.append(column)
    return found


def _numbers_are_labels(cells: Cells, columns: list[str]) -> bool:
    """Whether a first column of numbers or single letters names the rows."""
    heading, labels = cells.headings[columns[0]], cells.labels(columns[0])
    if cells.has_labels and columns[0] == cells.columns[0]:
        return True
    values = cells.amounts.values[cells[columns[0]]]
    values = values[~np.isnan(values)]
    is_named = names.role(heading) not in (None, Role.VALUE) or heading == "X"
    if is_named and not (labels.repeats and NUMBER in cells.amounts.kinds[cells[columns[0]]]):
        return True
    if is_named:  # unless it is a word of a document-term matrix
        return 2 * np.count_nonzero(values) > len(values) and values.max(initial=0) > 1
    if labels.repeats or (values % 1).any() or len(values) < 3:
        return False
    counts_up = (np.diff(values) == 1).all() and len(values) > 3
    others = np.nan_to_num(cells.amounts.values[cells.codes[1:_LABEL_COLUMNS, : len(values)]])
    stands_out = values.min() > 5 * others.max(initial=0) or others.max(initial=0) <= 1
    is_alone = len(values) >= 10 and all(cells.labels(c).repeats for c in columns[1:_LABEL_COLUMNS])
    return bool(counts_up or stands_out or is_alone)


def _best_label(cells: Cells, candidates: list[str], options: Options) -> str | None:
    if options.unit or options.feature:
        return options.unit[0] if options.unit else options.feature

    def merit(column: str) -> tuple[bool, ...]:
        labels, role = cells.labels(column), names.role(cells.headings[column])
        is_date = bool(options.period) and looks_dated(labels.values, column)
        is_unit, is_named = role in (Role.UNIT, Role.TIME), role in (Role.FEATURE, Role.PERSON)
        return is_date, not names.is_remark(column), is_unit, not _repeats(labels), is_named

    best = max(candidates, key=merit, default=None)
    return None if best and names.is_remark(best) and best != cells.columns[0] else best


def _repeats(labels: Labels) -> bool:
    """Whether a label occurs twice, blanks aside."""
    named = labels.rows_with(labels.values.is_not_null())
    return int(named.sum()) > labels.values.count()


def _orientation(
    cells: Cells, label: str | None, candidates: list[str], options: Options
) -> tuple[str, bool]:
    """Where the units are, and whether the user said so."""
    if options.units_in or options.unit or options.feature:
        return options.units_in or ("rows" if options.unit else "columns"), True
    role = names.role(cells.headings[label]) if label else None
    if role in (Role.UNIT, Role.TIME):
        return "rows", False
    has_taxonomy = any(map(names.is_taxonomy, cells.columns[:3] + cells.columns[-3:]))
    are_dates = looks_dated(
        pl.Series([c for c in cells.columns[:200] if c not in candidates], dtype=pl.String)
    )
    return "columns" if role is Role.FEATURE or has_taxonomy or are_dates else "rows", False


def _row_named(cells: Cells, row_names: Labels, name: str, in_rows: bool) -> int:
    """The row that holds the groups, when units are columns."""
    if in_rows:
        cells.column(name, "--by")
    rows = np.flatnonzero(row_names.rows_with(row_names.values.str.to_lowercase() == name.lower()))
    if not len(rows):
        raise InputError(
            f"{cells.name} has its units in columns, so --by needs a row that gives the group of "
            f"each, and there is no row {name!r}. Add one, or give --units-in rows."
        )
    return int(rows[0])


def _row_keys(
    cells: Cells,
    grid: Grid,
    label: str | None,
    candidates: list[str],
    groups: Labels | None,
    options: Options,
) -> list[Labels]:
    """What identifies the unit of each row. Rows merge only if the user asks for it."""
    if options.unit:
        return [cells.labels(column).take(grid.rows) for column in options.unit]
    if label is None:
        return [numbered(len(grid.rows))]
    keys = [cells.labels(label).take(grid.rows)]
    if options.period or not _joint(keys, groups).repeats:
        return keys
    for column in [*candidates, *grid.covariates]:
        other = cells.labels(column).take(grid.rows)
        is_part = column != label and not other.values.has_nulls()
        if is_part and not _joint([*keys, other], groups).repeats:
            return [*keys, other]
    is_class = names.role(label) is None and 2 * len(keys[0].values) <= len(grid.rows)
    return [numbered(len(grid.rows)) if is_class else _distinct(keys[0], groups, options)]


def _joint(keys: list[Labels], groups: Labels | None) -> Labels:
    return joint_codes([*keys, groups] if groups else keys)


def _distinct(units: Labels, groups: Labels | None, options: Options) -> Labels:
    repeat = _joint([units], groups).first_repeat()
    if repeat is None or options.period or units.values.has_nulls():
        return units
    remedy = "Give each its own name."
    if units.name:
        remedy = (
            f"Give --unit {units.name!r} to merge such rows, a second --unit for a column that "
            f"tells them apart, or --ignore {units.name!r} to make each row a unit."
        )
    label = units.values[int(units.codes[repeat])]
    raise InputError(f"{units.where(repeat)}: the unit {label!r} occurs twice. {remedy}")


def _check_features(features: Labels, shown: np.ndarray) -> list[str]:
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


def _in_order(features: Labels, shown: np.ndarray) -> Labels:
    """The feature of each presence, with the labels left in the table's own order."""
    return replace(features, codes=features.codes[shown])


def _summary(units_in: str, is_stated: bool, keys: list[Labels], features: Labels) -> str:
    other = "columns" if units_in == "rows" else "rows"
    firsts = zip(*(key.values.gather(key.codes[:3]) for key in keys), strict=True)
    units = names.listed([" / ".join(map(str, parts)) for parts in firsts])
    remedy = "" if is_stated else f" If it is the other way round, give --units-in {other}."
    return (
        f"Units are {units_in} ({units}, ...) and features are {other} "
        f"({names.listed(features.values.head(3).to_list())}, ...).{remedy}"
    )
