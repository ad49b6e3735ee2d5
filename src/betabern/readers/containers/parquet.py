"""Parquet."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.coding import Codes
from betabern.readers.containers import limits
from betabern.readers.containers.files import File
from betabern.readers.containers.part import Part
from betabern.readers.containers.rows import head_rows
from betabern.readers.guess import names
from betabern.readers.table.lexicon import Lexicon


class Parquet(Part):
    """The table in a Parquet file."""

    def __init__(self, file: File) -> None:
        self._file, self.name = file.unpacked(), file.name
        with self._reading():
            frame = pl.scan_parquet(self._file.path, glob=False, hive_partitioning=False)
            schema = frame.collect_schema()
            limits.check_columns(self.name, len(schema))
            nested = [name for name, kind in schema.items() if kind.is_nested()]
            if nested:
                self.notes = (f"Left out columns of lists or records: {names.listed(nested)}.",)
            index = [name for name in _pandas_index(self._file) if name in schema]
            self.header = [name for name in dict.fromkeys([*index, *schema]) if name not in nested]
            self._frame = frame.select(pl.selectors.by_name(self.header)).fill_nan(None)
            head = self._frame.head(head_rows(len(schema)))
            rows = head.select(pl.all().cast(pl.String).fill_null("")).collect().rows()
            self.sample = [list(row) for row in rows]
            self.n_rows = frame.select(pl.len()).collect().item()

    def blocks(self, positions: Sequence[int], lexicon: Lexicon) -> Iterator[Codes]:
        with self._reading():
            yield from lexicon.encode_frame(self._frame.select(pl.nth(positions)))

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1}"

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{self.name} cannot be read as Parquet ({cause}). Copy or write it again."
            ) from None


def _pandas_index(file: File) -> list[str]:
    """The columns that label the rows, which pandas writes last."""
    about = json.loads(pl.read_parquet_metadata(file.path).get("pandas", "{}"))
    return [column for column in about.get("index_columns", ()) if isinstance(column, str)]
