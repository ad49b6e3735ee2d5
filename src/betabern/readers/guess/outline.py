"""Where a file's table lies: its sheet, its header, and the lines around it that are left out."""

from typing import NamedTuple

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.readers.containers.part import Part
from betabern.readers.containers.rows import Row, filled, stripped
from betabern.readers.guess.footer import count_footnotes
from betabern.readers.guess.header import Header, find_header
from betabern.readers.layout import Layout
from betabern.readers.table.spelling import listed


class Outline(NamedTuple):
    """The part of a layout that precedes the columns, and how many rows lie around the data."""

    layout: Layout
    headings: Row
    start: int
    footer: int
    notes: tuple[str, ...]


def find_outline(part: Part, header: int | None = None, footer: int | None = None) -> Outline:
    """The outline of the table in a file or a sheet, given any `--header` and `--footer`."""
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
    source = part.sheet, part.encoding, part.separator
    layout = Layout("", None, *source, found.rows, above, below)
    return Outline(layout, found.headings, found.start, len(footnotes), (*part.notes, *notes))


def _texts(rows: list[Row]) -> tuple[str, ...]:
    return tuple(" ".join(cells) for row in rows if (cells := filled(stripped(row))))
