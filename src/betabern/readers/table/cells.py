"""A table of text cells that knows where each came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.table.amounts import BLANK, MARK, NUMBER, TEXT, Amounts
from betabern.readers.table.left_out import LeftOut
from betabern.readers.table.lexicon import Labels, Lexicon
from betabern.readers.table.spelling import is_unnamed, listed, squeezed


@dataclass(frozen=True)
class Cells:
    """Text cells under a header, without stray spaces or blank rows.

    Attributes:
        name: The file, as the user knows it.
        headings: For each column's name, its heading as the file has it. The two differ where a
            heading is blank or repeated.
        codes: Columns × rows: the position of each cell's text in `texts`.
        texts: The distinct texts. The first is null, for a blank.
        place: Names the file and line of a row.
        notes: Sentences on what was assumed.
        decimal: "point" or "comma", if the user said which is the decimal mark.
        separator: The character between cells, if the file is text.
    """

    name: str
    headings: dict[str, str]
    codes: Codes
    texts: pl.Series
    place: Callable[[int], str]
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    separator: str | None = None

    def __len__(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self.headings)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each column."""
        return {column: position for position, column in enumerate(self.headings)}

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The cells as text, with null for a blank."""
        return pl.DataFrame({c: self.texts.gather(self[c]) for c in self.columns})

    @cached_property
    def amounts(self) -> Amounts:
        """Each of `texts` as a number."""
        return Amounts.of(self.texts)

    @property
    def has_labels(self) -> bool:
        """Whether the first column holds row names, as R and pandas write them."""
        return is_unnamed(self.headings[self.columns[0]]) and any(self.headings.values())

    def __getitem__(self, column: str) -> Codes:
        return self.codes[self.positions[column]]

    def find(self, *wanted: str) -> str | None:
        """The first of these columns that exists, whatever its letter case and spacing."""
        for name in wanted:
            if name in self.headings:
                return name
            if found := self._by_letters.get(squeezed(name) or name):
                return found
        return None

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {squeezed(column): column for column in reversed(self.columns)}

    def column(self, name: str, option: str) -> str:
        """The column that the user named with `option`."""
        found = self.find(name)
        if found is None:
            raise InputError(
                f"{self.name} has no column {name!r} for {option}. "
                f"Its columns are {listed(self.columns, 12)}."
            )
        if list(self.headings.values()).count(found) > 1:
            raise InputError(f"{self.name} has several columns named {found!r}. Rename one.")
        return found

    def where(self, row: int, column: str) -> str:
        """A cell's file, line and column, to begin a message with."""
        return _where(self.place, column, row)

    def text(self, row: int, column: str) -> str:
        """The text of one cell."""
        return self.texts[int(self[column][row])] or ""

    def labels(self, column: str) -> Labels:
        """A column as labels."""
        if column not in self._labels:
            # The labels outlive the table, so they must not keep its codes in memory.
            where = partial(_where, self.place, column)
            self._labels[column] = Labels.of(self[column], self.texts, name=column, where=where)
        return self._labels[column]

    @cached_property
    def _labels(self) -> dict[str, Labels]:
        return {}

    def key(self, columns: Sequence[str]) -> Labels:
        """One label for each combination of the cells in these columns."""
        return Labels.joint([self.labels(column) for column in columns])

    def is_steady(self, column: str, key: Labels) -> bool:
        """Whether the column has one value for each label of `key`."""
        last = np.zeros(len(key.values), self.codes.dtype)
        last[key.codes] = self[column]
        return bool((last[key.codes] == self[column]).all())

    def take(self, rows: Codes, *notes: str) -> Cells:
        """These rows, with any notes on why the others are gone."""
        place = self.place
        return replace(
            self,
            codes=self.codes[:, rows],
            place=lambda row: place(int(rows[row])),
            notes=(*self.notes, *notes),
        )

    def select(self, columns: Sequence[str]) -> Cells:
        """These columns."""
        headings = {column: self.headings[column] for column in columns}
        return replace(
            self, headings=headings, codes=self.codes[[self.positions[c] for c in columns]]
        )

    def left_out(self, holding: str, columns: Sequence[str]) -> LeftOut:
        """The record that these columns are left out."""
        return LeftOut("column", holding, tuple(self.positions[c] for c in columns), tuple(columns))

    def without(self, rows: LeftOut) -> Cells:
        """Without these rows, and with a note that says so."""
        if not rows.positions:
            return self
        return self.take(np.delete(np.arange(len(self)), rows.positions), rows.note)

    @cached_property
    def values(self) -> Floats:
        """Each of `texts` as an amount, under the decimal mark that the whole table shows."""
        usual = "comma" if self.separator == ";" else "point"
        amounts, mark = self.amounts, self.decimal or self._mark_elsewhere or usual
        return np.where((mark == "comma") & ~np.isnan(amounts.comma), amounts.comma, amounts.values)

    def is_numeric(self, column: str) -> bool:
        """Whether the column holds numbers or marks rather than labels, a few typos aside."""
        return bool(holds_amounts(self.amounts.kinds[self[column]]))

    def numbers(self, column: str, missing: bool = False) -> Floats:
        """A column as numbers. With `missing`, a blank or NA is NaN instead of an error."""
        codes = self[column]
        amounts = self.amounts
        kinds, point, comma = amounts.kinds[codes], amounts.point[codes], amounts.comma[codes]
        faulty = (kinds == TEXT) | ((kinds == BLANK) & (not missing))
        if faulty.any():
            row = int(np.argmax(faulty))
            found = repr(self.text(row, column)) if codes[row] else "a blank"
            raise InputError(
                f"{self.where(row, column)}: {found} is not a number. Correct it or delete the row."
            )
        is_open = np.abs(point - comma) > 0
        if not is_open.any():
            return self.amounts.values[codes]
        row = int(np.argmax(is_open))
        text = self.text(row, column)
        mark = self.decimal or _evident_mark(point, comma) or self._usual_mark(text)
        if mark is None:
            raise InputError(
                f"{self.where(row, column)}: {text!r} could be {point[row]:g} or {comma[row]:g}. "
                "Give --decimal point or --decimal comma."
            )
        return np.where(is_open & (mark == "comma"), comma, self.amounts.values[codes])

    def _usual_mark(self, text: str) -> str | None:
        """The decimal mark of 1.234 or 1,234 where its own column does not settle it."""
        if self.separator in (",", None):
            return "point"
        return self._mark_elsewhere or ("point" if "." in text and self.separator != ";" else None)

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        return _evident_mark(self.amounts.point, self.amounts.comma)


