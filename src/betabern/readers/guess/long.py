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
from betabern.readers.guess.totals import total_records
from betabern.readers.layout import Layout
from betabern.readers.table.amounts import NUMBER, TEXT
from betabern.readers.table.cells import Cells
from betabern.readers.table.lexicon import Labels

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
        units, features = _by_elimination(columns, units, features, rest)
    if set(units) & set(features):
        raise InputError(f"The column {features[0]!r} cannot hold both the units and the features.")
    rest = [column for column in rest if column not in units + features]
    amounts = [column for column in rest if _may_be_value(columns, column)]
    named = [column for column in amounts if names.role(column) is Role.VALUE]
    is_alone = (
        len(columns.free) - sample.has_labels == len({*units, *features} & {*columns.free}) + 1
    )
    if is_alone and amounts and not sample.headings[amounts[0]]:
        named = amounts  # triplets without a header
    is_spelled_out = options.feature and (options.unit or options.period)
    amounts = [] if options.value else named or (amounts if is_alone or not is_spelled_out else [])
    genus = [column for column in rest if column.lower() == "genus"]
    cells = _load(columns, load, units, [*features, *amounts, *genus])

    if len(features) > 1:
        is_one_kind = len({columns.roles[column] for column in features}) == 1
        features = (is_one_kind and _finest(cells, features)) or columns.ask(units, features)
    if len(units) > 1 and not options.unit:
        units = _unit_among(columns, cells, units) or columns.ask(units, features)
    elif not options.unit and columns.roles[units[0]] is Role.UNIT:
        _check_nesting(columns, cells, units[0], features[0], rest)
    if not options.feature and columns.roles.get(units[0]) is Role.UNIT and rest:
        key, is_person = _joint(cells, units), columns.roles[features[0]] is Role.PERSON
        if is_person and key.repeats and _is_steady(cells, features[0], key):
            columns.ask(units, rest)  # an invoice has one customer, who is not what it shows
    if genus and names.words(features[0]) in _EPITHETS:
        epithets = cells.labels(features[0])
        features = genus * (epithets.within(cells.labels(genus[0])) is not epithets) + features
    layout = Layout("long", unit=tuple(units), feature=tuple(features), blank=options.blank)
    if len(amounts) > 1 and not named and (key := _joint(cells, units)).repeats:
        amounts = [column for column in amounts if not _is_steady(cells, column, key)]
    value = options.value or _value_among(cells, features[-1], amounts, bool(named))
    return cells, _completed(replace(layout, value=value), columns, cells)


def standard_layout(columns: Columns, load: Load, convention: Convention) -> tuple[Cells, Layout]:
    """The same for a table that follows a standard."""
    sample, options = columns.sample, columns.options

    def free(choices: str) -> list[str]:
        return [column for column in present(sample, choices) if column in columns.free]

    choices = keys(sample, convention.times if options.period else convention.units)
    choices = [key for key in choices if set(key) <= set(columns.free)]
    choices = [list(options.unit)] if options.unit else choices or columns.ask()
    features = [options.feature] if options.feature else free(convention.features) or columns.ask()
    values, statuses = free(convention.values), free(convention.statuses)
    wanted = [features[0], *values, *statuses, *(column for key in choices for column in key)]
    cells = _load(columns, load, choices[0], wanted)
    # An identifier that differs in every row is a record's, whatever the standard meant by it.
    unit = max(
        choices, key=lambda key: (all(cells[c].all() for c in key), _joint(cells, key).repeats)
    )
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
    for option, named in {"--by": [options.by], "--ignore": options.ignore}.items():
        for name in filter(None, named):
            sample.column(name, option)
    key = _joint(sample, units)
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
    key = _joint(cells, list(layout.unit))
    others = [column for column in cells.columns if column not in used and cells[column].any()]
    metadata = [column for column in others if _is_steady(cells, column, key)]
    unused = [c for c in columns.free if c not in (*used, *metadata)]
    features = cells.labels(feature)
    is_nothing = features.values.str.contains(names.NOTHING_SEEN) & names.is_taxon(feature)
    return replace(
        layout,
        no_feature=tuple(x for x in features.values.filter(is_nothing) if x not in options.keep),
        lists=not key.repeats and layout.value is None and are_lists(features),
        metadata=tuple(metadata),
        left_out=(
            total_records(cells, layout.unit[0], feature, layout.value),
            sample.left_out("other data", unused),
        ),
    )


def _joint(cells: Cells, columns: list[str]) -> Labels:
    return Labels.joint([cells.labels(column) for column in columns])


def _is_steady(cells: Cells, column: str, key: Labels) -> bool:
    """Whether the column has one value for each label of `key`."""
    last = np.zeros(len(key.values), cells.codes.dtype)
    last[key.codes] = cells[column]
    return bool((last[key.codes] == cells[column]).all())


def _finest(cells: Cells, candidates: list[str]) -> list[str]:
    """The first column that fixes all the others, as a species fixes its code and its group."""
    for column in sorted(candidates, key=lambda column: "scientific" not in column.lower()):
        key = cells.labels(column)
        if all(_is_steady(cells, other, key) for other in candidates):
            return [column]
    return []


