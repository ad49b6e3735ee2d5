"""Tables that hold only counts: of each feature's units or individuals, or of new features."""

import re

import numpy as np

from betabern.common.doubt import DoubtError
from betabern.common.errors import InputError
from betabern.readers.guess import names
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.names import Role
from betabern.readers.layout import Layout
from betabern.readers.table.amounts import BLANK, NUMBER
from betabern.readers.table.cells import Cells
from betabern.readers.table.spelling import listed, squeezed, words

_FORMATS = ("counts", "spectrum", "inext", "arrivals")
_TIMES = re.compile(r"[rkjm]|times(seen)?|seen(inunits)?|occurrences|multiplicity|copies")
_UNITS_SEEN = re.compile(r"x|incidence|(unit|site|plot|sample|genome|document|day)s")
_NEW = re.compile(
    r"(new|first|novel|neue|nuevos|nouveaux|novos)( .*|users|visitors)?"
    r"|sign ?ups|arrivals|registrations"
)


def counts_layout(columns: Columns, individuals: bool = False) -> Layout | None:
    """The layout of a table of counts, or None if the table has units and features.

    `value` is the column of counts, and `feature` that of the labels or of a spectrum's r. One
    line of counts has neither. With `individuals`, `unit` parts the rows into samples, a feature
    with no `value` has a row for each individual, and "inext" has a sample in each column.
    """
    sample, options = columns.sample, columns.options
    given = [*options.unit, *filter(None, [options.feature])]
    free = [column for column in _in_use(columns, individuals) if column not in given]
    kinds = sample.amounts.kinds[sample.codes]
    is_numeric = 2 * (kinds == NUMBER).sum(axis=1) > (kinds != BLANK).sum(axis=1)
    numbers = [column for column in free if is_numeric[sample.positions[column]]]
    kind = options.format or _format(columns, free, numbers, individuals)
    if kind not in _FORMATS:
        return None
    if kind == "inext" and individuals:
        return Layout(kind, unit=tuple(numbers))
    if len(sample) == 1 and kind in ("counts", "inext") and numbers == free and not given:
        return Layout(kind)
    if not free and not (given and (individuals or options.value)):
        option = "--feature" if options.feature else "--unit" if given else "--ignore"
        raise InputError(f"{option} leaves no column of {sample.name} to read. Leave it out.")
    new = [column for column in numbers if kind == "arrivals" and _is_new(column)]
    counts = [c for c in numbers if not _TIMES.fullmatch(squeezed(c))]
    counts = new[:1] or [c for c in counts if names.role(c) is not Role.TIME] or numbers
    size = len(free) + len(given)
    if individuals and given:
        counts = [column for column in counts if names.role(column) is Role.VALUE][:1]
    elif (size > 2 and not (options.value or new)) or (
        size < 2 and kind in ("spectrum", "arrivals")
    ):
        raise DoubtError(
            f"{sample.name} has the columns {listed(free)}, but --format {kind} reads one of "
            "counts, and one that says what they count. Name the first with --value.",
            value=size > 2 and numbers and numbers[-1],
        )
    choices = counts if individuals else counts or free
    value = options.value or (choices[-1] if choices else None)
    rest = [column for column in free if column != value]
    rest.sort(key=lambda column: (names.role(column) is not Role.TIME, column in numbers))
    label = given or rest[:1]
    names_samples = bool(set(label) & set(columns.having(Role.UNIT))) and columns.repeats(label)
    if kind == "arrivals" or (individuals and value and names_samples):
        return Layout(kind, unit=tuple(label), value=value)
    return Layout(kind, feature=tuple(label), value=value)


def _in_use(columns: Columns, individuals: bool) -> list[str]:
    """All but ignored columns and R's row numbers; for individuals, also notes and ranks."""
    sample, options = columns.sample, columns.options
    free = [column for column in sample.columns if column not in (*options.ignore, options.by)]
    if free[1:] and columns.is_index(free[0]) and _counts_rows(sample, free[0]):
        is_list = len(free) == 3 and (free[1] not in columns.numeric or _is_spectrum(free[1:]))
        if is_list or options.format or _is_ragged(sample, free[1:]):
            free = free[1:]
    if not individuals:
        return free
    features = columns.having(Role.FEATURE)
    ranks = [column for column in free if features and names.is_rank(column)]
    free = [column for column in free if column in features or column not in ranks]
    return [column for column in free if not names.is_remark(column) and sample[column].any()]


