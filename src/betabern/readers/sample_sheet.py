"""The table of --metadata, with a row for each unit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.data import Incidence
from betabern.incidence.units.metadata import as_frame
from betabern.readers.formats.records import typed
from betabern.readers.options import Options
from betabern.readers.table.spelling import listed
from betabern.readers.tables import read_table


@dataclass(frozen=True)
class SampleSheet:
    """A table, what messages call it, and its columns of labels if the user named them."""

    table: pl.DataFrame
    name: str
    key: Sequence[str]

    @classmethod
    def read(cls, options: Options, as_text: str = "") -> SampleSheet | None:
        """The sheet that the options name, if any. The column `as_text` is never made numeric."""
        given, key = options.metadata, options.metadata_key
        if given is None:
            if key:
                raise InputError("--metadata-key needs --metadata. Give the sample sheet too.")
            return None
        if not isinstance(given, str | PathLike):
            return cls(as_frame(given), "the metadata", key)
        cells = read_table(given)
        table = as_frame(cells.frame).filter(~pl.first().str.starts_with("#q2:").fill_null(False))
        kept = cells.find(as_text)
        columns = [c if c.name == kept else typed(c, options.decimal) for c in table]
        return cls(pl.DataFrame(columns), cells.name, key)

    def join(self, data: Incidence) -> Incidence:
        """The data with these columns."""
        return data.with_metadata(self.table, on=self.key, name=self.name)

    def lacks(self, column: str) -> InputError:
        """The error for groups that neither the data nor the sheet have."""
        return InputError(
            f"Neither the data nor {self.name} has a column {column!r} for --by. The columns of "
            f"{self.name} are {listed(self.table.columns, 12)}."
        )
