"""Parquet."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.coding import Codes
from betabern.readers.containers import limits
from betabern.readers.containers.files import File
from betabern.readers.containers.part import Encoder, Part
from betabern.readers.containers.rows import Row, head_rows

_REMEDY = "Give a lazy frame of it to Incidence.from_pairs."


class Parquet(Part):
    """The rows of a Parquet file."""

    has_schema = True

    def __init__(self, file: File) -> None:
        self._file, self.name = file.unpacked(), file.name
        with self._reading():
            frame = pl.scan_parquet(self._file.path, glob=False, hive_partitioning=False)
            limits.check_columns(self.name, len(frame.collect_schema()))
            self.n_rows = frame.select(pl.len()).collect().item()
            self._check_size(1)
            frame = _with_index_first(_without_extensions(frame), self._file)
            schema = frame.collect_schema()
            if nested := [name for name, kind in schema.items() if kind.is_nested()]:
                columns = counted(len(nested), "column")
                self.notes = (f"Left out {columns} of lists or records, such as {nested[0]!r}.",)
            frame = frame.drop(pl.selectors.by_name(nested)).fill_nan(None)
            head = frame.head(head_rows(len(schema))).collect()
            odd = (pl.Binary, pl.Duration)
            texts = [_as_text(at, column) for at, column in enumerate(head) if column.dtype in odd]
            self._frame, head = frame.with_columns(texts), head.with_columns(texts)
            rows = head.select(pl.all().cast(pl.String).fill_null("")).rows()
            self.head = [head.columns, *map(list, rows)]

    def tail(self, least: int = 0) -> list[Row]:
        return []

    def narrow(self, start: int, footer: int, width: int) -> None:
        self.sample = self.head[start:]

    def blocks(self, positions: Sequence[int], encoder: Encoder) -> Iterator[Codes]:
        self._check_size(len(positions))
        with self._reading():
            yield from encoder.encode_frame(self._frame.select(pl.nth(positions)))

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1}"

    def _check_size(self, width: int) -> None:
        """As text, a cell would take two bytes or more."""
        packed = self._file.path.stat().st_size
        limits.check_unpacked(self.name, 2 * width * self.n_rows, packed, _REMEDY)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).splitlines()[0]
            if "unable to parse time zone" in cause:
                raise InputError(
                    f"{self.name} has times in a zone that Polars cannot read, such as +05:30. "
                    "Convert them to a named zone, such as Asia/Kolkata, or save the table as CSV."
                ) from None
            raise InputError(
                f"{self.name} cannot be read as Parquet ({cause}). Copy or write it again."
            ) from None


def _as_text(at: int, first: pl.Series) -> pl.Expr:
    """A column of durations or of bytes, which some programs write for text, as text."""
    if first.dtype == pl.Duration:
        return pl.nth(at).dt.to_string("iso")
    try:
        first.cast(pl.String)
    except pl.exceptions.PolarsError:
        return ("0x" + pl.nth(at).bin.encode("hex")).alias(first.name)
    return pl.nth(at).cast(pl.String)


def _without_extensions(frame: pl.LazyFrame) -> pl.LazyFrame:
    """With extension types as they are stored, but pandas' periods as their first moments."""
    for at, (name, kind) in enumerate(frame.collect_schema().items()):
        if isinstance(kind, pl.Extension):
            stored = pl.nth(at).ext.storage()
            starts = {
                "h": pl.from_epoch(stored * 3600),
                "D": pl.from_epoch(stored, "d"),
                "W-SUN": pl.from_epoch(7 * stored - 10, "d"),
                "M": pl.date(1970 + stored // 12, stored % 12 + 1, 1),
                "Q-DEC": pl.date(1970 + stored // 4, stored % 4 * 3 + 1, 1),
                "Y-DEC": pl.date(1970 + stored, 1, 1),
            }
            if kind.ext_name() == "pandas.period":
                stored = starts.get(json.loads(kind.ext_metadata() or "{}").get("freq"), stored)
            frame = frame.with_columns(stored.alias(name))
    return frame


def _with_index_first(frame: pl.LazyFrame, file: File) -> pl.LazyFrame:
    """With the columns that label the rows in front: pandas writes them last, or as a range.

    An unnamed index of numbers that repeat is left over from joining frames, and labels nothing.
    """
    about = json.loads(pl.read_parquet_metadata(file.path).get("pandas", "{}"))
    schema = frame.collect_schema()
    for index in reversed(about.get("index_columns", ())):
        if isinstance(index, dict):
            if index.get("name") is not None and (name := str(index["name"])) not in schema:
                numbers = pl.first().cast(pl.Int64) * index["step"] + index["start"]
                frame = frame.with_row_index(name).with_columns(numbers)
        elif index in schema:
            column = pl.selectors.by_name(index)
            is_count = index == "__index_level_0__" and schema[index].is_integer()
            if is_count and frame.select(column.n_unique() < pl.len()).collect().item():
                frame = frame.drop(column)
            else:
                frame = frame.select(column, ~column)
    return frame
