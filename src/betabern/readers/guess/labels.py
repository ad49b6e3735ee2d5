"""What labels the rows of a wide table."""

from __future__ import annotations

import numpy as np

from betabern.common.errors import InputError
from betabern.readers.formats.records import numbered
from betabern.readers.guess import names
from betabern.readers.guess.grid import Grid
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells, holds_amounts
from betabern.readers.table.dates import looks_dated
from betabern.readers.table.lexicon import Labels

_LABEL_COLUMNS = 20
"""Labels are looked for among this many first columns, and in the last two."""


def label_columns(cells: Cells, options: Options) -> list[str]:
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
        return bool(2 * np.count_nonzero(values) > len(values) and values.max(initial=0) > 1)
    if labels.repeats or (values % 1).any() or len(values) < 3:
        return False
    counts_up = (np.diff(values) == 1).all() and len(values) > 3
    others = np.nan_to_num(cells.amounts.values[cells.codes[1:_LABEL_COLUMNS, : len(values)]])
    stands_out = values.min() > 5 * others.max(initial=0) or others.max(initial=0) <= 1
    is_alone = len(values) >= 10 and all(cells.labels(c).repeats for c in columns[1:_LABEL_COLUMNS])
    return bool(counts_up or stands_out or is_alone)


def best_label(cells: Cells, candidates: list[str], options: Options) -> str | None:
    """The column that labels the rows, if any does."""
    if options.unit or options.feature:
        return options.unit[0] if options.unit else options.feature

    ranks = names.taxonomy(candidates)

    def merit(column: str) -> tuple[bool, ...]:
        labels, role = cells.labels(column), names.role(cells.headings[column])
        is_date = bool(options.period) and looks_dated(labels.values, column)
        role = None if column in ranks and role is not Role.FEATURE else role
        is_unit, is_named = role in (Role.UNIT, Role.TIME), role in (Role.FEATURE, Role.PERSON)
        return is_date, not names.is_remark(column), is_unit, not _repeats(labels), is_named

    best = max(candidates, key=merit, default=None)
    return None if best and names.is_remark(best) and best != cells.columns[0] else best


def _repeats(labels: Labels) -> bool:
    """Whether a label occurs twice, blanks aside."""
    named = labels.rows_with(labels.values.is_not_null())
    return int(named.sum()) > labels.values.count()


def row_keys(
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
    if options.period or not Labels.joint([*keys, groups]).repeats:
        return keys
    for column in [*candidates, *grid.covariates]:
        other = cells.labels(column).take(grid.rows)
        is_part = column != label and not other.values.has_nulls()
        if is_part and not Labels.joint([*keys, other, groups]).repeats:
            return [*keys, other]
    is_class = names.role(label) is None and 2 * len(keys[0].values) <= len(grid.rows)
    return [numbered(len(grid.rows)) if is_class else distinct(keys[0], groups, options)]


def row_features(grid: Grid, label: str | None, candidates: list[str]) -> Labels:
    """The feature of each row. If its label repeats, as an epithet may, the genus joins it."""
    features = grid.row_names.take(grid.rows)
    if label in candidates[1:] and features.repeats and not features.values.has_nulls():
        before = grid.cells.labels(candidates[candidates.index(label) - 1]).take(grid.rows)
        return features.within(before)
    return features


def distinct(units: Labels, groups: Labels | None, options: Options) -> Labels:
    """The units, unless one occurs twice in its group."""
    repeat = Labels.joint([units, groups]).first_repeat()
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
