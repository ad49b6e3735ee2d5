"""Where a table begins under the titles of a text file or a sheet, and whether it has a header."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from betabern.common.errors import InputError
from betabern.readers.containers.rows import Row, extent, filled
from betabern.readers.guess import names
from betabern.readers.guess.looks import is_amount, is_numeric, shape
from betabern.readers.guess.stacked import stacked_header
from betabern.readers.table.amounts import MARKS, MISSING
from betabern.readers.table.spelling import listed

_TITLE_ROWS = 20
_COLUMNS_SEEN = 100
_RULE = re.compile(r":?[-=]{3}[-=+: ]{3,}")
"""The line under a header in Markdown, or in what a database prints."""
_MEASURE = re.compile(r"[(\[].*[)\]]|[-%]|[mck]?[mgl][2²]?|count|ind\.?")


class Header(NamedTuple):
    """The headings, their rows counted from 1, the rows before the data, and what was assumed."""

    headings: Row
    rows: tuple[int, ...]
    start: int
    notes: tuple[str, ...] = ()


def find_header(rows: list[Row], header: int | None = None) -> Header:
    """The header of a table that begins with these rows, whose cells are stripped.

    `header` is the number of the header's row if the user gave it, or 0 for none.

    >>> find_header([["Spring survey"], [], ["site", "oak"], ["A", "3"]]).headings
    ['site', 'oak']
    """
    if header and not (header <= len(rows) and any(rows[header - 1])):
        raise InputError(
            f"--header is {header}, but that row is blank or too far down. Count from 1."
        )
    top = header - 1 if header else _top(rows)
    first, below = rows[top], [row for row in rows[top + 1 :] if any(row)]
    if header != 0 and _lacks_corner(first, below):
        return Header(["", *first], (top + 1,), top + 1)
    for at in (top, top - 1) if header is None else ():
        if not _lists_measures(rows[at + 1] if rows[at + 1 :] else []) and (
            stacked := stacked_header(rows, at, top)
        ):
            note = f"Joined rows {at + 1} and {at + 2} into one header; --header N takes one alone."
            return Header(stacked[0], (at + 1, at + 2), stacked[1], (note,))
    if header or (header is None and _is_header(first, below)):
        second = rows[top + 1] if rows[top + 1 :] else []
        if _lists_measures(second):
            note = "Left out the row of measures under the header."
            return Header(first, (top + 1,), top + 2, (note,))
        if _names_index(first, second):
            return Header([second[0], *first[1:]], (top + 1, top + 2), top + 2)
        return Header(first, (top + 1,), top + 1 + bool(_RULE.fullmatch("".join(second))))
    note = (
        f"The first row ({listed(filled(first), 3)}) was read as data. "
        f"If it is the header, give --header {top + 1}."
    )
    blanks = [""] * max(map(len, [first, *below[:3]]))
    is_plain = len(first) < 3 and all(map(str.isdecimal, first))  # as a histogram begins
    return Header(blanks, (), top, (note,) if header is None and not is_plain else ())


def _top(rows: list[Row]) -> int:
    """The position of the first row of the table."""
    sizes = [len(filled(row)) for row in rows]
    several = [size for size in sizes if size > 1]
    occupied = [at for at, size in enumerate(sizes) if size]
    if 4 * len(several) < len(occupied) and max(sizes) < 3:  # one column, as of counts
        numbers = [n for n, at in enumerate(occupied) if is_numeric(filled(rows[at])[0])]
        return occupied[max(numbers[0] - 1, 0) if numbers else 0]
    usual = sorted(several)[(len(several) - 1) // 2]
    candidates = [
        at
        for at, size in enumerate(sizes)
        if size >= max(usual - 1, 1) and not _is_title(rows[at], rows[at + 1 : at + 4], usual)
    ] or occupied
    top = candidates[0]
    for at in candidates[1:_TITLE_ROWS]:
        if _outranks(rows, at, top):
            top = at
    return top


def _is_title(row: Row, following: list[Row], usual: int) -> bool:
    cells = filled(row)
    if len(cells) == 1:  # unless it heads the one column beside R's row names
        return bool(row[0]) or not following or len(filled(following[0])) != 2
    # QIIME's header begins with "#OTU ID", and NumPy's with "# ".
    is_last = not "".join(following[0] if following else "").startswith("# ")
    commented = cells[0].startswith("#") and (len(cells) < usual or not is_last)
    return commented or bool(re.fullmatch(r".*:|#\w+: .*", cells[0]))


def _outranks(rows: list[Row], at: int, top: int) -> bool:
    """Whether the row `at` is the header, which makes the earlier row `top` part of the title."""
    row, cells, cells_above = rows[at], filled(rows[at]), filled(rows[top])
    below = [other for other in rows[at + 1 : at + 50] if any(other)]
    if not below or len(set(cells)) < 0.8 * len(cells) or not _is_header(row, below):
        return False
    known, known_above = _known(row), _known(rows[top])
    if known >= 2 > known_above and not any(map(is_numeric, cells)):
        return True
    after_gap = not any(rows[at - 1])
    heads_amounts = _heads_amounts(row, below) and not any(map(is_amount, cells))
    if len(cells) > len(cells_above):  # under details of the export, or names of groups of columns
        is_wider = extent(rows[top]) < extent(row) <= min(map(len, below[:3]))
        return heads_amounts or (is_wider and (after_gap or known > known_above))
    in_title = len(cells_above[0].split()) > 2 or (top > 0 and any(rows[top - 1]) and at - top < 5)
    return after_gap and not known_above and (heads_amounts or in_title)


def _lists_measures(row: Row) -> bool:
    """Whether a row only says what each column is measured in: "(%)", "m2"."""
    return any(row) and not row[0] and all(map(_MEASURE.fullmatch, filled(row)))


def _names_index(header: Row, row: Row) -> bool:
    """Whether a row holds only the heading of the labels, as pandas writes a pivot table."""
    if len(header) < 3 or len(row) != len(header) or filled(row) != row[:1]:
        return False
    above, below = names.role(header[0]), names.role(row[0])
    return bool(above and below and above is not below and below is not names.Role.VALUE)


def _known(row: Row) -> int:
    """How many cells are usual names of columns. A title's last word does not count."""
    short = [c for c in row[:_COLUMNS_SEEN] if len(c.split()) < 3 and c.lower() not in MISSING]
    return sum(names.role(cell) is not None for cell in short)