def _where(place: Callable[[int], str], column: str, row: int) -> str:
    return f"{place(int(row))}, column {column!r}"


def _evident_mark(point: Floats, comma: Floats) -> str | None:
    """The decimal mark, if some numbers can be read under it alone and none under the other."""
    only_point = (np.isnan(comma) & ~np.isnan(point)).any()
    only_comma = (np.isnan(point) & ~np.isnan(comma)).any()
    return None if only_point == only_comma else "point" if only_point else "comma"


def holds_amounts(kinds: Codes) -> Codes:
    """Along the last axis, whether cells of these kinds are amounts rather than labels.

    Letters such as A and x are labels as often as marks, so they count for little.
    """
    numbers, marks, texts = ((kinds == kind).sum(axis=-1) for kind in (NUMBER, MARK, TEXT))
    return texts <= numbers + marks // 5


def part_of(grid: NDArray[Any], columns: Codes, rows: Codes) -> NDArray[Any]:
    """Some columns and rows of columns × rows, with no copy where they follow on."""
    for axis, chosen in enumerate((columns, rows)):
        is_run = len(chosen) and chosen[-1] - chosen[0] == len(chosen) - 1
        index = slice(chosen[0], chosen[-1] + 1) if is_run else chosen
        grid = grid[:, index] if axis else grid[index]
    return grid


def unique_names(header: Sequence[str]) -> dict[str, str]:
    """For each heading a name that no other column has, and the heading itself."""
    taken, headings = set(header), dict[str, str]()
    for position, heading in enumerate(header, 1):
        name = heading
        if not heading or heading in headings:
            name = f"{heading} (column {position})" if heading else f"column {position}"
            while name in taken:
                name += "'"
        headings[name] = heading
    return headings


def tidy_cells(
    name: str, headings: dict[str, str], raw: Codes, lexicon: Lexicon, place: Callable[[int], str]
) -> Cells:
    """Cells from raw codes, without blank rows, repeats of the header and unused columns."""
    header = lexicon.encode(list(headings.values()))
    codes, texts = lexicon.finish(raw)
    used = np.array(
        [code or column.any() for code, column in zip(header, codes, strict=True)], bool
    )
    if not used.all():
        headings = {c: h for (c, h), keep in zip(headings.items(), used, strict=True) if keep}
        codes, header = codes[used], header[used]
    cells = Cells(name, headings, codes, texts, place)
    if not headings:
        return cells.take(np.arange(0))
    # Every row to drop begins like the header or with a blank, which is quick to test.
    suspects = np.flatnonzero((codes[0] == 0) | (codes[0] == header[0]))
    rows = codes[:, suspects]
    drop = suspects[~rows.any(axis=0) | (rows == header[:, None]).all(axis=0)]
    return cells.take(np.delete(np.arange(len(cells)), drop)) if len(drop) else cells
