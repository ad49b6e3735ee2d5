"""The state of the Boolean model, and what its posterior depends on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaln, logit

from betabern.common.checks import Ints
from betabern.latent.boolean.bits import Cells, Words, count, pack
from betabern.latent.boolean.model import Channel, sweep_fixed
from betabern.latent.compiled import Flags
from betabern.latent.encoding import Dice
from betabern.processes.buffet_prior import BuffetPrior


@dataclass(frozen=True)
class Binary:
    """A binary matrix: sparse, packed by row, and packed by column; and how many ones and zeros it has."""

    ones: Any
    rows: Cells
    columns: Cells
    totals: Ints

    @classmethod
    def of(cls, matrix: Any) -> Binary:
        """From a sparse matrix that stores each 1, and NaN for each missing cell."""
        rows = Cells.of(matrix)
        totals = np.array([count(cells).sum() for cells in rows])
        return cls(matrix == 1, rows, Cells.of(matrix.T), totals)


@dataclass(frozen=True)
class State:
    """Z, rows × features, and U, features × columns. A priori every rate is uniform."""

    data: Binary
    members: Flags
    patterns: Flags

    @cached_property
    def counts(self) -> Ints:
        """How many rows have each feature."""
        return self.members.sum(axis=0)

    @cached_property
    def cover(self) -> Words:
        """The cells that some feature covers, by row."""
        return union(self.members, self.patterns)

    @cached_property
    def tallies(self) -> Ints:
        """Yeses and noes: of U, of the covered cells of X, and of the others."""
        covered = [count(cells & self.cover).sum() for cells in self.data.rows]
        size = self.patterns.sum()
        return np.array([[size, self.patterns.size - size], covered, self.data.totals - covered])

    def mean_rates(self) -> tuple[float, Channel]:
        """The posterior means of U's density and of the noise."""
        density, covered, uncovered = (self.tallies[:, 0] + 1) / (self.tallies.sum(axis=1) + 2)
        return density, Channel(max(covered, uncovered), uncovered)

    def merit(self, prior: BuffetPrior) -> float:
        """The log posterior density, with the rates integrated out."""
        return float(betaln(*(self.tallies.T + 1)).sum() - prior.cost(self.counts).sum())

    def keeping(self, features: Any) -> State:
        """The state with these features only."""
        members = np.ascontiguousarray(self.members[:, features])
        return State(self.data, members, self.patterns[features])

    def with_new_patterns(self, density: float, channel: Channel, dice: Dice) -> State:
        """The state after drawing U, column by column."""
        by_column, odds = self.patterns.T.copy(), np.full(len(self.patterns), logit(density))
        sweep_fixed(self.data.columns, by_column, self.members.T, odds, channel, np.ones(1), dice)
        return replace(self, patterns=by_column.T)


def union(members: Flags, patterns: Flags) -> Words:
    """The Boolean product, packed by row."""
    packed = pack(patterns)
    cover = np.zeros((len(members), packed.shape[1]), np.uint64)
    for rows, pattern in zip(members.T, packed, strict=True):
        cover[rows] |= pattern
    return cover