def _format(columns: Columns, free: list[str], numbers: list[str], individuals: bool) -> str | None:
    """Which format of counts these columns have, if any."""
    sample, options = columns.sample, columns.options
    if options.unit or not (free or options.feature):
        return None
    if individuals and (options.feature or options.value or options.period):
        has_units = options.period or columns.having(Role.UNIT, Role.TIME)
        return None if has_units or (len(free) > 2 and not options.feature) else "counts"
    if not individuals and (options.feature or options.value or options.units_in or options.by):
        return None
    is_bare = numbers == free and columns.roles[free[0]] in (None, Role.VALUE)
    is_bare &= not (sample.has_labels and free[0] == sample.columns[0])
    is_pair = len(free) == 2 and bool(numbers) and not options.units_in
    if len(free) == 1:
        return "counts" if numbers or individuals else None
    if is_bare and len(sample) == 1 and not (is_pair and _is_spectrum(free)):
        is_line = individuals or (options.n_units and not any(sample.headings.values()))
        return "counts" if is_line else None
    if is_bare and (individuals or len(sample) > 4) and _is_ragged(sample, free):
        if individuals:
            return "inext"
        raise DoubtError(
            f"The columns of {sample.name} differ in length, so each looks like one assemblage. "
            "Give --abundance if they count individuals, or --format inext if each is headed by "
            "its number of units. If a row is a unit, give --format wide.",
            abundance=True,
        )
    times = columns.having(Role.TIME)
    amounts = [column for column in numbers if column not in times]
    is_new = any((columns.roles.get(c) or len(amounts) == 1) and _is_new(c) for c in amounts)
    if is_new and len(times) == 1 and not columns.repeats(times) and not individuals:
        return "arrivals"
    if is_pair and (kind := _format_of_pair(columns, free, numbers, individuals)):
        return kind
    if individuals and is_bare and not options.units_in and len(sample) > len(free):
        raise DoubtError(
            f"{sample.name} has only numbers, with no label for its rows, so a sample may be a "
            "row or a column. Give --units-in rows or --units-in columns.",
            units_in="columns" if len(sample) > 3 * len(free) else "rows",
        )
    return "inext" if individuals and is_bare and options.units_in == "columns" else None


def _format_of_pair(
    columns: Columns, pair: list[str], numbers: list[str], individuals: bool
) -> str | None:
    """The format of a column of labels beside one of numbers, unless those are labels too."""
    sample, roles = columns.sample, columns.roles
    if numbers == pair and _is_spectrum(pair):
        return "spectrum"
    is_turned = pair[1] not in numbers or (roles[pair[1]] is Role.TIME and not _is_count(pair[1]))
    label, count = pair[::-1] if is_turned else pair
    if count not in numbers or (columns.options.period and roles[label] is not Role.TIME):
        return None
    role, repeats, values = roles[label], columns.repeats([label]), _numbers(sample, count)
    is_plural = count.lower().endswith(("s", "en")) and roles[count] is not Role.ID  # stems, Arten
    is_count = _is_count(count) or (not roles[count] and bool((values % 1).any()))
    if role is Role.TIME and not repeats and (is_count or is_plural or not roles[count]):
        is_plain = squeezed(count) in ("count", "counts", "n")
        if is_plain and (np.diff(values) < 0).any() and not individuals:  # so no running total
            return "arrivals"
        raise DoubtError(
            f"{sample.name} has one number for each date. If {count!r} counts the features that "
            f"were first seen then, give --format arrivals; if it labels a feature, give --feature "
            f"{count!r}. Counts of all that were active cannot tell new features from known ones.",
            format=not (individuals or re.search("(?i)active|total|cumul|dau", count))
            and "arrivals",
        )
    may_be_r = (role in (None, Role.VALUE) or squeezed(label) == "index") and not sample.has_labels
    falls = all(np.diff([part.mean() for part in np.array_split(values, min(len(values), 3))]) < 0)
    is_steep = falls and len(values) > 4 and values[0] == values.max() > 2 * np.median(values)
    is_steep &= role not in (Role.FEATURE, Role.ID) and not sample.has_labels
    if (is_steep or (may_be_r and (is_count or not roles[count]))) and _rises(sample, label):
        # Numbered features have no gaps, and their counts no trend. A spectrum has one or both.
        is_spectrum = falls or not _counts_rows(sample, label)
        if individuals and is_spectrum:
            return "spectrum"
        raise DoubtError(
            f"{sample.name} looks like a histogram: a count r, and how many features have it. Give "
            "--format spectrum if so, or --format counts if each row is a numbered feature."
            + " Add --n-units if it counts units, or --abundance if it counts individuals. If a "
            "row names a unit and a feature, give --format long." * (not individuals),
            format="spectrum" if is_spectrum else "counts",
            abundance=not (individuals or columns.options.n_units),
        )
    is_labelled = label not in numbers or sample.has_labels or role not in (None, Role.VALUE)
    if individuals and is_labelled and roles[count] in (None, Role.VALUE):
        if repeats and role not in (Role.FEATURE, Role.UNIT):
            raise InputError(
                f"The labels in the column {label!r} of {sample.name} repeat. If they name "
                "samples, give that column to --by. If they name features, whose rows add up, "
                "give it to --feature."
            )
        return "counts"
    # Numbers beside labels that never repeat would give each unit one feature, so they count.
    is_lone = not repeats and label not in numbers and len(sample) > 2
    if role is not Role.UNIT and not repeats and (is_count or (is_lone and not roles[count])):
        return "counts"
    is_count |= is_plural and ((role is Role.UNIT and is_lone) or not roles[count])
    if is_count and (is_lone or roles[count] in (None, Role.VALUE)):
        raise DoubtError(
            f"{sample.name} has {label!r} and {count!r}, and no column that names a feature. If "
            f"each row counts the individuals of one feature, give --abundance. If the numbers are "
            f"the features' labels, give --feature {count!r}.",
            abundance=repeats,
        )
    return None


