"""The state of the Boolean model, and what its posterior depends on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import betaln, logit

from betabern.common.checks import Floats, Ints
from betabern.latent.boolean import births, sweeps
from betabern.latent.boolean.bits import PackedMatrix, Words, count, pack, unpack
from betabern.latent.boolean.model import Channel, sweep_fixed
from betabern.latent.compiled import Flags, column_counts, widened
from betabern.latent.encoding import Dice
from betabern.processes.buffet_prior import Buffet, BuffetPrior


@dataclass(frozen=True)
class Binary:
    """A binary matrix in three forms, and how many ones and zeros it has."""

    ones: Any
    rows: PackedMatrix
    columns: PackedMatrix
    totals: Ints

    @classmethod
    def of(cls, matrix: Any) -> Binary:
        """From a sparse matrix that stores each 1, and NaN for each missing cell."""
        rows = PackedMatrix.of(matrix)
        totals = np.array([count(cells).sum() for cells in rows])
        return cls(matrix == 1, rows, PackedMatrix.of(matrix.T), totals)


@dataclass(frozen=True)
class State:
    """Z, rows × features, and U, features × columns. A priori every rate is uniform."""

    data: Binary
    members: Flags
    patterns: Flags

    @property
    def counts(self) -> Ints:
        """How many rows have each feature."""
        return column_counts(self.members)

    def tallies(self) -> Ints:
        """Yeses and noes: of U, of the covered cells of X, and of the others.

        These 3 × 2 counts are given for the state without each feature, and last as it is.
        """
        _, cells = cover(self.data.rows, self.members, self.patterns)
        sizes = np.column_stack([self.patterns.sum(axis=1), (~self.patterns).sum(axis=1)])
        in_patterns = np.vstack([sizes.sum(axis=0) - sizes, sizes.sum(axis=0)])
        covered = np.vstack([cells[-1] - cells[:-1], cells[-1]])
        return np.stack([in_patterns, covered, self.data.totals - covered], axis=1)

    def mean_rates(self) -> tuple[float, Channel]:
        """The posterior means of U's density and of the noise."""
        shapes = self.tallies()[-1] + 1
        density, covered, uncovered = shapes[:, 0] / shapes.sum(axis=1)
        return density, Channel(max(covered, uncovered), uncovered)

    def merits(self, prior: BuffetPrior) -> Floats:
        """The log posterior density of Z and U without each feature, and last with all."""
        costs = prior.cost(self.counts)
        return betaln(*(self.tallies().T + 1)).sum(axis=0) - costs.sum() + np.append(costs, 0)

    def keeping(self, features: Any) -> State:
        """The state with these features only."""
        members = self.members.take(np.arange(len(self.patterns))[features], axis=1)
        return State(self.data, members, self.patterns[features])

    def with_new_members(
        self, density: float, channel: Channel, buffet: Buffet, most: int, rng: np.random.Generator
    ) -> State:
        """The state after drawing Z, row by row, allowing `most` features."""
        n_columns = self.patterns.shape[1]
        proposals = rng.poisson(buffet.own_features, len(self.members))
        room = min(most, len(self.patterns) + proposals.sum())
        members, counts = widened(self.members, room, axis=1), widened(self.counts, room)
        patterns = widened(pack(self.patterns), room)
        births.sweep_rows(
            *(*self.data.rows, members, patterns, counts, n_columns),
            *((density, *channel), buffet.seats, proposals, rng),
        )
        # The patterns are drawn in turn, in an order that must not tell of their birth either.
        alive = rng.permutation(np.flatnonzero(counts))
        return State(self.data, members, unpack(patterns, n_columns)).keeping(alive)

    def with_new_patterns(
        self, density: float, channel: Channel, rng: np.random.Generator | None
    ) -> State:
        """The state after drawing U, column by column. Without `rng` the choice is greedy."""
        n_features, n_columns = self.patterns.shape
        dice = Dice.loaded(n_columns)
        if rng is not None:
            logistics = rng.logistic(size=self.patterns.size + 1)
            dice = dice._replace(logistics=logistics, places=np.arange(n_columns) * n_features)
        by_column, odds = self.patterns.T.copy(), np.full(n_features, logit(density))
        sweep_fixed(self.data.columns, by_column, self.members.T, odds, channel, np.ones(1), dice)
        return replace(self, patterns=by_column.T)


def cover(cells: PackedMatrix, members: Flags, patterns: Flags) -> tuple[Words, Ints]:
    """The Boolean product, packed, and its counts from `sweeps.tally`."""
    product, tallies = np.zeros_like(cells.ones), np.zeros((len(patterns) + 1, 2), np.int64)
    sweeps.tally(*cells, np.ascontiguousarray(members), pack(patterns), product, tallies)
    return product, tallies
