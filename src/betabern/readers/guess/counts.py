"""Tables that hold only counts: of each feature's units, of features, or of new features a day."""

import re
from dataclasses import replace

import numpy as np

from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.readers.guess import names
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.names import Role
from betabern.readers.guess.tallies import is_ragged
from betabern.readers.guess.totals import total_row
from betabern.readers.layout import Layout
from betabern.readers.options import Options
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import listed, squeezed, words

_TIMES = {"r", "k", "j", "times", "timesseen", "seen", "seeninunits", "occurrences"}
_EITHER = {"count", "counts", "frequency", "freq", "n", "incidence", "units", "nunits"}
_COUNTS = _EITHER | {"x", "sites", "plots", "samples", "genomes", "documents", "days", "presences"}
_NEW = re.compile(
    r"(new|first|novel|neue|nuevos|nouveaux|novos)( .*|users|visitors)?"
    r"|sign ?ups|arrivals|registrations"
)


def counts_format(columns: Columns) -> str | None:
    """Which format of counts the table has, if any. Counts are never taken for labels."""
    sample, options, roles = columns.sample, columns.options, columns.roles
    free = [c for c in columns.free if not (columns.is_index(c) and c in columns.numeric)]
    numeric = [bool((sample.amounts.kinds[sample[c]] == NUMBER).mean() > 0.5) for c in free[:3]]
    is_one_line = len(sample) == 1 and not any(sample.headings.values()) and all(numeric)
    if numeric == [True] or (is_one_line and options.n_units):
        return "counts"
    is_bare = len(sample) > 4 and not any(roles[c] or c not in columns.numeric for c in free)
    if is_bare and free and is_ragged(sample, tuple(free)):
        raise DoubtError(
            f"The columns of {sample.name} differ in length, so each looks like one assemblage. "
            "Give --abundance if they count individuals, or --format inext if each is headed by "
            "its number of units. If a row is a unit, give --format wide.",
            abundance=True,
        )
    others = [column for column in free if column not in columns.having(Role.TIME)]
    if len(others) == len(free) - 1:
        numbers = columns.numeric.intersection(others)
        is_new = any(_is_new(c) and (roles[c] or len(numbers) == 1) for c in numbers)
        if is_new and not columns.repeats(columns.having(Role.TIME)):
            return "arrivals"
    if len(free) != 2:
        return None
    first, second = map(squeezed, free)
    is_spectrum = first in _TIMES | _EITHER or (second in _TIMES and roles[free[0]] is Role.FEATURE)
    if all(numeric) and is_spectrum and (second in _TIMES or roles[free[1]] is not Role.TIME):
        return "spectrum"
    if not numeric[1] or (roles[free[1]] is Role.TIME and second not in _COUNTS | _TIMES):
        free, numeric = free[::-1], numeric[::-1]
    if not numeric[1]:
        return None
    label, count = free
    role, repeats = roles[label], columns.repeats([label])
    has_fractions = (np.nan_to_num(sample.amounts.values[sample[count]]) % 1).any()
    is_plural = count.endswith("s") and role is Role.UNIT  # stems, richness
    is_count = roles[count] is Role.VALUE or ((has_fractions or is_plural) and not roles[count])
    is_count = is_count or squeezed(count) in _COUNTS | _TIMES
    if role is Role.TIME and not repeats:
        return _arrivals(columns, count, is_count)
    if options.period and role is not Role.TIME:  # the numbers are times
        return None
    values = sample.amounts.values[sample[label]]
    is_rising = numeric[0] and values[0] <= 2 and (np.diff(values) > 0).all()
    if is_rising and role in (None, Role.VALUE) and (is_count or not roles[count]):
        raise DoubtError(
            f"{sample.name} looks like a histogram: a count r, and how many features have it. Give "
            "--format spectrum, with --n-units if r counts units, or with --abundance if it counts "
            "individuals. If a row names a unit and a feature, give --format long.",
            format="spectrum",
            abundance=not options.n_units,
        )
    if is_count and (repeats or role is Role.UNIT) and roles[count] in (None, Role.VALUE):
        raise DoubtError(
            f"{sample.name} has {label!r} and {count!r}, and no column that names a feature. If "
            f"each row counts the individuals of one feature, give --abundance. If the numbers are "
            f"the features' labels, give --feature {count!r}.",
            abundance=True,
        )
    return "counts" if is_count and not repeats and role is not Role.UNIT else None