def check_not_inext(cells: Cells) -> None:
    """Ask about a wide table whose first row may be each column's number of units."""
    first, *labels = cells.texts.gather(cells.codes[0, :200]).fill_null("")
    columns = [c for c in cells.columns[cells.has_labels : 50] if cells.is_numeric(c)]
    columns = [c for c in columns if not (names.is_total(c) or names.is_measure(c))]
    rows = [at for at, label in enumerate([first, *labels]) if not names.is_total(label)]
    if len(rows) < 5 or not columns:
        return
    values = np.nan_to_num([cells.amounts.values[cells[column][rows]] for column in columns])
    sizes, counts = values[:, 0], values[:, 1:].max(axis=1)
    is_named = names.role(first) is Role.UNIT
    if names.usual_form(labels) == "binomial" and (2 * counts >= sizes).any():
        is_named |= not (names.may_be_taxon(first) or names.is_measure(first) or rows[0])
    is_named &= len(columns) < 3 or not (np.diff(sizes) > 0).all()  # the plots' numbers
    is_sorted = (np.diff(values) <= 0).all() and len(np.unique(values)) > 5
    if (sizes >= counts.clip(2)).all() and not (values % 1).any() and (is_named or is_sorted):
        column = columns[0]
        raise DoubtError(
            f"{cells.name} looks like iNEXT's incidence frequencies: in each column the number of "
            f"units, then a count for each feature. Give --format inext, with --value {column!r} "
            "to read one column alone; or --format wide if the cells are abundances.",
            format="inext",
            value=column,
        )


def _is_spectrum(headings: list[str]) -> bool:
    """Whether two headings are a spectrum's, such as "times, features" or R's "Var1, Freq"."""
    first, second = map(names.role, headings)
    if _TIMES.fullmatch(squeezed(headings[1])) and first in (Role.VALUE, Role.FEATURE):
        return True
    is_r = _TIMES.fullmatch(squeezed(headings[0])) or first is Role.VALUE or headings[0] == "Var1"
    return bool(is_r) and second in (Role.VALUE, Role.FEATURE, None)


def _is_count(column: str) -> bool:
    is_named = any(known.fullmatch(squeezed(column)) for known in (_TIMES, _UNITS_SEEN))
    return is_named or names.role(column) is Role.VALUE or names.is_total(column)


def _is_new(column: str) -> bool:
    return bool(_NEW.fullmatch(" ".join(words(column))))


def _numbers(cells: Cells, column: str) -> np.ndarray:
    return cells.amounts.values[cells[column]][cells.amounts.kinds[cells[column]] == NUMBER]


def _rises(cells: Cells, column: str) -> bool:
    """Whether the numbers rise from near 1, as a spectrum's counts do."""
    numbers = _numbers(cells, column)
    return 2 * len(numbers) > len(cells) and numbers[0] <= 2 and bool((np.diff(numbers) > 0).all())


def _counts_rows(cells: Cells, column: str) -> bool:
    return _rises(cells, column) and bool(np.ptp(_numbers(cells, column)) < len(cells))


def _is_ragged(cells: Cells, columns: list[str]) -> bool:
    """Whether these columns differ in length, with blanks only under their last number."""
    filled = np.array([cells.amounts.kinds[cells[column]] != BLANK for column in columns])
    return bool(filled[:, 0].all() and not filled.all() and (filled[:, 1:] <= filled[:, :-1]).all())
