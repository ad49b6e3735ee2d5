"""Text as numbers: 12, 1,5, 1.234,5, TRUE, x."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from betabern.common.checks import Floats

BLANK, NUMBER, MARK, TEXT = range(4)
"""The kinds of cell. NA and its like are blank; a mark is a word or sign for yes or no."""

ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
"""What a spreadsheet shows for a formula that failed."""
MISSING = ("", "na", "n/a", "<na>", "nan", "null", "none", ".", "./.", "-", "–", "—", *ERRORS)
_YES = [
    "true",
    "t",
    "yes",
    "y",
    "x",
    "present",
    "p",
    "detected",
    "+",
    "*",
    "✓",
    "✔",
    "×",
    "•",
    "●",
    "√",
    "wahr",
    "vrai",
    "ja",
    "oui",
    "sí",
    "si",
    "sim",
    "да",
]
_NO = [
    *["false", "f", "no", "n", "absent", "a", "falsch", "faux", "nein", "nee", "non", "não", "нет"],
    "not detected",
]
_COVER = ("r", "2a", "2b", "2m", "<1", "<1%", "<5", "<5%")  # Braun-Blanquet's classes, and traces
_GENOTYPES = {f"{a}{bar}{b}": float(a + b) for a in (0, 1) for b in (0, 1) for bar in "/|"}
MARKS = dict.fromkeys([*_YES, *_COVER], 1.0) | dict.fromkeys(_NO, 0.0) | _GENOTYPES


@dataclass(frozen=True)
class Amounts:
    """For each of some texts its kind, and its value under either decimal mark (else NaN).

    >>> amounts = Amounts.of(pl.Series(["1,5", "1.234", "TRUE", "oak"]))
    >>> amounts.point.tolist(), amounts.comma.tolist()
    ([nan, 1.234, 1.0, nan], [1.5, 1234.0, 1.0, nan])
    """

    kinds: NDArray[np.uint8]
    point: Floats
    comma: Floats

    @classmethod
    def of(cls, texts: pl.Series) -> Amounts:
        """Read each text."""
        texts = texts.fill_null("")
        point = _floats(texts)
        comma = np.where(texts.str.contains(".", literal=True).to_numpy(), np.nan, point)
        # Most texts are plain numbers or plain words. Only the others need the slow rules.
        unusual = np.where(
            np.isnan(point),
            texts.str.contains(r"^[\d\s.,．，'’+\-−%]+([eE][+-]?\d+)?$").to_numpy(),
            texts.str.contains(r"^[+-]?\d{1,3}\.\d{3}$").to_numpy(),
        )
        if unusual.any():
            tidy = texts.filter(unusual).str.normalize("NFKC").str.replace("−", "-")
            point[unusual], comma[unusual] = _under(tidy, ".", ","), _under(tidy, ",", ".")
        kinds = np.where(np.isnan(point) & np.isnan(comma), TEXT, NUMBER).astype(np.uint8)

        short = np.flatnonzero((kinds == TEXT) & (texts.str.len_bytes() <= 12).to_numpy())
        lower = texts.gather(short).str.to_lowercase()
        marks = lower.replace_strict(MARKS, default=None, return_dtype=pl.Float64).to_numpy()
        point[short] = comma[short] = marks
        kinds[short[~np.isnan(marks)]] = MARK
        kinds[short[lower.is_in(MISSING).to_numpy()]] = BLANK
        return cls(kinds, point, comma)

    @cached_property
    def values(self) -> Floats:
        """Either reading. They agree on the sign, which is all that a presence needs."""
        return np.where(np.isnan(self.point), self.comma, self.point)


def _floats(texts: pl.Series) -> Floats:
    numbers = texts.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _under(texts: pl.Series, decimal: str, thousands: str) -> Floats:
    """The values under one convention, with NaN for a text that breaks it."""
    between = f"[{thousands} '’]"
    bare = texts.str.replace(r"\s*%$", "")
    grouped = bare.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({between}\d{{3}})+([{decimal}]\d*)?$")
    valid = grouped | ~bare.str.contains(between)
    numbers = _floats(bare.str.replace_all(between, "").str.replace(",", "."))
    scale = np.where(texts.str.ends_with("%").to_numpy(), 100, 1)
    return np.where(valid.to_numpy(), numbers / scale, np.nan)
