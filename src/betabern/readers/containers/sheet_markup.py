"""What calamine would miss in a workbook: a cell too far away, and a formula with no value."""

import re
import struct

from betabern.readers.containers import limits

UNCALCULATED = "\ue000formula"
"""Stands for a formula with no value. Its first character is one of private use."""
_CELL = rb"<(?:\w+:)?c (?:[^<>]*? )?"
_FILLED_CELL = re.compile(_CELL + rb'r="([A-Z]+)(\d+)"[^>/]*>')
_ERROR_CELL = re.compile(rb"(" + _CELL + rb')t="e"')
_FORMULA_CELL = re.compile(
    rb'<(\w+:|)c (?=[^<>]*?(r="\w+"))([^<>/]*)>\s*<\1f\b[^<>]*(?:/>|>[^<]*</\1f>)'
    rb"\s*(?:<\1v ?/>|<\1v>([^<]*)</\1v>)?\s*</\1c>"
)
_ODS_PART = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([ />][^<>]*)")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')
_ODS_FORMULA = re.compile(rb'<table:table-cell [^<>]*?table:formula="[^<>]*?(/?)>')
_XLSB_EXTENT = re.compile(rb"(?s)\x94\x01\x10(.{16})")


def prepared(name: str, member: str, content: bytes, is_stale: bool) -> bytes:
    """A member of a zipped workbook, checked for size, with text where cells would come out blank.

    `is_stale` says that the workbook asks to be recalculated.
    """
    if member == "content.xml":
        _check_ods_area(name, content)
        return _ODS_FORMULA.sub(_with_ods_value, content)
    if member.endswith(".xml"):
        _check_area(name, content)
        return _with_failures_as_text(content, is_stale)
    if extent := _XLSB_EXTENT.search(content, 0, 2000):
        _, last_row, _, last_column = struct.unpack("<4I", extent[1])
        most_filled = len(content) // 10  # a cell takes ten bytes or more
        limits.check_sheet(name, (last_row + 1) * (last_column + 1), most_filled)
    return content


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
        text = b"<%bv>%b</%bv>" % (prefix, UNCALCULATED.encode(), prefix)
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


def _check_ods_area(name: str, xml: bytes) -> None:
    """The same for OpenDocument, where a row or a cell may stand for any number of like ones."""
    n_filled = row = column = height = width = n_rows = 0
    for part in _ODS_PART.finditer(xml):
        kind, attributes = part.groups()
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            limits.check_sheet(name, height * width, n_filled)
            n_filled = row = height = width = 0
        elif kind == b"table-row":
            row, column, n_rows = row + repeats, 0, repeats
        else:
            column += repeats
            if b"office:value-type=" in attributes:
                n_filled, height, width = n_filled + n_rows * repeats, row, max(width, column)
    limits.check_sheet(name, height * width, n_filled)


def _with_ods_value(cell: re.Match[bytes]) -> bytes:
    """The opening tag of a formula's cell, with a text if it failed or has no value."""
    if b'calcext:value-type="error"' in cell[0]:
        text = b"#VALUE!"
    elif b"office:value-type=" not in cell[0]:
        text = UNCALCULATED.encode()
    else:
        return cell[0]
    return b'<table:table-cell office:value-type="string" office:string-value="%b"%b>' % (
        text,
        cell[1],
    )