def _columns(row: Row, below: list[Row]) -> list[tuple[str, Row]]:
    """Each cell of a row with the filled cells under it, repeats of the row aside."""
    others = [other for other in below if other != row]
    return [
        (cell, [other[at] for other in others if len(other) > at and other[at]])
        for at, cell in enumerate(row[:_COLUMNS_SEEN])
    ]


def _heads_amounts(row: Row, below: list[Row]) -> bool:
    """Whether some word in the row stands above a column of numbers or marks."""
    return any(
        under
        and not is_numeric(cell)
        and cell.lower() not in MISSING
        and cell not in under
        and all(map(is_numeric if cell.lower() in MARKS else is_amount, under[:50]))
        for cell, under in _columns(row, below)
    )


def _is_header(row: Row, below: list[Row]) -> bool:
    """A header's cells differ in kind from those under them, and do not recur there."""
    columns = [(cell, under) for cell, under in _columns(row, below) if cell or under]
    cells = filled(row)
    numbers = [cell for cell in cells if is_numeric(cell)]
    is_pair = len(columns) == 2 and all(u and is_numeric(u[0]) for _, u in columns)
    if is_pair and len(numbers) == 1 and row != ["", "0"] and not _known(row):
        return False  # two columns of numbers, with a fault in a first cell
    if not columns or (not columns[0][0] and len(set(cells)) == len(cells)):
        return True  # a blank corner
    if names.role(cells[0]) and cells[0] not in columns[0][1]:
        return True
    if _are_distinct_ids(numbers, below):
        return True
    like_data = [
        cell in under or (shape(cell) != cell and shape(cell) in map(shape, under[:50]))
        for cell, under in columns
        if cell and not is_numeric(cell)
    ]
    if _heads_amounts(row, below) and 2 * len(numbers) <= len(cells) and not all(like_data):
        return True
    if any(like_data):
        return _known(row) >= 2
    return not numbers or _are_headings(numbers, columns)


def _are_distinct_ids(numbers: Row, below: list[Row]) -> bool:
    """Whether many whole numbers all differ, as those in the rows below are far from doing."""
    are_ids = len(set(numbers)) == len(numbers) > 5 and all(map(str.isdecimal, numbers))
    return are_ids and bool(below) and all(len(set(row)) < 0.7 * len(numbers) for row in below[:5])


def _are_headings(numbers: Row, columns: list[tuple[str, Row]]) -> bool:
    """Whether numbers in a first row name the columns, as years, dates or plot numbers do."""
    if len(columns) < 3 or len(numbers) < 2 or len(set(numbers)) < len(numbers):
        return False
    under = [cell for heading, cells in columns if is_numeric(heading) for cell in cells[:50]]
    if not all(number.isdecimal() for number in numbers):
        is_date = re.compile(r"\d+([-/.])\d+\1\d|\d{4}-\d").match
        return all(map(is_date, numbers)) and not any(map(is_date, under))
    values = [float(number) for number in numbers]
    steps = [later - earlier for earlier, later in pairwise(values)]
    if min(steps) > 0 and (len(steps) > 3 or (max(steps) == 1 and len(steps) > 1)):
        return True
    return min(values) > 1 and max(map(len, under), default=0) < min(map(len, numbers))


def _lacks_corner(header: Row, below: list[Row]) -> bool:
    """Whether the header has no cell above the row names, as R's write.table leaves it."""
    rows = [row for row in below if len(filled(row)) > 1]
    longer = [row for row in rows if len(row) == len(header) + 1]
    return (
        2 * len(longer) > len(rows)
        and max(map(extent, longer)) == extent(header) + 1
        and len({row[0] for row in longer}) == len(longer)
        and len(set(header)) > len(header) / 2
    )
