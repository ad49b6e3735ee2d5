"""Texts as integer codes, so that each distinct text is cleaned and parsed only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from betabern.incidence.coding import Coded, Codes, by_first_appearance, combine, number

_UNTIDY = r"^\s|\s$|  |[^\x01-\x19\x1b-\x7f]"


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
    plain = texts.str.replace_all(r"[\x00\x1a\u200b\ufeff]", "")  # DOS ends a file with \x1a
    return plain.str.replace_all("[ \u00a0]+", " ").str.strip_chars().str.normalize("NFC")


@dataclass(frozen=True)
class Labels(Coded):
    """A file's column of labels, among which a blank is null."""

    values: pl.Series

    @classmethod
    def of(cls, codes: Codes, values: pl.Series, **about: Any) -> Labels:
        """From positions among any distinct `values`, which need not all occur."""
        renumbered, firsts = by_first_appearance(codes)
        return cls(renumbered, values.gather(codes[firsts]), **about)

    @classmethod
    def from_values(cls, values: pl.Series, **about: Any) -> Labels:
        """From the label of each row."""
        coded = number(values)
        return cls(coded.codes, coded.values, **about)

    @classmethod
    def joint(cls, keys: Sequence[Labels | None]) -> Labels:
        """One code for each combination of labels. Its value only stands for that combination."""
        given = [key for key in keys if key]
        if len(given) == 1:
            return given[0]
        codes, firsts = combine([key.codes for key in given])
        return cls(codes, pl.Series(firsts))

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
        return Labels(self.codes[rows], self.values, self.name)

    def renamed(self, values: pl.Series) -> Labels:
        """With other labels in place of `values`. Those that have become equal are merged."""
        merged = Labels.from_values(values)
        return replace(self, codes=merged.codes[self.codes], values=merged.values)

    def divides(self, other: Labels) -> bool:
        """Whether some label of `other` occurs beside more than one of these."""
        return len(Labels.joint([self, other]).values) > len(other.values)

    def within(self, outer: Labels) -> Labels:
        """With the labels of `outer` in front, if they tell some apart, as genera do epithets."""
        codes, firsts = combine([outer.codes, self.codes])
        parts = {"outer": outer, "inner": self}
        pairs = pl.DataFrame(
            {k: part.values.gather(part.codes[firsts]) for k, part in parts.items()}
        )
        bare = pairs.filter(~pl.col("inner").str.starts_with(pl.col("outer")))["inner"]
        if not bare.is_duplicated().any():
            return self
        full = (pairs["outer"] + " " + pairs["inner"]).fill_null(pairs["inner"])
        return replace(self, codes=codes).renamed(full)
