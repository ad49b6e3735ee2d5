"""The one path from a file to a table of text cells."""

from os import PathLike

import polars as pl

from betabern.readers.cells import Cells


def read_table(
    path: str | PathLike[str], *, sheet: str | None = None, decimal: str | None = None
) -> Cells:
    """Read a table."""
    return Cells(pl.read_csv(path, infer_schema=False), str(path))
