"""A text file as rows of cells: its encoding, its separator, its first and last lines."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import Any

from betabern.common.errors import InputError
from betabern.readers.containers import limits
from betabern.readers.containers.files import CHUNK, File, spool
from betabern.readers.containers.rows import TAIL_ROWS, Row, head_rows, stripped

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_NO_TABLE = re.compile(r'\s*(\{\s*"|\[\s*[{\[]|<[!?a-zA-Z][^,;\t\n]*>\s*[<\n]|%PDF)')


class Text:
    """Delimited text, held in a UTF-8 file."""

    def __init__(self, file: File) -> None:
        self.file, self.name = _as_utf8(file.unpacked()), file.name
        lines = list(islice(filter(str.strip, islice(self.lines(), 100_000)), 30))
        if not lines:
            raise InputError(f"{self.name} has only blank lines. Give a file that holds a table.")
        if _NO_TABLE.match("".join(line[:200] for line in lines)):
            raise InputError(
                f"{self.name} is JSON, XML, HTML or PDF, not a table. Export it as CSV "
                "(for BIOM: biom convert --to-tsv)."
            )
        hint = re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)  # Excel's convention
        self.separator = hint[1] if hint else _separator(lines)
        self._has_hint = bool(hint)
        limits.check_columns(self.name, max(line.count(self.separator) for line in lines) + 1)

    def lines(self) -> Iterator[str]:
        """Each line, whatever its ending."""
        try:
            with self.file.path.open(encoding="utf-8-sig") as stream:
                for line in iter(partial(stream.readline, limits.LINE_BYTES + 1), ""):
                    if len(line) > limits.LINE_BYTES:
                        limits.check_line(self.name, len(line))
                    yield line
        except UnicodeError:
            raise _undecodable(self.name) from None

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Each row with the number of its first line."""
        reader, line = self._parse(self.lines()), 1
        for row in reader:
            if reader.line_num > line or (row and row[-1].endswith("\n")):
                self._check_quotes(row, line)
            yield line, [] if self._has_hint and line == 1 else row
            line = reader.line_num + 1

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, stripped."""
        head, wanted = list[Row](), head_rows(1)
        for _, row in self.rows():
            head.append(stripped(row))
            wanted = min(wanted, head_rows(len(row))) - any(head[-1])
            if wanted <= 0 or len(head) > 100_000:
                break
        if not any(map(any, head)):
            raise InputError(f"{self.name} has only blank cells. Give a file that holds a table.")
        return head

    def tail(self) -> tuple[list[Row], list[int]]:
        """The last rows, stripped, and the position in the file at which each begins."""
        with self.file.path.open("rb") as stream:
            start = stream.seek(max(0, self.size - CHUNK // 4))
            lines = stream.read().splitlines(keepends=True)[bool(start) :]
        rows, starts = list[Row](), [self.size]
        for line in reversed(lines[-TAIL_ROWS:]):
            if line.count(b'"') % 2:  # part of a cell that spans lines
                break
            rows.insert(0, stripped(next(self._parse([line.decode("utf-8-sig", "replace")]))))
            starts.insert(0, starts[0] - len(line))
        return rows, starts[:-1]

    @property
    def size(self) -> int:
        """The number of bytes."""
        return self.file.path.stat().st_size

    def cut(self, size: int) -> None:
        """Keep only the first bytes."""
        with self.file.open() as stream:
            pieces = (stream.read(min(CHUNK, size - done)) for done in range(0, size, CHUNK))
            shorter = spool(self.name, pieces)
        self.file = shorter

    def _parse(self, lines: Iterable[str]) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def _check_quotes(self, row: Row, line: int) -> None:
        """A stray quotation mark makes one cell of the rows after it."""
        for at, cell in enumerate(row):
            if "\n" not in cell:
                continue
            counts = [part.count(self.separator) for part in cell.split("\n")]
            counts[0] += at
            counts[-1] += len(row) - 1 - at
            are_rows = self.separator != " " and set(counts) == {len(row) - 1}
            if are_rows or (at == len(row) - 1 and self._ends_with(cell)):
                raise InputError(
                    f'{self.name}, line {line}: a quotation mark (") opens a cell that takes in '
                    "the lines after it. Close the quotation or remove the mark."
                )

    def _ends_with(self, cell: str) -> bool:
        """Whether the cell runs to the end of the file, with no closing mark."""
        with self.file.path.open("rb") as stream:
            stream.seek(max(0, self.size - 200))
            end = stream.read().decode(errors="ignore").replace("\r\n", "\n").replace("\r", "\n")
        return end.endswith(cell[-40:])


def _separator(lines: list[str]) -> str:
    """The mark between cells. Spaces part them only in a file that has no such mark."""
    import clevercsv

    sample = "".join(line[:3000].rstrip("\n") + "\n" for line in lines)
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=_SEPARATORS)
    is_spaced = 2 * sum(" " in line.strip() for line in lines) > len(lines)
    return (dialect and dialect.delimiter) or (" " if is_spaced else ",")


def _as_utf8(file: File) -> File:
    with file.open() as stream:
        pieces = iter(lambda: stream.read(CHUNK), b"")
        sample = next((piece for piece in pieces if not piece.isascii() or b"\0" in piece), None)
        if sample is None:
            return file
        sample += stream.readline(CHUNK)  # so as not to end within a character
        sample += b"\0" * (len(sample) % 2 and b"\0" in sample)
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    # Its ranking is made for prose. Valid UTF-8 is UTF-8, however odd the table looks.
    match = min(matches, key=lambda m: m.encoding != "utf_8" or b"\0" in sample, default=None)
    if match is None or len(re.findall("[\0-\b]", str(match)[:2000])) > 5:
        raise _undecodable(file.name)
    if match.encoding == "utf_8":
        return file
    try:
        with file.open() as stream, io.TextIOWrapper(stream, match.encoding) as text:
            return spool(file.name, map(str.encode, iter(partial(text.read, CHUNK), "")))
    except UnicodeError:
        raise _undecodable(file.name) from None


def _undecodable(name: str) -> InputError:
    return InputError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor a format that betabern reads. "
        "Save it as CSV in UTF-8."
    )
