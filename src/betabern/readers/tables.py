"""The one path from files in any container to a table of text cells."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import chain
from urllib.parse import unquote

import numpy as np
import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.containers import limits
from betabern.readers.containers.delimited import Delimited
from betabern.readers.containers.files import File, Paths, find_files
from betabern.readers.containers.parquet import Parquet
from betabern.readers.containers.part import Part
from betabern.readers.containers.text import Text
from betabern.readers.guess import names
from betabern.readers.options import Progress, choice
from betabern.readers.table.cells import Cells, tidy_cells, unique_names
from betabern.readers.table.lexicon import Lexicon, tidy

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def read_table(
    path: Paths, *, sheet: str | None = None, header: int | None = None, decimal: str | None = None
) -> Cells:
    """Read a table from delimited text, a workbook or Parquet, with every cell as text.

    Args:
        path: A file, a glob, a folder, "-" for standard input, or several of them.
        sheet: The sheet of a workbook.
        header: The number of the header's row, or 0 for none. By default it is found.
        decimal: "point" or "comma", for numbers such as 1,234 that leave it open.
    """
    files = find_files(path)
    table = Table(files, [open_part(file, sheet, header) for file in files])
    return replace(table.load(), decimal=choice("decimal", decimal))


def open_part(file: File, sheet: str | None, header: int | None) -> Part:
    """The table in one file."""
    if file.kind == "workbook":
        from betabern.readers.containers.workbook import Workbook

        return Workbook(file, sheet, header)
    if sheet is not None:
        raise InputError(f"{file.name} is not a workbook. Leave out --sheet.")
    if file.kind == "Parquet":
        return Parquet(file)
    if file.kind == "text":
        return Delimited(Text(file), header)
    raise InputError(f"{file.name} is a {file.kind} file, not a table. Give it on its own.")


class Table:
    """The rows of one or more files that have the same columns. Only a sample is read at first."""

    def __init__(
        self, files: list[File], parts: list[Part], progress: Progress | None = None
    ) -> None:
        self._parts, self._progress = parts, progress
        self.name = parts[0].name + (f" and {len(parts) - 1:,} more" if parts[1:] else "")
        self._partitions = _partitions(files)
        self._headers = [
            unique_names([*header, *(key for key in partition if key not in header)])
            for part, partition in zip(parts, self._partitions, strict=True)
            for header in [tidy(pl.Series(part.header, dtype=pl.String)).to_list()]
        ]
        self._positions = [
            self._match(part, h) for part, h in zip(parts, self._headers, strict=True)
        ]

    @cached_property
    def sample(self) -> Cells:
        """The first rows."""
        headings = self._headers[0]
        rows = _Rows(len(headings), len(self._parts[0].sample))
        for index, part in enumerate(self._parts):
            cells = rows.lexicon.encode(list(chain.from_iterable(part.sample)))
            block = cells.reshape(len(part.sample), len(part.header)).T
            wanted = list(self._positions[index].values())
            rows.add(self._complete(block[self._own(index, wanted)], index, wanted, rows.lexicon))
            rows.starts.append(rows.count)
            if index and rows.count >= 25:
                break
        return self._cells(headings, rows)

    def load(self, columns: Collection[str] | None = None) -> Cells:
        """Every row of these columns; by default, of all."""
        headings = self._headers[0]
        if columns is not None:
            headings = {name: heading for name, heading in headings.items() if name in columns}
        expected = sum(part.n_rows for part in self._parts)
        limits.check_cells(self.name, expected * len(headings))
        rows = _Rows(len(headings), expected)
        for index, part in enumerate(self._parts):
            wanted = [self._positions[index][name] for name in headings]
            for block in part.blocks(self._own(index, wanted), rows.lexicon) if part.sample else ():
                rows.add(self._complete(block, index, wanted, rows.lexicon))
                limits.check_cells(self.name, rows.count * len(headings))
                if self._progress:
                    self._progress(rows.count, max(rows.count, expected))
            rows.starts.append(rows.count)
        return self._cells(headings, rows)

    def _own(self, index: int, positions: list[int]) -> list[int]:
        """The positions that lie in the file itself, rather than in its path."""
        return [at for at in positions if at < len(self._parts[index].header)]

    def _complete(self, block: Codes, index: int, positions: list[int], lexicon: Lexicon) -> Codes:
        """A block of a file's own columns, with those added that its path supplies."""
        if len(block) == len(positions):
            return block
        own, header = iter(block), list(self._headers[index])
        return np.array(
            [
                next(own)
                if at < len(self._parts[index].header)
                else lexicon.encode([self._partitions[index][header[at]]]).repeat(block.shape[1])
                for at in positions
            ]
        )

    def _match(self, part: Part, header: dict[str, str]) -> dict[str, int]:
        """For each column of the first file, its position in this one."""
        first = self._headers[0]
        if list(header) == list(first):
            return {name: at for at, name in enumerate(first)}
        found = {name.casefold(): at for at, name in enumerate(header)}
        if len(found) < len(header) or sorted(found) != sorted(map(str.casefold, first)):
            raise InputError(
                f"{part.name} has the columns {names.listed(list(header))}, but "
                f"{self._parts[0].name} has {names.listed(list(first))}. "
                "Files that are read together need the same columns."
            )
        return {name: found[name.casefold()] for name in first}

    def _cells(self, headings: dict[str, str], rows: _Rows) -> Cells:
        starts = rows.starts

        def place(row: int) -> str:
            index = bisect_right(starts, row) - 1
            return self._parts[index].place(row - starts[index])

        cells = tidy_cells(self.name, headings, rows.codes[:, : rows.count], rows.lexicon, place)
        if not len(cells):
            raise InputError(
                f"{self.name} has no rows under its header ({names.listed(list(headings))}). "
                "Give a file that holds data."
            )
        notes = list(dict.fromkeys(note for part in self._parts for note in part.notes))[:5]
        if self._parts[1:]:
            notes.insert(0, f"Read {len(self._parts):,} files as one table.")
        return replace(cells, notes=tuple(notes), separator=self._parts[0].separator)


class _Rows:
    """Codes gathered block by block into one array, since fresh memory is slow to touch."""

    def __init__(self, width: int, expected: int) -> None:
        self.lexicon, self.count = Lexicon(), 0
        self.codes = np.empty((width, expected + expected // 8), np.uint32)
        self.starts = [0]
        """The first row of each file."""

    def add(self, block: Codes) -> None:
        """Append columns × rows."""
        end = self.count + block.shape[1]
        if end > self.codes.shape[1]:
            filled, self.codes = self.codes, np.empty((len(block), end + end // 2), np.uint32)
            self.codes[:, : self.count] = filled[:, : self.count]
        self.codes[:, self.count : end] = block
        self.count = end


def _partitions(files: list[File]) -> list[dict[str, str]]:
    """For each file, the columns that Hive-style folders such as day=2024-05-01 stand for."""
    folders = [file.path.parent.parts for file in files]
    shared = set.intersection(*map(set, folders))
    return [
        dict(
            unquote(f).replace(_HIVE_NULL, "").split("=", 1)
            for f in own
            if "=" in f and f not in shared
        )
        for own in folders
    ]
