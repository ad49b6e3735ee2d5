"""Spreadsheets: xlsx, and whatever else calamine reads (xls, xlsb, ods)."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import fastexcel
import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.containers import limits
from betabern.readers.containers.files import CHUNK, File
from betabern.readers.containers.footer import find_footer
from betabern.readers.containers.outline import find_outline
from betabern.readers.containers.part import Part
from betabern.readers.containers.rows import TAIL_ROWS, Row, head_rows
from betabern.readers.guess import names
from betabern.readers.table.lexicon import Lexicon

_ABOUT = re.compile(r"notes?|read ?me|about|info|meta ?data|legend|key|cover|contents", re.I)
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*)t="e"')
_REMEDY = "Save the sheet as CSV."


class Workbook(Part):
    """The table on one sheet."""

    def __init__(self, file: File, sheet: str | None, header: int | None) -> None:
        self.name, file = file.name, file.unpacked()
        try:
            _check_size(file)
            reader = fastexcel.read_excel(_with_errors_as_text(file))
            self._sheet, frame = _choose_sheet(file.name, reader, sheet)
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{self.name} cannot be read as a workbook ({cause}). If it is a zip archive, "
                "unpack it; if it has a password or is damaged, save it again as xlsx or CSV."
            ) from None
        outline = find_outline(
            _rows(frame.head(head_rows(frame.width) + _blank_top(frame))), header
        )
        self.header, self._start = outline.header, outline.start
        body = frame.slice(outline.start)
        head = _rows(body.head(head_rows(frame.width)))
        n_footer, footer_notes = find_footer(_rows(body.tail(TAIL_ROWS)), head)
        self.n_rows = body.height - n_footer
        self._body, self.sample = body.head(self.n_rows), head[: self.n_rows]
        several, remedy = len(reader.sheet_names) > 1, "" if sheet else "; --sheet picks another"
        chosen = (f"Read the sheet {self._sheet!r}{remedy}.",) if several else ()
        self.notes = chosen + outline.notes + footer_notes

    def blocks(self, positions: Sequence[int], lexicon: Lexicon) -> Iterator[Codes]:
        return lexicon.encode_frame(self._body.lazy().select(pl.nth(positions)))

    def place(self, row: int) -> str:
        return f"{self.name}, sheet {self._sheet!r}, row {self._start + row + 1}"


def _rows(frame: pl.DataFrame) -> list[Row]:
    return [[(cell or "").strip() for cell in row] for row in frame.rows()]


def _blank_top(frame: pl.DataFrame) -> int:
    return _is_filled(frame).arg_max() or 0


def _is_filled(frame: pl.DataFrame) -> pl.Series:
    """For each row, whether any of its cells is filled."""
    return frame.select(pl.sum_horizontal(pl.all().str.strip_chars() != "") > 0).to_series()


def _choose_sheet(name: str, reader: Any, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The sheet that the user named, or else the only one that holds a table."""
    titles = reader.sheet_names
    if wanted is not None:
        titles = [title for title in titles if title.strip().lower() == wanted.strip().lower()]
        if not titles:
            sheets = names.listed(reader.sheet_names, 12)
            raise InputError(f"{name} has no sheet {wanted!r}. Its sheets are {sheets}.")
    frames = {}
    for title in titles:
        sheet = reader.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (wanted or sheet.visible == "visible"):
            frame = sheet.to_polars()
            if _is_filled(frame).any():
                frames[title] = frame
    if not frames:
        raise InputError(f"{name} has no filled cell to read. Give a sheet that holds a table.")
    tables = [t for t, f in frames.items() if min(f.shape) > 1 and not _ABOUT.fullmatch(t.strip())]
    title, *others = tables or frames
    if others:
        raise InputError(
            f"{name} has tables on the sheets {names.listed([title, *others], 12)}. "
            "Choose one with --sheet."
        )
    return title, frames[title]


def _with_errors_as_text(file: File) -> bytes:
    """The workbook, with cells such as #DIV/0! retyped, since fastexcel gives them as blanks."""
    if not zipfile.is_zipfile(file.path):
        return file.path.read_bytes()
    with zipfile.ZipFile(file.path) as archive:
        if not any(b' t="e"' in archive.read(member) for member in _sheets(archive)):
            return file.path.read_bytes()
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
            for member in archive.namelist():
                target.writestr(member, _ERROR_CELL.sub(rb'\1t="str"', archive.read(member)))
    return copy.getvalue()


def _sheets(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]


def _check_size(file: File) -> None:
    """Refuse before calamine unpacks the file, and lays out each sheet up to its farthest cell."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(file.name, size, limits.WORKBOOK_BYTES, "bytes when unpacked", _REMEDY)
        for member in _sheets(archive):
            with archive.open(member) as stream:
                _check_area(file.name, iter(lambda: stream.read(CHUNK), b""))


def _check_area(name: str, pieces: Iterator[bytes]) -> None:
    height = width = 0
    for piece in pieces:
        stated = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', piece[:2000])
        if stated and _column_number(stated[1]) * int(stated[2]) <= limits.SHEET_CELLS:
            return
        # A larger dimension may come from formatting alone, so look at the filled cells.
        if cells := _FILLED_CELL.findall(piece):
            height = max(height, int(cells[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
        remedy = "Delete any stray cell far from the table, or save the sheet as CSV."
        limits.check(name, height * width, limits.SHEET_CELLS, "cells on a sheet", remedy)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
