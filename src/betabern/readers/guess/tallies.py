"""Whether a table of individuals has no units, and which of its columns then hold what."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from betabern.common.errors import InputError
from betabern.readers.guess import names
from betabern.readers.guess.names import Role
from betabern.readers.options import Options
from betabern.readers.table.amounts import BLANK
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import is_unnamed, listed, squeezed, words

_OF_UNITS = (Role.UNIT, Role.TIME)
_HIGHER_RANKS = {"kingdom", "phylum", "class", "family"}
_TIMES = {"r", "k", "j", "m", "times", "timesseen", "multiplicity", "occurrences", "copies"}
_NO_COUNTS = {"cover", "percent", "percentage", "pct", "biomass", "relative", "proportion"}
_NO_COUNTS |= {"tpm", "fpkm", "rpkm", "cpm"}


@dataclass(frozen=True)
class Tallies:
    """The parts of a table with no units.

    Attributes:
        kind: "list": a row for each feature or individual. "pairs": two columns of numbers, most
            often a spectrum. "line": one row of counts. "columns": a sample in each column.
        numbers: The columns of numbers.
        label: A list's column of features.
        group: A column that says which sample each row belongs to.
    """

    kind: Literal["list", "pairs", "line", "columns"]
    numbers: tuple[str, ...]
    label: str | None = None
    group: str | None = None


def find_tallies(cells: Cells, options: Options) -> Tallies | None:
    """What the table's columns hold, or None if it is a long or wide table of units."""
    if options.unit or options.period or options.format in ("long", "wide", "baskets"):
        return None
    left_out = {cells.find(name) for name in (*options.ignore, options.by or "") if name}
    columns = [column for column in cells.columns if column not in left_out]
    label = options.feature and cells.column(options.feature, "--feature")
    value = options.value and cells.column(options.value, "--value")
    texts = [column for column in columns if not cells.is_numeric(column)]
    asides = [column for column in texts if names.is_remark(column)]
    if any(names.role(column) is Role.FEATURE for column in texts):
        asides += [column for column in texts if squeezed(column) in _HIGHER_RANKS]
    columns = [column for column in columns if column not in asides]
    rest = [column for column in columns if column not in (label, value)]
    has_units = any(names.role(column) in _OF_UNITS for column in rest)
    if label and (not has_units or options.format == "counts"):
        counts = [c for c in rest if names.role(c) is Role.VALUE and cells.is_numeric(c)]
        return Tallies("list", (value,) if value else tuple(counts[:1]), label)
    if cells.has_labels and len(columns) > 2 and _counts_rows(cells, columns[0]):
        # R's row numbers, beside a list or a spectrum.
        second = columns[1]
        if len(columns) == 3 and (not cells.is_numeric(second) or _names_a_spectrum(*columns[1:])):
            columns = columns[1:]
    numbers = tuple(column for column in columns if cells.is_numeric(column))
    texts = [column for column in columns if column not in numbers]
    if not columns or len(texts) > 1 or (label and has_units):
        return None
    if texts:
        return _beside_labels(cells, texts[0], numbers)
    if value:
        return Tallies("list", (value,)) if not has_units else None
    return _among_numbers(cells, numbers, options)


def _beside_labels(cells: Cells, label: str, numbers: tuple[str, ...]) -> Tallies | None:
    """The kind of a table with one column of text."""
    if len(numbers) > 1 or any(names.role(column) in _OF_UNITS for column in numbers):
        return None
    if not numbers or names.role(label) is Role.FEATURE or not cells.labels(label).repeats:
        return Tallies("list", numbers, label)
    if names.role(label) in _OF_UNITS:
        return Tallies("list", numbers, group=label)
    raise InputError(
        f"The labels in the column {label!r} of {cells.name} repeat. If they name samples, give "
        "that column to --by. If they name features, whose rows add up, give it to --feature."
    )


