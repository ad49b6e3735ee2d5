"""Rows of raw cells."""

from typing import TypeAlias

Row: TypeAlias = list[str]

TAIL_ROWS = 40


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


def resized(row: Row, width: int) -> Row:
    """A row cut or padded to a width."""
    return row[:width] + [""] * (width - len(row))
