"""What labels the rows of a wide table."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.incidence.units.dates import looks_dated
from betabern.readers.guess import names
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import MARK, NUMBER, TEXT
from betabern.readers.table.cells import Cells, holds_amounts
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
        is_key = MARK in kinds and TEXT in kinds and names.role(column) is Role.UNIT
        if is_key or not holds_amounts(kinds) or (at == 0 and _numbers_are_labels(cells, columns)):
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
        is_key = values.all() or (np.diff(values) >= 0).all() or not heading.islower()
        return bool(is_key and 2 * np.count_nonzero(values) > len(values) and values.max() > 1)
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
        is_unit &= not (labels.values.has_nulls() and _repeats(labels))
        is_index = cells.has_labels and column == cells.columns[0] and cells.is_numeric(column)
        is_index = is_index and bool((np.diff(cells.amounts.values[cells[column]]) == 1).all())
        if column not in ranks and not is_named:
            is_named = names.role_of_labels(labels.values.drop_nulls()[:50].to_list()) is not None
        is_key = not _repeats(labels) and not (is_index and not ranks)
        return is_date, not names.is_remark(column), is_unit, is_key, is_named

    best = max(candidates, key=merit, default=None)
    return None if best and names.is_remark(best) and best != cells.columns[0] else best


def _repeats(labels: Labels) -> bool:
    """Whether a label occurs twice, blanks aside."""
    named = labels.rows_with(labels.values.is_not_null())
    return int(named.sum()) > labels.values.count()


def unit_columns(
    cells: Cells, rows: Codes, label: str | None, others: list[str], options: Options
) -> tuple[str, ...]:
    """The columns that identify the unit of each row. Rows merge only if the user asks for it."""
    if options.unit or label is None:
        return tuple(options.unit)
    units = cells.labels(label).take(rows)
    keys = [units, cells.labels(options.by).take(rows) if options.by else None]
    repeat = Labels.joint(keys).first_repeat()
    if repeat is None or options.period:
        return (label,)
    if cells.columns[:2] == ["label", "Group"] and not options.by:
        raise InputError(
            f"{cells.name} has each sample at several of mothur's cutoffs. Keep the rows of one."
        )
    parts = {column: cells.labels(column).take(rows) for column in others if column != label}
    parts = {column: part for column, part in parts.items() if not part.values.has_nulls()}
    for size in (1, 2):
        for chosen in combinations(list(parts)[:8], size):
            if not Labels.joint([*keys, *(parts[column] for column in chosen)]).repeats:
                return label, *chosen
    if 2 * len(units.values) <= len(rows):
        return ()  # a class, such as the habitat, or a site whose quadrats have no names
    if units.values.has_nulls():
        return (label,)
    raise DoubtError(
        f"{units.where(repeat)}: the unit {units.values[int(units.codes[repeat])]!r} occurs twice. "
        f"Give --ignore {label!r} to make each row a unit, --unit {label!r} to merge such rows, "
        "or a second --unit for a column that tells them apart.",
        ignore=[label],
    )


def feature_columns(
    cells: Cells, rows: Codes, label: str | None, candidates: list[str], options: Options
) -> tuple[str, ...]:
    """The columns that name each row's feature. If an epithet repeats, the genus joins it."""
    if label is None:
        return ()
    features = cells.labels(label).take(rows)
    is_stacked = 2 * len(features.values) <= len(rows) > 5
    if label in candidates[1:] and features.repeats and not features.values.has_nulls():
        before = candidates[candidates.index(label) - 1]
        may_join = names.is_rank(before) or not is_stacked
        if may_join and features.within(cells.labels(before).take(rows)) is not features:
            return before, label
    if is_stacked and not options.feature:
        raise DoubtError(
            f"{cells.name} has its units in columns, but several rows for each {label!r}. If those "
            "belong to different places or times, save it as a long table. To merge them, give "
            f"--feature {label!r}."
        )
    return (label,)
