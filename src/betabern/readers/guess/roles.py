"""Which columns of a long table hold its units and its features."""

from betabern.common.doubt import DoubtError
from betabern.readers.guess import names
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.names import Role
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import words


def settle(
    columns: Columns, cells: Cells, units: list[str], features: list[str], rest: list[str]
) -> tuple[list[str], list[str]]:
    """The units and the one column of features among these candidates, going by every row."""
    options = columns.options
    if len(features) > 1:
        is_one_kind = len({columns.roles[column] for column in features}) == 1
        features = (is_one_kind and _finest(cells, features)) or columns.ask(units, features)
    if len(units) > 1 and not options.unit:
        units = _unit_among(columns, cells, units) or columns.ask(units, features)
    elif not options.unit and columns.roles[units[0]] is Role.UNIT:
        _check_nesting(columns, cells, units[0], features[0], rest)
    if not options.feature and columns.roles.get(units[0]) is Role.UNIT and rest:
        key, is_person = cells.key(units), columns.roles[features[0]] is Role.PERSON
        if is_person and key.repeats and cells.is_steady(features[0], key):
            columns.ask(units, rest)  # an invoice has one customer, who is not what it shows
    return units, features


def _finest(cells: Cells, candidates: list[str]) -> list[str]:
    """The first column that fixes all the others, as a species fixes its code and its group."""
    for column in sorted(
        candidates, key=lambda c: ("scientific" not in c.lower(), "id" in words(c))
    ):
        key = cells.labels(column)
        if all(cells.is_steady(other, key) for other in candidates):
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
    """Whether the column is a time or an identifier that few rows share."""
    labels = cells.labels(column).values
    is_moment = labels.head(100).str.contains(r"\d:\d\d").any()
    is_varied = len(labels) > (0.3 if is_moment else 0.7) * len(cells)
    return is_varied and (len(cells) >= 20 or "timestamp" in words(column))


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
    return column in columns.numeric and not names.is_measure(column)


def by_elimination(
    columns: Columns, units: list[str], features: list[str], rest: list[str]
) -> tuple[list[str], list[str]]:
    """Fill the open roles from the other columns, in order, if that can be done in one way."""
    sample, options, roles = columns.sample, columns.options, columns.roles
    wanted = (not units) + (not features)
    found = [column for column in columns.labels() if column in rest]
    if features and len(found) > 1:
        key = sample.key(features)  # a family or a guild only describes the feature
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
    return units, features
