"""Spreadsheets: xlsx, and whatever else calamine reads (xls, xlsb, ods)."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import fastexcel
import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.containers import limits
from betabern.readers.containers.files import File
from betabern.readers.containers.part import Encoder, Part
from betabern.readers.containers.rows import TAIL_ROWS, Row, head_rows

_UNCALCULATED = "\ue000formula"
"""Stands for a formula with no value. Its first character is one of private use."""
_CELL = rb"<(?:\w+:)?c (?:[^<>]*? )?"
_FILLED_CELL = re.compile(_CELL + rb'r="([A-Z]+)(\d+)"[^>/]*>')
_ERROR_CELL = re.compile(rb"(" + _CELL + rb')t="e"')
_FORMULA_CELL = re.compile(
    rb'<(\w+:|)c (?=[^<>]*?(r="\w+"))([^<>/]*)>\s*<\1f\b[^<>]*(?:/>|>[^<]*</\1f>)'
    rb"\s*(?:<\1v ?/>|<\1v>([^<]*)</\1v>)?\s*</\1c>"
)
_SMALL_NUMBER = re.compile(rb"v>-?(?:0\.000|[\d.]+[eE]-)")


class Workbook:
    """The sheets of a file."""

    def __init__(self, file: File) -> None:
        self.name, self._has_small_numbers = file.name, True
        with self._reading():
            unpacked = file.unpacked()
            content = unpacked.path.read_bytes()
            if zipfile.is_zipfile(io.BytesIO(content)):
                content = self._prepared(content)
            self._reader = fastexcel.read_excel(content)
        self.titles = self._reader.sheet_names

    def sheet(self, title: str) -> Sheet:
        """The sheet of this title."""
        with self._reading():
            sheet = self._reader.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            texts = sheet.to_polars() if sheet.width else pl.DataFrame()
            if sheet.width and self._has_small_numbers:
                numbers = self._reader.load_sheet(
                    title, header_row=None, skip_rows=0, dtypes="float"
                )
                texts = _unrounded(texts, numbers.to_polars())
        return Sheet(self.name, title, texts, sheet.visible == "visible")

    def _prepared(self, content: bytes) -> bytes:
        """A zipped workbook, checked for size, with text in the cells that would come out blank."""
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            remedy = "Save the sheet as CSV."
            limits.check(self.name, size, limits.WORKBOOK_BYTES, "bytes when unpacked", remedy)
            limits.check_unpacked(self.name, size, len(content), remedy)
            members, changed = archive.namelist(), {}
            if "xl/workbook.xml" not in members:
                return content
            is_stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            self._has_small_numbers = False
            for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, members):
                xml = archive.read(member)
                _check_area(self.name, xml)
                self._has_small_numbers |= bool(_SMALL_NUMBER.search(xml))
                if (marked := _with_failures_as_text(xml, is_stale)) != xml:
                    changed[member] = marked
            if not changed:
                return content
            with zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
                for member in members:
                    target.writestr(member, changed.get(member) or archive.read(member))
        return copy.getvalue()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        # zipfile raises RuntimeError for a password, and for a method that it lacks.
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{self.name} cannot be read as a workbook ({cause}). If it is a zip archive, "
                "unpack it; if it has a password or is damaged, save it again as xlsx or CSV."
            ) from None


class Sheet(Part):
    """The rows of one sheet. Its `head` is empty if no cell is filled."""

    def __init__(self, name: str, title: str, cells: pl.DataFrame, is_visible: bool) -> None:
        self.name, self.sheet, self.is_visible, self._start = name, title, is_visible, 0
        self._pending = cells.select(pl.all().eq_missing(_UNCALCULATED)).to_numpy()
        self._cells = cells.select(pl.all().replace(_UNCALCULATED, None))
        is_filled = cells.select(pl.all().str.strip_chars().fill_null("") != "").to_numpy()
        self._filled = np.flatnonzero(is_filled.any(axis=1))
        end = self._filled[0] + head_rows(cells.width) if len(self._filled) else 0
        self.head = _rows(self._cells.head(end))

    def tail(self, least: int = 0) -> list[Row]:
        first = self._filled[-least:][0] if least else self._cells.height
        return _rows(self._cells.tail(max(TAIL_ROWS, self._cells.height - first)))

    def narrow(self, start: int, footer: int, width: int) -> None:
        self._start, self.n_rows = start, self._cells.height - start - footer
        self._cells = self._cells.slice(start, self.n_rows)
        self._pending = self._pending[start : start + self.n_rows]
        self.sample = _rows(self._cells.head(head_rows(width)))

    def blocks(self, positions: Sequence[int], encoder: Encoder) -> Iterator[Codes]:
        return encoder.encode_frame(self._cells.lazy().select(pl.nth(positions)))

    def place(self, row: int) -> str:
        return f"{self.name}, sheet {self.sheet!r}, row {self._start + row + 1}"

    def uncalculated(self) -> Iterator[tuple[int, int, str]]:
        """The row and column of each formula that has no value, and the row's first text."""
        for row, column in np.argwhere(self._pending).tolist():
            yield row, column, next(filter(None, self._cells.row(row)), "")