def _among_numbers(cells: Cells, numbers: tuple[str, ...], options: Options) -> Tallies | None:
    """The kind of a table that holds nothing but numbers."""
    is_labelled = cells.has_labels or names.role(numbers[0]) not in (None, Role.VALUE)
    if len(numbers) == 1:
        return Tallies("list", numbers)
    if options.format == "inext":
        return Tallies("columns", numbers[cells.has_labels :])
    if options.format == "spectrum" and len(numbers) > 2:
        raise InputError(
            f"{cells.name} has the columns {listed(numbers)}, but a spectrum has two: a count, and "
            "the number of features that had it. Use --ignore for the others."
        )
    if len(cells) == 1 and options.format != "spectrum" and not _names_a_spectrum(*numbers[:2]):
        return None if is_labelled else Tallies("line", numbers)
    if len(numbers) == 2 and not options.units_in:
        pair = numbers[::-1] if squeezed(numbers[1]) in _TIMES else numbers
        if options.format or is_labelled or _names_a_spectrum(*pair) or _rises(cells, pair[0]):
            return Tallies("pairs", pair)
    is_padded = cells.has_labels and _counts_rows(cells, numbers[0])
    if (is_padded or not is_labelled) and is_ragged(cells, numbers[is_padded:]):
        return Tallies("columns", numbers[is_padded:])
    if is_labelled or options.units_in == "rows":
        return None
    if options.units_in == "columns":
        return Tallies("columns", numbers)
    if len(cells) > len(numbers):
        raise InputError(
            f"{cells.name} has only numbers, with no label for its rows, so a sample may be a row "
            "or a column. Give --units-in rows or --units-in columns."
        )
    return None


def is_ragged(cells: Cells, columns: tuple[str, ...]) -> bool:
    """Whether these columns differ in length, with blanks only under their last number."""
    filled = np.array([cells.amounts.kinds[cells[column]] != BLANK for column in columns])
    return bool(filled[:, 0].all() and not filled.all() and (filled[:, 1:] <= filled[:, :-1]).all())


def is_spectrum(cells: Cells, first: str, second: str, format: str | None) -> bool:
    """Whether two columns of numbers are a spectrum, rather than counts of numbered features."""
    if format:
        return format == "spectrum"
    if _names_a_spectrum(first, second):
        return True
    is_named = names.role(first) not in (None, Role.VALUE) and squeezed(first) != "index"
    if cells.has_labels or is_named:
        return False
    counts = cells.amounts.values[cells[second]]
    # Numbered features have no gaps, and their counts no trend. A spectrum has one or the other.
    thirds = [part.mean() for part in np.array_split(counts, min(len(counts), 3))]
    if not _counts_rows(cells, first) or all(np.diff(thirds) < 0):
        return True
    raise InputError(
        f"{cells.name} may be a spectrum, or a count for each of {len(cells):,} numbered features. "
        "Give --format spectrum or --format counts."
    )


def no_count_heading(heading: str) -> bool:
    """Whether a column's heading says that it holds shares or amounts, rather than individuals."""
    return "%" in heading or not _NO_COUNTS.isdisjoint(words(heading))


def _names_a_spectrum(first: str, second: str) -> bool:
    """Such as "times, features", "frequency, count" or R's "Var1, Freq"."""
    is_count = names.role(first) is Role.VALUE and not is_unnamed(first)
    are_features = names.role(second) in (Role.VALUE, Role.FEATURE) or len(second) < 4
    return squeezed(first) in _TIMES or (are_features and (is_count or first == "Var1"))


def _rises(cells: Cells, column: str) -> bool:
    """Whether the numbers rise from near 1, as a spectrum's counts do."""
    numbers = cells.amounts.values[cells[column]]
    return bool(numbers[0] <= 2 and (np.diff(numbers) > 0).all())


def _counts_rows(cells: Cells, column: str) -> bool:
    return _rises(cells, column) and bool(np.ptp(cells.amounts.values[cells[column]]) < len(cells))
