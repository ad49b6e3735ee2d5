"""Where a file's table lies: its sheet, its header, and the lines around it that are left out."""

from __future__ import annotations

from dataclasses import dataclass

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.readers.containers.part import Part
from betabern.readers.containers.rows import Row, filled, stripped
from betabern.readers.guess.footer import count_footnotes
from betabern.readers.guess.header import Header, find_header
from betabern.readers.table.spelling import listed


@dataclass(frozen=True)
class Outline:
    """Every decision about a file that comes before those about its columns.

    Attributes:
        sheet: The sheet, in a workbook.
        encoding: The encoding, if the file is text.
        separator: The character between cells, if the file is text.
        header: The header's rows, counted from 1. Empty if there is none.
        headings: The heading of each column.
        start: How many rows come before the data.
        footer: How many rows come after the data, blank ones included.
        above: The text of each row that is left out above the table.
        below: The text of each row that is left out below it.
        notes: Sentences on what was assumed.
    """

    sheet: str | None
    encoding: str | None
    separator: str | None
    header: tuple[int, ...]
    headings: Row
    start: int
    footer: int
    above: list[str]
    below: list[str]
    notes: tuple[str, ...]


def find_outline(part: Part, header: int | None = None, footer: int | None = None) -> Outline:
    """The outline of the table in a file or a sheet.

    Args:
        part: Its raw rows.
        header: The number of the header's row, or 0 for none. By default it is found.
        footer: How many last rows, blank ones aside, are no data. By default they are found.
    """
    if part.has_schema and (footer or header not in (None, 1)):
        raise InputError(f"{part.name} names its own columns. Leave out --header and --footer.")
    found = Header(part.head[0], (1,), 1) if part.has_schema else find_header(part.head, header)
    tail = part.tail(footer or 0)
    tidy = [stripped(row) for row in tail]
    if found.start and any(last := part.head[found.start - 1]) and last in tidy:
        tail = tail[tidy.index(last) + 1 :]
    occupied = [at for at, row in enumerate(tail) if any(stripped(row))]
    if footer is None:
        footer = count_footnotes(part.name, tail, part.head[found.start :])
    if footer > len(occupied):
        raise InputError(f"--footer is {footer:,}, but {part.name} has fewer rows to leave out.")
    footnotes = tail[occupied[-footer] :] if footer else []
    above = _texts(part.head[: found.rows[0] - 1 if found.rows else found.start])
    below = _texts(footnotes)
    notes = [f"Left out above the table: {listed(above, 2)}."] if above else []
    notes += found.notes
    if below:
        notes.append(f"Left out {counted(len(below), 'footnote')}: {listed(below, 2)}.")
    return Outline(
        part.sheet,
        part.encoding,
        part.separator,
        found.rows,
        found.headings,
        found.start,
        len(footnotes),
        above,
        below,
        (*part.notes, *notes),
    )


def _texts(rows: list[Row]) -> list[str]:
    return [" ".join(cells) for row in rows if (cells := filled(stripped(row)))]
