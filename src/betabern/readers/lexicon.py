"""Texts as integer codes, so that each distinct text is cleaned and parsed only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.integer]

_UNTIDY = r"^\s|\s$|[^\x01-\x7f]"


class Lexicon:
    """Gives each distinct text a code. The blank has 0."""

    def __init__(self) -> None:
        self._type = pl.Categorical(pl.Categories.random())
        self._blank = pl.Series([""], dtype=self._type)  # Polars forgets categories not in use

    def encode(self, texts: Sequence[str] | pl.Series) -> Codes:
        """The code of each text."""
        return pl.Series(texts, dtype=pl.String).cast(self._type).to_physical().to_numpy()

    def encode_frame(self, frame: pl.LazyFrame) -> Iterator[Codes]:
        """The codes of a frame's cells, as blocks of columns × rows."""
        codes = pl.all().cast(pl.String).cast(self._type).to_physical().fill_null(0)
        for batch in frame.select(codes).collect_batches():
            yield batch.to_numpy().T

    def finish(self, codes: Codes) -> tuple[Codes, pl.Series]:
        """The codes with stray spaces and other spellings of an accent merged, and their texts."""
        texts = self._texts(codes)
        untidy = texts.str.contains(_UNTIDY).arg_true()
        raw = texts.gather(untidy)
        tidied = tidy(raw)
        if not tidied.equals(raw):
            merged = np.arange(len(texts), dtype=codes.dtype)
            merged[untidy.to_numpy()] = self.encode(tidied)
            codes, texts = merged[codes], self._texts(merged)
        return codes, texts.scatter(0, None)

    def _texts(self, codes: Codes) -> pl.Series:
        """The text of each code up to the greatest of these."""
        every = pl.int_range(int(codes.max(initial=0)) + 1, dtype=pl.UInt32, eager=True)
        return every.cat.to(self._type).cast(pl.String)


def tidy(texts: pl.Series) -> pl.Series:
    """Texts without the differences that a reader cannot see."""
    plain = texts.str.replace_all(r"[\x00\u200b\ufeff]", "").str.replace_all("\u00a0", " ")
    return plain.str.strip_chars().str.normalize("NFC")


@dataclass(frozen=True)
class Labels:
    """A column of labels, as the position of each among the distinct ones.

    Attributes:
        codes: For each row, the position of its label in `values`.
        values: The distinct labels, in order of first appearance. A blank is null.
        name: The name of the column.
        where: Names the place of a row, for a message.
    """

    codes: Codes
    values: pl.Series
    name: str = ""
    where: Callable[[int], str] = str

    @classmethod
    def of(cls, codes: Codes, values: pl.Series, **about: Any) -> Labels:
        """From positions among any distinct `values`, which need not all occur."""
        used = pl.Series(codes).unique(maintain_order=True).to_numpy()
        position = np.empty(len(values), np.int32)
        position[used] = np.arange(len(used))
        return cls(position[codes], values.gather(used), **about)

    @classmethod
    def from_values(cls, values: pl.Series, **about: Any) -> Labels:
        """From the label of each row."""
        distinct = values.unique(maintain_order=True).rename("label")
        found = values.to_frame("label").join(
            distinct.to_frame().with_row_index(), "label", nulls_equal=True, maintain_order="left"
        )
        return cls(found["index"].to_numpy().astype(np.int32), distinct, **about)

    @property
    def repeats(self) -> bool:
        """Whether a label occurs twice."""
        return len(self.values) < len(self.codes)

    def first_repeat(self) -> int | None:
        """The first row whose label occurred before. Up to there the codes count up from 0."""
        return int(np.argmax(self.codes != np.arange(len(self.codes)))) if self.repeats else None

    def take(self, rows: Codes) -> Labels:
        """The labels of these rows."""
        codes, where = self.codes[rows], self.where
        return Labels.of(codes, self.values, name=self.name, where=lambda at: where(int(rows[at])))

    def at(self, rows: Codes) -> Labels:
        """The labels of these rows, with `values` left as they are."""
        return Labels(self.codes[rows], self.values)

    def renamed(self, values: pl.Series) -> Labels:
        """With other labels in place of `values`. Those that have become equal are merged."""
        merged = Labels.from_values(values)
        return replace(self, codes=merged.codes[self.codes], values=merged.values)

    def rows_with(self, chosen: pl.Series) -> NDArray[np.bool_]:
        """For each row, whether its label is among those that the mask `chosen` picks."""
        return chosen.fill_null(False).to_numpy()[self.codes]

    def first(self, chosen: pl.Series) -> tuple[str, Any]:
        """The place and the label of the first row whose label the mask picks."""
        row = int(np.argmax(self.rows_with(chosen)))
        return self.where(row), self.values[int(self.codes[row])]
