"""Rows of raw cells, as the search for a header and for footnotes sees them."""

import re
from typing import TypeAlias

from betabern.readers.table.amounts import MARKS, MISSING

Row: TypeAlias = list[str]

TAIL_ROWS = 40
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d\s.,:/+\-TZ]*([eE][-+]?\d+)?%?")


def head_rows(width: int) -> int:
    """How many rows to look at before reading a table of this width."""
    return max(25, min(1000, 100_000 // max(width, 1)))


def stripped(row: Row) -> Row:
    """A row without spaces around its cells."""
    return [cell.strip() for cell in row]


def filled(row: Row) -> Row:
    """The cells that are not blank."""
    return [cell for cell in row if cell]


def extent(row: Row) -> int:
    """The length of a row without its trailing blanks."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def fitted(row: Row, width: int) -> Row:
    """A row cut or padded to a width."""
    return row[:width] + [""] * (width - len(row))


def is_numeric(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time."""
    return bool(_NUMERIC.fullmatch(cell))


def is_amount(cell: str) -> bool:
    """Whether a cell could stand in a column of abundances."""
    return is_numeric(cell) or cell.lower() in MARKS or cell.lower() in MISSING


def shape(cell: str) -> str:
    """A cell with its numbers made alike, so that "Plot 7" matches "Plot 12"."""
    return re.sub(r"\d+", "9", cell)
