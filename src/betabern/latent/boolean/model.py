"""A fitted model of binary data: the OR of a row's features, with some cells flipped."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from betabern.common.checks import Floats
from betabern.latent.boolean import sweeps
from betabern.latent.boolean.bits import PackedMatrix, Words, count, pack
from betabern.latent.compiled import Flags
from betabern.latent.encoding import Dice


class Channel(NamedTuple):
    """The probability of a 1 in a cell that a feature covers, and in one that none does."""

    covered: float
    uncovered: float

    def gains(self) -> tuple[float, float]:
        """What covering a 1, and a 0, adds to the log-likelihood."""
        covered, uncovered = self
        return math.log(covered / uncovered), math.log((1 - covered) / (1 - uncovered))


def sweep_fixed(
    cells: PackedMatrix,
    members: Flags,
    patterns: Flags,
    prior_log_odds: Floats,
    channel: Channel,
    heats: Floats,
    dice: Dice,
) -> tuple[Floats, Floats]:
    """Update `members` at each heat. Returns the last log odds, and the log weights."""
    gains, log_weights = np.zeros(members.shape), np.zeros(len(members))
    cover = np.zeros_like(cells.ones)
    sweeps.anneal(
        *(*cells, members, pack(patterns), prior_log_odds, *channel.gains()),
        *(heats, dice.logistics, dice.places, gains, log_weights, cover),
    )
    return gains + prior_log_odds, log_weights


@dataclass(frozen=True)
class BooleanModel:
    """The columns that each feature covers, how common the features are, and the noise."""

    loadings: Flags
    rates: Floats
    channel: Channel

    def sharpness(self) -> float:
        return float(self.loadings.sum(axis=1).max(initial=0) * np.abs(self.channel.gains()).max())

    def prepare(self, block: Any) -> PackedMatrix:
        return PackedMatrix.of(block)

    def sweep(
        self, rows: tuple[Words, Words], codes: Floats, heats: Floats, dice: Dice
    ) -> tuple[Floats, Floats]:
        cells, members, uncovered = PackedMatrix(*rows), codes > 0, self.channel.uncovered
        log_odds, log_weights = sweep_fixed(
            cells, members, self.loadings, logit(self.rates), self.channel, heats, dice
        )
        codes[:] = members
        bare = count(cells.ones) * math.log(uncovered) + count(cells.zeros) * math.log1p(-uncovered)
        return log_odds, log_weights + bare

    def escape(self, rows: tuple[Words, Words], codes: Floats, dice: Dice) -> Floats:
        return codes

    def signal(self, codes: Floats) -> Floats:
        return ((codes > 0.5).astype(np.float32) @ self.loadings > 0).astype(float)

    def observe(self, signal: Floats) -> tuple[Floats, Floats]:
        chance = np.where(signal, *self.channel)
        return chance, np.sqrt(chance * (1 - chance))
