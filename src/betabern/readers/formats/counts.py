"""A count for each feature, or a frequency spectrum."""

from dataclasses import replace

import numpy as np

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.incidence.data import Incidence
from betabern.readers.guess import names
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import NUMBER
from betabern.readers.table.cells import Cells

_TIMES = {"r", "k", "j", "times", "timesseen", "seen", "seeninunits", "occurrences"}
_EITHER = {"count", "counts", "frequency", "freq", "n", "incidence", "units", "nunits"}
_COUNTS = _EITHER | {"x", "sites", "plots", "samples", "genomes", "documents", "days", "presences"}


def recognise(sample: Cells, columns: list[str], options: Options) -> str | None:
    """Which of "counts" and "spectrum" the header says that these columns are, if either."""
    numeric = [bool((sample.amounts.kinds[sample[c]] == NUMBER).mean() > 0.5) for c in columns[:3]]
    if numeric == [True]:
        return "counts"
    if len(sample) == 1 and not any(sample.headings.values()) and all(numeric) and options.n_units:
        return "counts"
    if numeric == [True, False]:
        columns, numeric = columns[::-1], numeric[::-1]
    if len(columns) != 2 or not numeric[1]:
        return None
    first, second = map(names.squeezed, columns)
    if numeric[0] and (
        first in _TIMES | _EITHER or (second in _TIMES and names.role(first) is Role.FEATURE)
    ):
        return "spectrum"
    if names.role(columns[0]) in (Role.UNIT, Role.TIME):
        return None
    is_count = second in _COUNTS | _TIMES or names.words(columns[1])[:1] == ("n",)
    return "counts" if is_count and not sample.labels(columns[0]).repeats else None


def read(cells: Cells, kind: str, options: Options) -> Incidence:
    """Read "counts", a "spectrum", or "inext": counts that the number of units precedes."""
    what = "a frequency spectrum" if kind == "spectrum" else "a count for each feature"
    options.allow(cells.name, what, "format", "feature", "value", "ignore", "sheet", "header")
    cells = cells.without_totals()
    columns = [column for column in cells.columns if column not in options.ignore]
    if not columns:
        raise InputError(f"--ignore leaves no column of {cells.name} to read. Leave it out.")
    if cells.has_labels and len(columns) == 3 and len(cells) > 1:
        columns = columns[1:]
    if len(cells) == 1 and kind != "spectrum" and all(map(cells.is_numeric, columns)):
        cells, columns = _stacked(cells, columns), ["counts"]
    n_units = options.n_units
    if kind == "inext":
        first = int(_whole(cells, options.value or columns[-1])[0])
        cells = cells.take(np.arange(1, len(cells)), "The first number is the number of units.")
        n_units = n_units or first
    if n_units is None:
        raise InputError(
            f"{cells.name} is read as {what}, which does not say how many units there were. "
            "Give that number with --n-units, or --format inext if it heads the list."
        )
    data, note = (_spectrum if kind == "spectrum" else _counts)(cells, columns, options, n_units)
    return replace(data, notes=(note, *cells.notes))


def _stacked(cells: Cells, columns: list[str]) -> Cells:
    """Counts that stand on one line, as one column."""
    codes = np.concatenate([cells[column] for column in columns])[None]
    return replace(cells, headings={"counts": ""}, codes=codes, place=lambda _: cells.place(0))


def _counts(
    cells: Cells, columns: list[str], options: Options, n_units: int
) -> tuple[Incidence, str]:
    if len(columns) > 2 and not options.value:
        raise InputError(
            f"{cells.name} has the columns {names.listed(columns)}. Name the counts with --value, "
            "and their labels with --feature."
        )
    value = options.value or max(reversed(columns), key=cells.is_numeric)
    counts = _whole(cells, value, n_units)
    note = "Each number was read as the count of units that showed one feature."
    if counts[:1].tolist() == [n_units] and options.format != "inext":
        note += " If the first is the number of units instead, give --format inext."
    label = options.feature or next((column for column in columns if column != value), None)
    if label is None:
        return Incidence.from_counts(counts, n_units), note
    _check_distinct(cells, label)
    return Incidence.from_counts(dict(zip(cells.frame[label], counts, strict=True)), n_units), note


def _spectrum(
    cells: Cells, columns: list[str], options: Options, n_units: int
) -> tuple[Incidence, str]:
    if len(columns) != 2:
        raise InputError(
            f"{cells.name} has the columns {names.listed(columns)}, but a spectrum has two: a "
            "count r, and the number of features seen in exactly r units. Use --ignore for others."
        )
    times, features = columns[::-1] if names.squeezed(columns[1]) in _TIMES else columns
    _check_distinct(cells, times)
    pairs = zip(_whole(cells, times, n_units), _whole(cells, features), strict=True)
    note = f"A spectrum: {features!r} is the number of features seen in {times!r} units."
    return Incidence.from_spectrum({int(r): int(q) for r, q in pairs}, n_units), note


def _whole(cells: Cells, column: str, n_units: float = np.inf) -> Floats:
    """A column of counts. They are whole, so a mark within one can only part its thousands."""
    cells = replace(cells, decimal="comma" if cells.separator == ";" else "point")
    counts = cells.numbers(column)
    rules = {
        "a count is a whole number, 0 or more. Correct it.": (counts < 0) | (counts % 1 > 0),
        f"there are only {n_units:,} units. Count the units that showed each feature, not "
        "individuals, or raise --n-units.": counts > n_units,
    }
    for rule, broken in rules.items():
        if broken.any():
            row = int(np.argmax(broken))
            raise InputError(f"{cells.where(row, column)} is {cells.text(row, column)}, but {rule}")
    return counts


def _check_distinct(cells: Cells, column: str) -> None:
    if (row := cells.labels(column).first_repeat()) is not None:
        raise InputError(
            f"{cells.where(row, column)}: {cells.text(row, column)!r} is listed twice. "
            "Give it one row."
        )
