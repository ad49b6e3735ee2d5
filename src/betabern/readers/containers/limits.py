"""The sizes past which a file is refused. docs/formats.md states them."""

from betabern.common.errors import InputError

LINE_BYTES = 64 * 2**20
COLUMNS = 1_000_000
CELLS = 2_000_000_000
WORKBOOK_BYTES = 2**30
SHEET_CELLS = 50_000_000
UNLISTED = 50_000_000
"""Units or features that exist only as a number: a matrix's shape, or `n_units`."""


def check(name: str, size: float, limit: int, things: str, remedy: str) -> None:
    """Refuse the file `name` if it has more than `limit` of these things."""
    if size > limit:
        raise InputError(f"{name} has more than {limit:,} {things}, which is the limit. {remedy}")


def check_line(name: str, length: int) -> None:
    """Refuse a line of this length if it is too long."""
    check(name, length, LINE_BYTES, "bytes in one line", "Give a table with one row a line.")


def check_columns(name: str, count: int) -> None:
    """Refuse a table of this width if it is too wide."""
    check(name, count, COLUMNS, "columns", "Save it as a long table or as Matrix Market.")


def check_cells(name: str, count: int) -> None:
    """Refuse a table with this many cells in use if it is too large."""
    remedy = "Save it as a long table, or give a lazy frame to Incidence.from_pairs."
    check(name, count, CELLS, "cells", remedy)
