"""The record of rows or columns that are left out of a table."""

from dataclasses import dataclass

from betabern.readers.table.spelling import listed


@dataclass(frozen=True)
class LeftOut:
    """Rows or columns that hold no presences.

    Attributes:
        way: "row" or "column".
        holding: What they hold instead, such as "totals" or "covariates".
        positions: Where they are among the table's rows of data or its columns, from 0.
        names: Their labels.
    """

    way: str
    holding: str
    positions: tuple[int, ...]
    names: tuple[str, ...]

    @property
    def note(self) -> str:
        """The same as a sentence."""
        shown = listed([name or "(no name)" for name in dict.fromkeys(self.names)])
        remedy = " --keep restores one." * (self.holding == "covariates")
        holding = "text or dates" if self.holding == "text" else self.holding
        return f"Left out {self.way}s of {holding}: {shown}.{remedy}"
