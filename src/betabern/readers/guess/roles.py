"""Which columns of a long table hold its units and its features."""

import numpy as np

from betabern.common.doubt import DoubtError
from betabern.readers.guess import names
from betabern.readers.guess.baskets import are_lists
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.names import Role
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import words


def settle(
    columns: Columns, cells: Cells, units: list[str], features: list[str], rest: list[str]
) -> tuple[list[str], list[str]]:
    """The units and the one column of features among these candidates, going by every row."""
    options, offered = columns.options, units
    if len(units) > 1 and not options.unit:
        units = _telling(columns, cells, units)
    if len(features) > 1:
        is_one_kind = len({columns.roles[column] for column in features}) == 1
        features = _finest(cells, features)[:is_one_kind] or columns.ask(units, features)
    if len(units) > 1 and not options.unit:
        # A date that fixes its site may still not be the unit that is meant.
        is_one_kind = len({columns.roles[column] for column in units}) == 1
        finest = [c for c in _finest(cells, units) if is_one_kind or columns.roles[c] is Role.UNIT]
        units = finest[:1] or columns.ask(units, features)
    elif not options.unit and columns.roles[units[0]] is Role.UNIT:
        _check_nesting(columns, cells, units[0], features[0], rest)
    rest = rest + [column for column in offered if column not in units]
    if rest and not (options.feature or options.value or options.period or options.format):
        is_person = columns.roles[features[0]] is Role.PERSON
        if is_person and columns.roles.get(units[0]) is Role.UNIT and columns.repeats(units):
            if cells.is_steady(features[0], cells.key(units)):
                columns.ask(units, rest)  # an invoice has one customer, who is not what it shows
        elif columns.is_catalogue(units, features[0]):
            columns.ask(units, [c for c in rest if are_lists(columns.sample.labels(c))] or features)
    return units, features


def _finest(cells: Cells, candidates: list[str]) -> list[str]:
    """The columns that fix all the others, as a species fixes its code, the most readable first."""
    keys = {column: cells.labels(column) for column in candidates}
    found = [c for c in keys if all(cells.is_steady(other, keys[c]) for other in candidates)]
    return sorted(found, key=lambda c: ("scientific" not in c.lower(), "id" in words(c)))


def _telling(columns: Columns, cells: Cells, units: list[str]) -> list[str]:
    """The columns of units but for those that never vary, and those that few rows share."""

    def tells(column: str) -> bool:
        labels = cells.labels(column).values
        is_moment = labels.head(100).str.contains(r"\d:\d\d").any()
        is_varied = len(labels) > (0.3 if is_moment else 0.7) * len(cells)
        is_long = len(cells) >= (8 if len(labels) == len(cells) else 20)
        marks_records = is_varied and (is_long or "timestamp" in words(column))
        return len(labels) > 1 and (bool(columns.options.period) or not marks_records)

    return list(filter(tells, units)) or units


def _check_nesting(
    columns: Columns, cells: Cells, unit: str, feature: str, rest: list[str]
) -> None:
    """Ask if an earlier column divides the units, as when each forest has its own plot 1."""
    for column in cells.columns[: cells.positions[unit]]:
        if column not in rest or column.lower() == "genus" or may_be_value(columns, column):
            continue
        outer = cells.labels(column)
        if outer.repeats and all(outer.divides(cells.labels(inner)) for inner in (unit, feature)):
            raise DoubtError(
                f"{cells.name}: the same {unit!r} occurs under more than one {column!r}. "
                f"Give --unit {column!r} --unit {unit!r} if those are different units, "
                f"or --unit {unit!r} if they are one.",
                unit=[column, unit],
            )


def may_be_value(columns: Columns, column: str) -> bool:
    """Whether the column could hold abundances."""
    sample = columns.sample
    if columns.roles[column] is Role.VALUE and NUMBER in sample.amounts.kinds[sample[column]]:
        return True
    is_named = columns.roles[column] is Role.FEATURE or names.is_measure(column)
    return column in columns.numeric and not is_named


def by_elimination(
    columns: Columns, units: list[str], features: list[str], rest: list[str]
) -> tuple[list[str], list[str]]:
    """Fill the open roles from the other columns, in order, if that can be done in one way."""
    sample, options, roles = columns.sample, columns.options, columns.roles
    wanted = (not units) + (not features)
    found = [column for column in columns.labels() if column in rest]
    spare = [column for column in rest if roles[column] is not Role.VALUE]
    if not features and len(spare) > wanted:  # a region only describes the plot
        keys = [sample.key(units)] if units else list(map(sample.labels, spare[:10]))
        for key in [key for key in keys if 3 * len(key.values) < 2 * len(sample)]:
            coarser = [c for c in spare if len(sample.labels(c).values) < len(key.values)]
            spare = [c for c in spare if not (c in coarser and sample.is_steady(c, key))]
        found = spare if len(spare) == wanted else found
    if features and len(found) > 1:  # and a family or a guild the feature
        key = sample.key(features)
        varied = [column for column in found if len(sample.labels(column).values) > 1]
        found = [c for c in found if not (key.repeats and c in varied and sample.is_steady(c, key))]
        sides = {sample.positions[column] < sample.positions[features[0]] for column in found}
        if len(found) > 1 and len(sides) == 1:  # they stand together, so one may fix the others
            return found, features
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
    if not is_given and is_unsure and not columns.repeats(label):
        columns.ask(units, features)
    if not is_given and wanted == 2 and _seem_swapped(sample, units[0], features[0]):
        columns.ask(features, units)
    return units, features


def _seem_swapped(sample: Cells, first: str, second: str) -> bool:
    """Whether the first column varies as features do, or the second alone has codes in blocks."""
    both = left, right = sample.labels(first), sample.labels(second)
    sizes, counts = np.bincount(left.codes), np.bincount(right.codes)
    if counts.min() > 2 and len(sizes) > 3 * len(counts) and sizes.var() > 3 * sizes.mean():
        return True
    in_blocks = [bool((np.diff(labels.codes.astype(int)) >= 0).all()) for labels in both]
    is_coded = [labels.values.str.contains(r"\d").all() for labels in both]
    return in_blocks == is_coded == [False, True] and len(sample) >= 2 * len(right.values) > 4