def _arrivals(columns: Columns, count: str, is_count: bool) -> str | None:
    """Whether the numbers beside dates count new features, or are labels, as in user 17."""
    sample = columns.sample
    values = np.nan_to_num(sample.amounts.values[sample[count]])
    if squeezed(count) in _EITHER and (np.diff(values) < 0).any():  # or it may be a running total
        return "arrivals"
    if not is_count and columns.roles[count] and not count.endswith("s"):
        return None
    raise DoubtError(
        f"{sample.name} has one number for each date. If {count!r} counts the features that were "
        f"first seen then, give --format arrivals; if it labels a feature, give --feature "
        f"{count!r}. Counts of all that were active cannot tell new features from known ones.",
        format=not re.search("(?i)active|total|cumul|dau", count) and "arrivals",
    )


def _is_new(column: str) -> bool:
    return bool(_NEW.fullmatch(" ".join(words(column))))


def check_not_inext(cells: Cells, layout: Layout) -> None:
    """Ask about a wide table whose first row may be each column's number of units."""
    totals = [
        at
        for lines in layout.left_out
        if lines.holding != "covariates" and lines.way == "row"
        for at in lines.positions
    ]
    rows = np.delete(np.arange(len(cells)), totals)[:2000]
    columns = np.delete(np.arange(len(cells.columns)), layout.positions_left_out("column"))[:50]
    values = np.nan_to_num(cells.amounts.values)[cells.codes[np.ix_(columns, rows)]]
    if len(rows) < 5 or (values % 1).any() or values[:, 0].min() < 2:
        return
    is_named = names.role(cells.text(rows[0], cells.columns[0])) is Role.UNIT
    is_named &= len(columns) < 3 or not (np.diff(values[:, 0]) > 0).all()  # the plots' numbers
    is_sorted = (np.diff(values) <= 0).all() and len(np.unique(values)) > 5
    if (values[:, :1] >= values).all() and (is_named or is_sorted):
        column = cells.columns[columns[0]]
        raise DoubtError(
            f"{cells.name} looks like iNEXT's incidence frequencies: in each column the number of "
            f"units, then a count for each feature. Give --format inext, with --value {column!r} "
            "to read one column alone; or --format wide if the cells are abundances.",
            format="inext",
            value=column,
        )


def counts_layout(cells: Cells, kind: str, options: Options) -> Layout:
    """The layout of counts, an iNEXT list, a spectrum or arrivals. `value` is the column of counts.

    `feature` is the column of labels, or a spectrum's r. Counts on one line have neither.
    """
    layout = Layout(kind, left_out=(total_row(cells),))
    columns = [column for column in cells.columns if column not in options.ignore]
    if not columns:
        raise InputError(f"--ignore leaves no column of {cells.name} to read. Leave it out.")
    if cells.has_labels and len(columns) == 3 and len(cells) > 1 and cells.is_numeric(columns[0]):
        columns = columns[1:]
    is_list = kind in ("counts", "inext")
    if len(cells) == 1 and is_list and all(map(cells.is_numeric, columns)):
        return layout
    numbers = [
        c for c in columns if cells.is_numeric(c) and c not in (options.feature, *options.unit)
    ]
    new = [column for column in numbers if kind == "arrivals" and _is_new(column)]
    if (len(columns) > 2 and not (options.value or new)) or (len(columns) < 2 and not is_list):
        raise DoubtError(
            f"{cells.name} has the columns {listed(columns)}, but --format {kind} reads one of "
            "counts, and one that says what they count. Name the first with --value.",
            value=len(columns) > 2 and numbers and numbers[-1],
        )
    counts = [c for c in numbers if squeezed(c) not in _TIMES and names.role(c) is not Role.TIME]
    value = options.value or (new[:1] or counts or numbers or columns)[-1]
    given = [*options.unit, *filter(None, [options.feature])]
    rest = sorted(
        (c for c in columns if c != value),
        key=lambda c: (names.role(c) is not Role.TIME, cells.is_numeric(c)),
    )
    label = tuple(given or rest[:1])
    layout = replace(layout, value=value)
    return replace(layout, unit=label) if kind == "arrivals" else replace(layout, feature=label)