def _unit_among(columns: Columns, cells: Cells, units: list[str]) -> list[str]:
    """The one column of units, if the others only describe it or number the records."""
    if not columns.options.period:
        units = [column for column in units if not _marks_records(cells, column)] or units
    if len(units) == 1:
        return units
    finest = _finest(cells, sorted(units, key=lambda column: columns.roles[column] is Role.TIME))
    # A date that fixes its site may still not be the unit that is meant.
    is_one_kind = len({columns.roles[column] for column in units}) == 1
    return [column for column in finest if is_one_kind or columns.roles[column] is Role.UNIT]


def _marks_records(cells: Cells, column: str) -> bool:
    """Whether the column is a time or an identifier that differs in most rows."""
    is_varied = len(cells.labels(column).values) > 0.7 * len(cells)
    return is_varied and (len(cells) >= 20 or "timestamp" in names.words(column))


def _check_nesting(
    columns: Columns, cells: Cells, unit: str, feature: str, rest: list[str]
) -> None:
    """Ask if an earlier column divides the units, as when each forest has its own plot 1."""
    for column in cells.columns[: cells.positions[unit]]:
        if column not in rest or column.lower() == "genus" or _may_be_value(columns, column):
            continue
        outer = cells.labels(column)
        if outer.repeats and all(outer.divides(cells.labels(inner)) for inner in (unit, feature)):
            raise DoubtError(
                f"{cells.name}: the same {unit!r} occurs under more than one {column!r}. "
                f"Give --unit {column!r} --unit {unit!r} if those are different units, "
                f"or --unit {unit!r} if they are one.",
                unit=[column, unit],
            )


def _may_be_value(columns: Columns, column: str) -> bool:
    sample = columns.sample
    if columns.roles[column] is Role.VALUE and NUMBER in sample.amounts.kinds[sample[column]]:
        return True
    return column in columns.numeric and not names.is_measure(column)


def _value_among(cells: Cells, feature: str, amounts: list[str], are_named: bool) -> str | None:
    """The column of abundances. Unless it is named like one, a 0 in it is a doubt."""
    values = cells.amounts.values
    is_seen = (cells[feature] != 0) if amounts else np.zeros(0, bool)
    if amounts and names.is_taxon(feature):
        is_seen &= (
            ~cells.texts.str.contains(names.NOTHING_SEEN).fill_null(True).to_numpy()[cells[feature]]
        )
    zeros = [(values[cells[column]] == 0) & is_seen for column in amounts]
    if are_named and all(np.array_equal(zeros[0], other) for other in zeros):
        return max(amounts, key=lambda c: (cells[c].all(), NUMBER in cells.amounts.kinds[cells[c]]))
    for column, is_zero in zip(amounts, zeros, strict=True):
        if is_zero.any() and (are_named or (values[cells[column]][is_seen] > 0).any()):
            row = int(np.argmax(is_zero))
            raise DoubtError(
                f"{cells.where(row, column)} is {cells.text(row, column)!r}, which may mean "
                f"that the feature was absent. Give --value {column!r} if so, and "
                f"--ignore {column!r} if not.",
                **({"value": column} if are_named or len(amounts) == 1 else {"ignore": amounts}),
            )
    return None


def _by_elimination(
    columns: Columns, units: list[str], features: list[str], rest: list[str]
) -> tuple[list[str], list[str]]:
    """Fill the open roles from the other columns, in order, if that can be done in one way."""
    sample, options, roles = columns.sample, columns.options, columns.roles
    wanted = (not units) + (not features)
    found = [c for c in rest if c not in columns.numeric and roles[c] is not Role.VALUE]
    taxa = [
        c
        for c in found
        if names.role_of_labels(sample.labels(c).values.drop_nulls()[:50].to_list()) is Role.FEATURE
    ]
    if not features and len(taxa) == 1:
        rest = [column for column in rest if column not in taxa]
        return (units, taxa) if units else _by_elimination(columns, units, taxa, rest)
    if len(found) < wanted:
        ends_in_value = len(rest) > 1 and (
            roles[rest[-1]] is Role.VALUE or (len(rest) > wanted and rest[-2] in found)
        )
        found = rest[:-1] if ends_in_value else rest
        found = [column for column in found if roles[column] is not Role.VALUE]
    if len(found) != wanted:
        columns.ask(units, features)
    units, features = units or found[:1], features or found[-1:]
    # With one row for each label, it is as likely a narrow wide table, or counts.
    label, guess = (units, features[0]) if features[0] in found else (features, units[0])
    is_given = options.format == "long" or options.feature or options.value
    is_unsure = roles[guess] is not Role.ID and (len(rest) > wanted or guess in columns.numeric)
    # What `uniq -c` prints would pass for numbered units with features of their own.
    is_tally = units[0] in columns.numeric and not columns.repeats(features)
    is_tally = is_tally and options.n_units and not sample.headings[units[0]]
    if not is_given and (is_tally or (is_unsure and not columns.repeats(label))):
        columns.ask(units, features)
    return units, features
