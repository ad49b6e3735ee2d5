"""Memberships and data, with the regression of the one on the other."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.latent.compiled import Flags, widened
from betabern.latent.linear import sweeps

_BLOCK_ROWS = 1000


@dataclass(frozen=True)
class Regression:
    """The posterior of the loadings, the offset first.

    Attributes:
        inverse: M = (ZᵀZ + I/ρ)⁻¹.
        means: H = M ZᵀX.
        squares: For each column, the sum of squares that is left, the prior's share included.
    """

    inverse: Floats
    means: Floats
    squares: Floats


@dataclass
class State:
    """Z, whose first column is all ones, and X with its missing values filled in.

    Attributes:
        offset_spread: The offset's prior variance, in units of the noise's.
    """

    members: Flags
    values: Floats
    seen: Flags
    offset_spread: float = 1e6
    _moments: tuple[Floats, Floats, Floats] = field(init=False)

    def __post_init__(self) -> None:
        width, n_columns = self.members.shape[1], self.values.shape[1]
        gram, cross = np.zeros((width, width)), np.zeros((width, n_columns))
        squares = np.zeros(n_columns)
        for at in range(0, len(self.values), _BLOCK_ROWS):  # blocks stay in the processor's cache
            design = self.members[at : at + _BLOCK_ROWS].astype(float)
            values = self.values[at : at + _BLOCK_ROWS]
            gram += design.T @ design
            cross += design.T @ values
            squares += np.einsum("ij,ij->j", values, values)
        self._moments = gram, cross, squares

    @property
    def counts(self) -> Ints:
        """How many rows have each feature."""
        return self._moments[0][0, 1:].astype(np.int64)

    def twins(self) -> Flags:
        """For each column of Z, whether it repeats an earlier one or is its complement."""
        gram = self._moments[0]
        differences = gram[0] + gram[0, :, None] - 2 * gram
        return np.tril(differences % len(self.members) == 0, -1).any(axis=1)

    def regress(self, spread: float) -> Regression:
        """The regression in which a loading has prior variance `spread` times the noise's."""
        gram, cross, squares = self._moments
        ridge = np.append(1 / self.offset_spread, np.full(len(gram) - 1, 1 / spread))
        inverse = np.linalg.inv(gram + np.diag(ridge))
        inverse = (inverse + inverse.T) / 2
        means: Any = np.linalg.solve(gram + np.diag(ridge), cross)
        return Regression(inverse, means, np.maximum(squares - (means * cross).sum(axis=0), 0))

    def swept(
        self,
        noise: Floats,
        spread: float,
        seats: float,
        proposals: Ints,
        most: int,
        rng: np.random.Generator,
        greedy: bool = False,
    ) -> State:
        """The state after one collapsed sweep that allows `most` features."""
        fit, width = self.regress(spread), self.members.shape[1]
        room = min(most + 1, width + proposals.sum())
        members, means = widened(self.members, room, axis=1), widened(fit.means, room)
        counts, inverse = widened(np.append(len(members), self.counts), room), spread * np.eye(room)
        inverse[:width, :width] = fit.inverse
        values = self.values if self.seen.all() else self.values.copy()
        sweeps.sweep(
            *(values, self.seen, members, counts, inverse, means, width),
            *(noise, spread, seats, proposals, greedy, rng),
        )
        return State(members.compress(counts > 0, axis=1), values, self.seen, self.offset_spread)
