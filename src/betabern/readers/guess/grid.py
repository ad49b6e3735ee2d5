"""The part of a wide table that holds its presences."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.guess import names
from betabern.readers.guess.lines import Lines, Mask
from betabern.readers.table.cells import Cells
from betabern.readers.table.dates import looks_dated
from betabern.readers.table.lexicon import Labels


@dataclass(frozen=True)
class Grid:
    """Some rows and columns of a table.

    Attributes:
        cells: The whole table.
        row_names: The label of each of its rows.
        rows: The positions of the rows that are left.
        columns: The positions of the columns that are left.
        covariates: The columns that were left out as covariates.
        left_out: The names of the lines that were left out, under "row" or "column" and what
            they hold.
    """

    cells: Cells
    row_names: Labels
    rows: Codes
    columns: Codes
    covariates: tuple[str, ...] = ()
    left_out: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """Sentences on what was left out."""
        return [
            f"Left out {way}s of {holding}: {names.listed(gone)}."
            + " --keep restores one." * (holding == "covariates")
            for (way, holding), gone in self.left_out.items()
        ]

    @cached_property
    def codes(self) -> Codes:
        """Rows × columns."""
        codes = self.cells.codes[self.columns]
        return (codes if len(self.rows) == len(self.cells) else codes[:, self.rows]).T

    def where(self, row: int, column: int) -> str:
        """The place of a cell."""
        return self.cells.where(self.rows[row], self.cells.columns[self.columns[column]])

    def headings(self) -> Labels:
        """The labels of the columns."""
        texts = self._names("column")
        if not any(self.cells.headings.values()):
            texts = [str(position + 1) for position in self.columns]
        return Labels.from_values(
            pl.Series([text or None for text in texts], dtype=pl.String),
            where=lambda at: f"{self.cells.name}, column {self.columns[at] + 1}",
        )

    def row(self, position: int) -> Labels:
        """One row of the whole table as labels."""
        return Labels.of(
            self.cells.codes[self.columns, position],
            self.cells.texts,
            where=lambda at: self.cells.where(position, self.cells.columns[self.columns[at]]),
        )

    def trimmed(self, units_in_rows: bool, keep: Collection[str]) -> Grid:
        """Without annotations, totals and covariates, unless they are named in `keep`."""
        grid = self
        steps = {"text": Lines.text, "totals": Lines.totals, "covariates": Lines.covariates}
        for holding, find in steps.items():
            for way in ("column", "row"):
                grid._check_left()
                lines = grid._lines(way, are_features=units_in_rows == (way == "column"))
                grid = grid._without(way, find(lines) & ~lines.named(keep), holding)
        grid._check_left()
        way = "column" if units_in_rows else "row"
        lines = grid._lines(way, are_features=True)
        grid = grid._without(way, lines.richness() & ~lines.named(keep), "totals")
        lines = grid._lines(way, are_features=True)
        flags = lines.alone_in_zeros(grid._among_covariates(way, self))
        grid = grid._without(way, flags & ~lines.named(keep), "covariates")
        lines = grid._lines(way, are_features=True)
        doubtful = (lines.doubtful() | grid._among_covariates(way, self)) & ~lines.named(keep)
        if doubtful.any():
            at = int(np.argmax(doubtful))
            name = self.cells.columns[grid.columns[at]] if units_in_rows else lines.names[at]
            raise InputError(
                f"{self.cells.name}: the {way} {name!r} is unlike the others, in its name, place "
                f"or values. Give --ignore {name!r} if it describes the units, "
                f"or --keep {name!r} if it is a feature."
            )
        return grid

    def without_headings(self) -> Grid:
        """Without the rows that have only a label, such as "Shrubs" in a list of species."""
        is_blank = np.count_nonzero(self.codes, axis=1) == 0
        return self if is_blank.all() else self._without("row", is_blank, "blanks")

    def _among_covariates(self, way: str, whole: Grid) -> Mask:
        """The few lines that stand inside an opening block of covariates and totals."""
        numeric = [
            n for kind in ("covariates", "totals") for n in self.left_out.get((way, kind), ())
        ]
        every, left = (grid.columns if way == "column" else grid.rows for grid in (whole, self))
        if len(numeric) < 2:
            return np.zeros(len(left), bool)
        gone = every[pl.Series(whole._names(way)).is_in(numeric).to_numpy()]
        n_ahead = np.searchsorted(left, gone)
        in_block = (n_ahead <= np.arange(len(gone))) & (2 * n_ahead < len(left))
        return np.arange(len(left)) < n_ahead[in_block].max(initial=0)

    def _check_left(self) -> None:
        if not len(self.rows) or not len(self.columns):
            raise InputError(
                f"{self.cells.name} has no presences or abundances to read as a wide table. Its "
                f"columns are {names.listed(self.cells.columns, 12)}. If it is a long table, name "
                "them with --unit and --feature."
            )

    def _names(self, way: str) -> list[str]:
        if way == "column":
            headings = list(self.cells.headings.values())
            return [headings[position] for position in self.columns]
        return self.row_names.values.gather(self.row_names.codes[self.rows]).fill_null("").to_list()

    @cached_property
    def _kinds(self) -> NDArray[np.uint8]:
        return self.cells.amounts.kinds[self.codes]

    def _lines(self, way: str, are_features: bool) -> Lines:
        codes, kinds = self.codes, self._kinds
        if way == "column":
            codes, kinds = codes.T, kinds.T
        values = np.nan_to_num(self.cells.amounts.values)
        return Lines(self._names(way), codes, kinds, values, are_features, way == "column")

    def _without(self, way: str, dropped: Mask, holding: str) -> Grid:
        if not dropped.any():
            return self
        all_names = self._names(way)
        left_out = {key: [*gone] for key, gone in self.left_out.items()}
        for at in np.flatnonzero(dropped).tolist():
            kind = (
                "dates" if (way, holding) == ("column", "text") and self._is_dated(at) else holding
            )
            left_out.setdefault((way, kind), []).append(all_names[at] or "(no name)")
        if way == "row":
            return replace(self, rows=self.rows[~dropped], left_out=left_out)
        gone = [self.cells.columns[at] for at in self.columns[dropped] if holding == "covariates"]
        covariates = (*self.covariates, *gone)
        return replace(
            self, columns=self.columns[~dropped], covariates=covariates, left_out=left_out
        )

    def _is_dated(self, column: int) -> bool:
        return looks_dated(self.cells.texts.gather(self.codes[:200, column]))