def _rows(frame: pl.DataFrame) -> list[Row]:
    return [[(cell or "").strip() for cell in row] for row in frame.rows()]


def _unrounded(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """The texts with small numbers in full, since fastexcel writes only nine decimals."""
    return texts.select(
        pl.when(pl.col(text.name).str.contains(r"^-?0(\.000\d*)?$") & (number != 0))
        .then(number.cast(pl.String))
        .otherwise(pl.col(text.name))
        .alias(text.name)
        for text, number in zip(texts, numbers, strict=True)
    )


def _with_failures_as_text(xml: bytes, is_stale: bool) -> bytes:
    """A sheet with its errors (#DIV/0!) and its formulas that have no value retyped as text.

    A program that cannot calculate stores no value, or stores 0 for every formula and marks the
    workbook as stale. An empty text is a value.
    """
    if b' t="e"' in xml:
        xml = _ERROR_CELL.sub(rb'\1t="str"', xml)
    if not any(end in xml for end in (b"</f>", b":f>")):
        return xml
    are_zeros = is_stale and all(cell[4] in (None, b"0") for cell in _FORMULA_CELL.finditer(xml))

    def marked(cell: re.Match[bytes]) -> bytes:
        prefix, address, attributes, value = cell.groups()
        if not are_zeros and (value or b't="str"' in attributes):
            return cell[0]
        text = b"<%bv>%b</%bv>" % (prefix, _UNCALCULATED.encode(), prefix)
        return b'<%bc %b t="str">%b</%bc>' % (prefix, address, text, prefix)

    return _FORMULA_CELL.sub(marked, xml)


def _check_area(name: str, xml: bytes) -> None:
    """Refuse a sheet before calamine lays it out up to its farthest filled cell."""
    last_row = max(map(int, re.findall(rb'row r="(\d+)', xml)), default=2**20)
    letters = (
        3 if re.search(rb' r="[A-Z]{3}', xml) else 2 if re.search(rb' r="[A-Z]{2}', xml) else 1
    )
    if last_row * _column_number(b"Z" * letters) <= limits.SPARSE_SHEET_CELLS:
        return  # which spares most sheets the slow look at every cell
    count = height = width = start = 0
    while start < len(xml):
        end = xml.find(b"row>", start + 2**22) % (len(xml) + 1)  # -1, for none, is the end
        if cells := _FILLED_CELL.findall(xml, start, end):
            count, height = count + len(cells), max(height, int(cells[-1][1]))
            width = max(width, *map(_column_number, {column for column, _ in cells}))
        start = end
    limits.check_sheet(name, height * width, count)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
