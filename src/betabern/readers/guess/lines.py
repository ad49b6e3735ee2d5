"""Which rows or columns of a wide table are annotations, totals or covariates."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from betabern.common.checks import Floats
from betabern.incidence.coding import Codes
from betabern.readers.guess import names
from betabern.readers.table.amounts import BLANK, MARK, NUMBER, TEXT

Mask: TypeAlias = NDArray[np.bool_]

_EDGE = 30
"""How many lines at each end are looked at for covariates."""


@dataclass(frozen=True)
class Lines:
    """The rows of a table, or its columns.

    Attributes:
        names: The label of each line.
        codes: Lines × cells: the position of each cell's value in `values`.
        kinds: The kind of each cell.
        values: The amounts, with 0 for a cell that has none.
        are_features: Whether each line is a feature, rather than a unit.
        are_columns: Whether each line is a column.
    """

    names: list[str]
    codes: Codes
    kinds: NDArray[np.uint8]
    values: Floats
    are_features: bool
    are_columns: bool

    def __len__(self) -> int:
        return len(self.names)

    def named(self, chosen: Collection[str]) -> Mask:
        """Which lines have one of these names."""
        return pl.Series(self.names).is_in(list(chosen)).to_numpy()

    def text(self) -> Mask:
        """Lines of words. A stray word among amounts is a fault instead, for the caller to name."""
        size = self.kinds.shape[1]
        numbers, marks, texts = (self._count(kind) for kind in (NUMBER, MARK, TEXT))
        has_numbers = numbers.sum() > marks.sum()
        if has_numbers:
            marks = marks * (texts + marks < size)  # a line of F and M, or of A, B and C
        wordy = texts > numbers + marks
        if not self.are_columns:
            wordy &= (numbers == 0) & (2 * texts >= size) & (size > 1)
            return wordy & ~_between(~wordy)
        is_remark = np.zeros(len(self), bool)
        for at in np.flatnonzero(wordy | (numbers + marks == 0) | (numbers == 0) & has_numbers):
            is_remark[at] = names.is_remark(self.names[at]) or names.is_rank(self.names[at])
        is_full = 2 * self._count(BLANK) <= size
        return is_remark | (wordy & (is_full | ((texts > 1) & ~_between(~wordy))))

    def totals(self) -> Mask:
        """Lines that sum up others, going by their names, their place and their values."""
        pattern = f"(?i){names.TOTAL_WORDS}|richness|^(all|overall|mean|average)$"
        hinted = pl.Series(self.names).str.contains(pattern).arg_true()
        suspects = self._mask([at for at in hinted if names.may_be_total(self.names[at])])
        totals = self._mask([])
        if suspects.any():
            sums, counts = self._margins(~suspects)
            positions = np.flatnonzero(suspects).tolist()
            totals = self._mask([a for a in positions if self._is_total(a, suspects, sums, counts)])
        totals |= self._last_margins(np.flatnonzero(~totals).tolist())
        return totals | self._last_margins(np.flatnonzero(~totals).tolist()[::-1])

    def covariates(self) -> Mask:
        """Lines such as pH or year, going by their names and their values."""
        if not (self.are_features or self.are_columns):
            return self._mask([])
        named, leading = self._measures()
        found = []
        for at in named:
            line = self.values[self.codes[at]]
            share = np.count_nonzero(line) / len(line)
            is_full = share > 1 / 2 and line[self.kinds[at] != BLANK].all()
            if (is_full or (at in leading and share > 1 / 3)) and not np.isin(line, (0, 1)).all():
                found.append(at)
        has_unit = pl.Series(self.names).str.contains(names.MEASURED_IN).to_numpy()
        plain = ~self._mask(found)
        if 2 * (has_unit & plain).sum() < plain.sum():
            plain &= ~has_unit
        return ~plain if plain.any() else self._mask([])

    def richness(self) -> Mask:
        """Lines near an end that count the presences in the lines beyond them, or in all others."""
        found = self._mask([])
        present = (self.values > 0)[self.codes]
        counts, reach = present.sum(axis=0), min(_EDGE, len(self) // 2)
        for positions in (range(len(self)), range(len(self))[::-1]):
            beyond = counts.copy()
            for at in positions[:reach]:
                beyond -= present[at]
                line = self.values[self.codes[at]]
                if np.count_nonzero(line > 1) >= 3 and np.ptp(line):  # or it may be chance
                    found[at] |= (line == beyond).all() or (line == counts - present[at]).all()
        return found

    def alone_in_zeros(self, chosen: Mask) -> Mask:
        """Those of these lines that write 0 and no blank, where the rest write blanks and no 0."""
        if not chosen.any():
            return chosen
        has_zeros = ((self.values == 0)[self.codes] & (self.kinds != BLANK)).any(axis=1)
        has_blanks = self._count(BLANK) > 0
        is_usual = has_blanks[~chosen].any() and not has_zeros[~chosen].any()
        return chosen & has_zeros & ~has_blanks & is_usual

    def doubtful(self) -> Mask:
        """Lines that may be covariates: first and named like one, or full and of an odd type."""
        values, size = self.values, self.kinds.shape[1]
        named, leading = self._measures()
        first = [at for at in leading if names.is_measure(self.names[at], exactly=True)]
        odd = self._mask(first if self.are_columns and len(self) > len(leading) + 1 else [])
        if size < 4:
            return odd
        is_full = (values != 0)[self.codes].all(axis=1)
        is_suspect = is_full | self._mask(list(named))
        for is_of_type, suspects in ((values % 1 != 0, is_suspect), (values > 1, is_full)):
            if not suspects.any():
                continue
            has_type = is_of_type[self.codes].any(axis=1)
            if suspects[has_type].all() and 2 * has_type.sum() < len(self) and not is_full.all():
                odd |= has_type
        if self._count(NUMBER).sum() > self._count(MARK).sum():
            odd |= self._count(MARK) == size  # yes and no among numbers
        return odd

    def _measures(self) -> tuple[set[int], set[int]]:
        """The lines near an end that are named like covariates, and those of them that lead."""
        ends = sorted({*range(len(self))[:_EDGE], *range(len(self))[-_EDGE:]})
        named = {at for at in ends if names.is_measure(self.names[at], not self.are_features)}
        for at in ends:  # x and y name features too, but not side by side with large values
            is_pair = [name.lower() for name in self.names[at : at + 2]] == ["x", "y"]
            if is_pair and np.abs(self.values[self.codes[at : at + 2]]).max(axis=1).min() >= 10:
                named |= {at, at + 1}
        return named, set(takewhile(named.__contains__, ends)) if self.are_features else set()

    def _count(self, kind: int) -> NDArray[np.int64]:
        return np.count_nonzero(self.kinds == kind, axis=1)

    def _mask(self, positions: list[int]) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[positions] = True
        return mask

    def _margins(self, among: Mask) -> tuple[Floats, Floats]:
        """Across these lines, the sum of each position and its number of presences."""
        sums, counts = np.zeros((2, self.codes.shape[1]))
        chosen = np.flatnonzero(among)
        for block in np.array_split(chosen, 1 + self.codes.size // 2**22):
            values = self.values[self.codes[block]]
            sums += values.sum(axis=0)
            counts += (values > 0).sum(axis=0)
        return sums, counts

    def _last_margins(self, positions: list[int]) -> Mask:
        """The last few of these lines if they sum up the rest, whatever their names."""
        for size in (3, 2, 1):
            rest, last = positions[:-size], positions[-size:]
            lines = self.values[self.codes[last]]
            if len(rest) < 2 or (self.values[self.codes[rest[:5]]].any(axis=0) > (lines > 0)).any():
                continue  # the quick way out: a margin is positive wherever the rest are
            sums, counts = self._margins(self._mask(rest))
            is_hinted = last[0] > rest[0] and all(
                names.role(self.names[at]) or not self.names[at] for at in last
            )
            if np.count_nonzero(counts > 1) >= (1 if is_hinted else 3) and all(
                _follows(line, sums) or _follows(line, counts) for line in lines
            ):
                return self._mask(last)
        return self._mask([])

    def _is_total(self, at: int, suspects: Mask, sums: Floats, counts: Floats) -> bool:
        """Whether a line that is named like a total is one: "total" is also a word of a corpus."""
        at_edge = suspects[:at].all() or suspects[at:].all()
        if names.is_total(self.names[at]) and (at_edge or not self.are_features):
            return True
        start = max(np.flatnonzero(suspects[:at]), default=-1) + 1
        subtotal = self.values[self.codes[start:at]].sum(axis=0)
        line, means = self.values[self.codes[at]], sums / max(int(np.sum(~suspects)), 1)
        is_mean = names.squeezed(self.names[at]) in ("mean", "average")
        if is_mean:
            return bool(at_edge and np.allclose(line, means, atol=0.051))
        margins = (sums, counts, subtotal) if "total" in self.names[at].lower() else (sums, counts)
        return bool(line.any() and any(np.allclose(line, margin) for margin in margins))


def _follows(line: Floats, margin: Floats) -> bool:
    """Whether a line is the margin; or, where chance is ruled out, a mean or percentage of it."""
    if np.allclose(line, margin):
        return True
    if np.count_nonzero(line) < 8 or len(np.unique(line)) < 4 or margin.sum() <= 0:
        return False
    rounding = 0.06 if (line % 1).any() else 0.6
    scaled = margin * line.sum() / margin.sum()
    return bool(np.allclose(line, scaled, rtol=0.01, atol=rounding) and line.max() > 10 * rounding)


def _between(mask: Mask) -> Mask:
    """The positions from the first true one to the last."""
    return np.logical_or.accumulate(mask) & np.logical_or.accumulate(mask[::-1])[::-1]
