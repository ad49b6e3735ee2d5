"""What every container gives: one file's table, found but not yet read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from betabern.incidence.coding import Codes
from betabern.readers.containers.rows import Row
from betabern.readers.table.lexicon import Lexicon


class Part(ABC):
    """One file's table.

    Attributes:
        name: The file, as the user knows it.
        header: The headings, blank where the file has none.
        sample: The first rows of data, each as long as the header.
        n_rows: About how many rows there are.
        notes: Sentences on what was assumed.
        separator: The character between cells, if the file is text.
    """

    name: str
    header: Row
    sample: list[Row]
    n_rows: int
    notes: tuple[str, ...] = ()
    separator: str | None = None

    @abstractmethod
    def blocks(self, positions: Sequence[int], lexicon: Lexicon) -> Iterator[Codes]:
        """The cells of these columns, as blocks of columns × rows."""

    @abstractmethod
    def place(self, row: int) -> str:
        """The file and line of a row of data."""
