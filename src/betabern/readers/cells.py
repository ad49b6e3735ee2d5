"""A table of text cells that knows where each came from."""

from dataclasses import dataclass

import polars as pl

from betabern.common.checks import Floats
from betabern.common.errors import InputError


@dataclass(frozen=True)
class Cells:
    """Text cells under a header. A blank cell is null."""

    frame: pl.DataFrame
    name: str
    notes: tuple[str, ...] = ()

    def find(self, *names: str) -> str | None:
        """The first column that has one of these names, in any letter case."""
        known = {column.casefold(): column for column in self.frame.columns}
        return next((known[n.casefold()] for n in names if n.casefold() in known), None)

    def column(self, name: str, option: str) -> str:
        """The column that the user named with `option`."""
        if (found := self.find(name)) is None:
            raise InputError(f"{self.name} has no column {name!r} for {option}.")
        return found

    def where(self, row: int, column: str) -> str:
        """A cell's file, line and column, to begin a message with."""
        return f"{self.name}, line {row + 2}, column {column!r}"

    def is_numeric(self, column: str) -> bool:
        """Whether the column holds numbers rather than labels."""
        cells = self.frame[column]
        return cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()

    def numbers(self, column: str, missing: bool = False) -> Floats:
        """A column as numbers."""
        return self.frame[column].cast(pl.Float64).to_numpy()
