"""What every container gives: the raw rows of one text file, sheet or Parquet file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Protocol

import polars as pl

from betabern.incidence.coding import Codes
from betabern.readers.containers.rows import Row


class Encoder(Protocol):
    """Gives each distinct text a code, and the blank 0."""

    def encode(self, texts: Sequence[str]) -> Codes:
        """The code of each text."""

    def encode_frame(self, frame: pl.LazyFrame) -> Iterator[Codes]:
        """The codes of a frame's cells, as blocks of columns × rows."""


class Part(ABC):
    """The rows of one file or sheet, titles and footnotes included until `narrow` is called.

    Attributes:
        name: The file, as the user knows it.
        head: The first rows, without spaces around their cells.
        has_schema: Whether the file itself names its columns, in the first row of `head`.
        sample: After `narrow`, the first rows of data, each of the table's width.
        n_rows: After `narrow`, about how many rows of data there are.
        notes: Sentences on what was assumed.
        sheet: The sheet's title, in a workbook.
        encoding: The encoding, if the file is text.
        separator: The character between cells, if the file is text.
    """

    name: str
    head: list[Row]
    has_schema = False
    sample: list[Row]
    n_rows: int
    notes: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None

    @abstractmethod
    def tail(self, least: int = 0) -> list[Row]:
        """The last rows, with the spaces that open their cells; `least` filled ones or more."""

    @abstractmethod
    def narrow(self, start: int, footer: int, width: int) -> None:
        """Take as data `width` columns, from the row `start` on, without the last `footer` rows."""

    @abstractmethod
    def blocks(self, positions: Sequence[int], encoder: Encoder) -> Iterator[Codes]:
        """The data in these columns, as blocks of columns × rows."""

    @abstractmethod
    def place(self, row: int) -> str:
        """The file and line of a row of data."""
