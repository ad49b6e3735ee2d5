"""The layout of a long table: its columns of units, features and abundances."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.readers.guess import names
from betabern.readers.guess.baskets import are_lists
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.conventions import Convention, keys, present
from betabern.readers.guess.names import Role
from betabern.readers.guess.roles import by_elimination, may_be_value, settle
from betabern.readers.guess.totals import total_records
from betabern.readers.layout import Layout
from betabern.readers.table.amounts import NUMBER, TEXT
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import listed, words

Load: TypeAlias = Callable[[Collection[str] | None], Cells]
"""Gives every row of some columns, or of all."""

_EPITHETS = (("species",), ("sp",))


def long_layout(columns: Columns, load: Load) -> tuple[Cells, Layout]:
    """The columns that matter, and the layout of a table whose names follow no standard."""
    sample, options = columns.sample, columns.options
    units, features = columns.named()
    rest = [
        column
        for column in columns.free
        if column not in units + features
        and not columns.is_index(column)
        and sample[column].any()
        and not names.is_remark(column)
    ]
    if not (units and features):
        units, features = by_elimination(columns, units, features, rest)
    if set(units) & set(features):
        raise InputError(f"The column {features[0]!r} cannot hold both the units and the features.")
    rest = [column for column in rest if column not in units + features]
    amounts = [column for column in rest if may_be_value(columns, column)]
    named = [column for column in amounts if names.role(column) is Role.VALUE]
    is_alone = (
        len(columns.free) - sample.has_labels == len({*units, *features} & {*columns.free}) + 1
    )
    if is_alone and amounts and not sample.headings[amounts[0]]:
        named = amounts  # triplets without a header
    may_ask = is_alone or not (options.feature and (options.unit or options.period))
    amounts = [c for c in named or amounts if named or may_ask or c in columns.sparse]
    amounts = [] if options.value else amounts
    genus = [column for column in rest if column.lower() == "genus"]
    cells = _load(columns, load, units, [*features, *amounts, *genus])

    units, features = settle(columns, cells, units, features, rest)
    if genus and words(features[0]) in _EPITHETS:
        epithets = cells.labels(features[0])
        features = genus * (epithets.within(cells.labels(genus[0])) is not epithets) + features
    layout = Layout("long", unit=tuple(units), feature=tuple(features), blank=options.blank)
    if len(amounts) > 1 and not named and (key := cells.key(units)).repeats:
        amounts = [column for column in amounts if not cells.is_steady(column, key)]
    value = options.value or _value_among(cells, layout, amounts, bool(named), may_ask)
    return cells, _completed(replace(layout, value=value), columns, cells)


def standard_layout(columns: Columns, load: Load, convention: Convention) -> tuple[Cells, Layout]:
    """The same for a table that follows a standard."""
    sample, options = columns.sample, columns.options

    def free(choices: str) -> list[str]:
        return [column for column in present(sample, choices) if column in columns.free]

    choices = keys(sample, convention.times if options.period else convention.units)
    choices = [key for key in choices if set(key) <= set(columns.free)]
    if choices and not present(sample, convention.times):  # it borrows only some of the names
        choices[:0] = [[column] for column in columns.having(Role.UNIT)[:1] if len(choices[0]) > 1]
    choices = [list(options.unit)] if options.unit else choices or columns.ask()
    features = [options.feature] if options.feature else free(convention.features) or columns.ask()
    values, statuses = free(convention.values), free(convention.statuses)
    wanted = [features[0], *values, *statuses, *(column for key in choices for column in key)]
    cells = _load(columns, load, choices[0], wanted)
    # An identifier that differs in every row may be a record's. A place and date then serve.
    first, *others = [key for key in choices if all(cells[c].all() for c in key)] or choices
    others = [
        key
        for key in others
        if len(first) > 1 or (len(key) > 1 and names.role(key[-1]) is Role.TIME)
    ]
    unit = next((key for key in (first, *others) if cells.key(key).repeats), first)
    counts = [c for c in values if cells[c].any() and TEXT not in cells.amounts.kinds[cells[c]]]
    layout = Layout(
        "long",
        convention.name,
        unit=tuple(unit),
        feature=(features[0],),
        value=options.value or next(iter(counts), None),
        status=next(iter(statuses), None),
        blank=options.blank or "present",
    )
    return cells, _completed(layout, columns, cells)


def _load(columns: Columns, load: Load, units: list[str], others: list[str]) -> Cells:
    """These columns, with those that the options name and those that may describe the units."""
    sample, options = columns.sample, columns.options
    for name in options.ignore:
        sample.column(name, "--ignore")
    if options.by:
        sample.column(options.by, "--by")
    key = sample.key(units)
    steady = [
        column
        for column in (*columns.free, *options.ignore)
        if not (labels := sample.labels(column)).divides(key)
        and not columns.is_index(column)
        and (key.repeats or labels.repeats or column in columns.numeric)  # no uuid or timestamp
    ]
    before = [c for c in columns.free if sample.positions[c] < sample.positions[units[0]]]
    nesting = [column for column in before if not options.unit and columns.repeats([column])]
    return load(list(filter(None, [*units, *others, *steady, *nesting, options.value, options.by])))


def _completed(layout: Layout, columns: Columns, cells: Cells) -> Layout:
    """The layout with its totals, metadata and unused columns, and what the features are like."""
    feature, sample, options = layout.feature[-1], columns.sample, columns.options
    used = {*layout.unit, *layout.feature, layout.value, layout.status}
    key = cells.key(layout.unit)
    others = [column for column in cells.columns if column not in used and cells[column].any()]
    metadata = [column for column in others if cells.is_steady(column, key)]
    unused = [c for c in columns.free if c not in (*used, *metadata)]
    may_list = not (key.repeats or layout.value or feature in options.keep)
    return replace(
        layout,
        no_feature=tuple(x for x in _no_feature(cells, layout) if x not in options.keep),
        lists=may_list and are_lists(cells.labels(feature)),
        metadata=tuple(metadata),
        left_out=(
            total_records(cells, layout, options.keep),
            sample.left_out("other data", [c for c in unused if c not in columns.numeric]),
            sample.left_out("other numbers", [c for c in unused if c in columns.numeric]),
        ),
    )


def _no_feature(cells: Cells, layout: Layout) -> list[str]:
    """The labels that stand for no species. Among short codes, NA may be one."""
    feature, traps = layout.feature[-1], {"camera", "cam", "deployment", "station", "trap"}
    if not (names.is_taxon(feature) or traps.intersection(words(layout.unit[0]))):
        return []
    labels = cells.labels(feature).values.drop_nulls()
    are_names = 2 * (labels.str.len_chars() > 4).sum() > len(labels)
    is_missing = labels.is_in(["NA", "N/A", "None", "none"]) & are_names
    return labels.filter(labels.str.contains(names.NOTHING_SEEN) | is_missing).to_list()


def _value_among(
    cells: Cells, layout: Layout, amounts: list[str], are_named: bool, may_ask: bool
) -> str | None:
    """The column of abundances.

    One that is not named like it may hold anything, so a 0 in it is a doubt. But where every unit
    has a row for every feature, some column must tell the absences.
    """
    if not amounts:
        return None
    feature, values = layout.feature[-1], cells.amounts.values
    is_nothing = cells.texts.is_in(_no_feature(cells, layout)).fill_null(True).to_numpy()
    is_seen = ~is_nothing[cells[feature]]
    zeros = {column: (values == 0)[cells[column]] & is_seen for column in amounts}
    if are_named and all(np.array_equal(zeros[amounts[0]], other) for other in zeros.values()):
        return max(amounts, key=lambda c: (cells[c].all(), NUMBER in cells.amounts.kinds[cells[c]]))
    doubtful = [c for c in amounts if zeros[c].any() and (values[cells[c]][is_seen] > 0).any()]
    if not doubtful:
        return None
    column, row = doubtful[0], int(np.argmax(zeros[doubtful[0]]))
    sizes = len(cells.key(layout.unit).values), len(cells.labels(feature).values)
    is_grid = sizes[0] * sizes[1] == len(cells)
    if is_grid and min(sizes) > 2 and len(doubtful) == 1:
        return column
    if not (may_ask or are_named):
        return None
    if len(doubtful) > 2 and 2 * len(doubtful) > len(amounts) and not are_named:
        raise DoubtError(
            f"{cells.name} has a row for each {layout.unit[-1]!r} and {feature!r}, and several "
            f"columns of amounts: {listed(doubtful)}. Give --value with one of them, or with a new "
            f"column of their sums. If those columns are the units, give --format wide --feature "
            f"{feature!r}. If every row is a presence, give --unit and --feature."
        )
    is_flag = np.nanmax(values[cells[column]]) == 1 and NUMBER in cells.amounts.kinds[cells[column]]
    is_likely = are_named or (len(amounts) == 1 and (is_grid or not is_flag))
    raise DoubtError(
        f"{cells.where(row, column)} is {cells.text(row, column)!r}, which may mean that the "
        f"feature was absent. Give --value {column!r} if so, and --ignore {column!r} if not.",
        **({"value": column} if is_likely else {"ignore": amounts}),
    )
