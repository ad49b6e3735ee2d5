"""The state of the Boolean model, and its updates."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.latent.boolean import grids, sweeps
from betabern.latent.boolean.cells import CellLists
from betabern.latent.boolean.grids import ACTIVITIES, BASE_RATES, WEIGHTS
from betabern.latent.boolean.model import RowSweep, sweep_rows
from betabern.latent.compiled import Flags, column_counts
from betabern.processes.buffet_prior import Buffet


@dataclass
class State:
    """Every unknown of the model. Activities, rates, weights and the spread index their grids.

    Attributes:
        bands: For each column its band. Columns of about the same frequency form a band, and
            share a prior on their weights.
        members: Rows × features.
        levels: The weights, features × columns.
        shares: For each band, the probability of each weight.
        spread: How much the activities differ.
        law: Which gamma law the base rates follow.
        last_sweep: What the last sweep over the rows found.
        costs: For each feature, what its last weights gained by being fitted to the data.
    """

    cells: CellLists
    bands: Ints
    members: Flags
    levels: Any
    base: Ints
    activity: Ints
    shares: Floats
    spread: int
    law: int
    last_sweep: RowSweep = field(init=False)
    costs: Floats = field(init=False)

    @property
    def counts(self) -> Ints:
        """How many rows have each feature."""
        return column_counts(self.members)

    def keep(self, features: Any) -> None:
        """Keep these features only, in this order."""
        features = np.arange(len(self.levels))[features]
        self.members, self.levels = self.members.take(features, axis=1), self.levels[features]

    def add(self, members: Flags, levels: Any) -> None:
        """Add features."""
        self.members = np.ascontiguousarray(np.hstack([self.members, members]))
        self.levels = np.vstack([self.levels, levels]).astype(np.uint8)

    def draw_own_features(self, buffet: Buffet, most: int, rng: np.random.Generator) -> None:
        """Propose, from the prior, to replace the features that each row has to itself."""
        proposals, alone = rng.poisson(buffet.own_features, len(self.members)), self.counts == 1
        kept, born, owners = np.ones(len(alone), bool), list[Any](), list[int]()
        changing = np.flatnonzero(proposals | self.members[:, alone].any(axis=1))
        bounds = self.shares.cumsum(axis=1)[self.bands, :-1]
        for row in rng.permutation(changing):
            own = self.members[row]
            if kept.sum() + len(born) - (own & alone).sum() + proposals[row] > most:
                continue
            new = (rng.random((proposals[row], len(self.base), 1)) > bounds).sum(axis=2)
            shared = BASE_RATES[self.base] + WEIGHTS[self.levels[own & ~alone]].sum(axis=0)
            before, after = (
                self._log_likelihood(row, shared + WEIGHTS[levels].sum(axis=0))
                for levels in (self.levels[own & alone], new)
            )
            if rng.exponential() > before - after:
                kept &= ~(own & alone)
                born += list(new)
                owners += [row] * len(new)
        if born:
            self.add(np.arange(len(self.members))[:, None] == owners, born)
        # Features are visited in turn, in an order that must not tell when they were born.
        self.keep(rng.permutation(np.flatnonzero(np.append(kept, np.ones(len(born))))))

    def draw_rows(self, concentration: float, rng: np.random.Generator) -> None:
        """Draw how common each feature is, and then each row's activity and features."""
        (n_rows, n_features), counts = self.members.shape, self.counts
        odds = rng.gamma(counts) / np.maximum(rng.gamma(n_rows - counts + concentration), 1e-300)
        logistics = rng.logistic(size=n_rows * (n_features + 2) + 1)
        self.last_sweep = sweep_rows(
            *(self.cells, self.base, self.levels, np.log(odds), self.spread, np.ones(1)),
            *(logistics, np.arange(n_rows) * (n_features + 2), self.members, self.activity, counts),
        )

    def draw_weights(self, rng: np.random.Generator, greedy: bool = False) -> None:
        """Draw the weights, or take their medians. This must follow `draw_rows`."""
        self.costs = np.zeros(len(self.levels))
        uniforms = np.full(self.levels.shape, 0.5) if greedy else rng.random(self.levels.shape)
        sweeps.sweep_weights(
            *(self.cells, self.members, self.activity, self.shares, self.bands, uniforms),
            *(self.levels, self.last_sweep.silence, self.costs),
        )

    def draw_base_rates(
        self, rng: np.random.Generator, n_steps: int, learn_law: bool
    ) -> list[Ints]:
        """Metropolis steps on the base rates. Returns them after each step.

        `draw_rows` must have run since they last moved.
        """
        first, size, gains, path = self.base, len(self.base), np.zeros(len(self.base)), []
        for _ in range(n_steps):
            # How far a base rate can move is not known, so the steps are of every size.
            steps = np.exp(3.5 * rng.random(size) ** 2).astype(np.int64)
            new = (self.base + np.where(rng.random(size) < 0.5, steps, -steps)) % len(BASE_RATES)
            trial, prior = np.zeros(size), grids.BASE_LOG_PRIORS[self.law]
            sweeps.weigh_base_rates(
                self.cells, self.activity, self.last_sweep.silence, first, new, trial
            )
            moved = rng.exponential(size=size) > gains + prior[self.base] - trial - prior[new]
            self.base, gains = np.where(moved, new, self.base), np.where(moved, trial, gains)
            if learn_law:
                self.law = _draw_law(grids.BASE_LOG_PRIORS, self.base, rng)
            path.append(self.base)
        return path

    def draw_priors(self, rng: np.random.Generator) -> None:
        """Draw the shares of the weights, and the spread of the activities."""
        places = (self.bands * len(WEIGHTS) + self.levels).ravel()
        tally = np.bincount(places, minlength=self.shares.size).reshape(self.shares.shape)
        shares = np.maximum(rng.gamma(tally + grids.WEIGHT_COUNTS), 1e-30)
        self.shares = shares / shares.sum(axis=1, keepdims=True)
        self.spread = _draw_law(grids.ACTIVITY_LOG_PRIORS, self.activity, rng)

    def _log_likelihood(self, row: int, rates: Floats) -> float:
        cells, rates = self.cells, rates * ACTIVITIES[self.activity[row]]
        at_ones = rates[cells.columns[cells.starts[row] : cells.starts[row + 1]]]
        at_gaps = rates[cells.gap_columns[cells.gap_starts[row] : cells.gap_starts[row + 1]]]
        return (np.log(-np.expm1(-at_ones)) + at_ones).sum() + at_gaps.sum() - rates.sum()


def _draw_law(log_priors: Floats, indices: Ints, rng: np.random.Generator) -> int:
    fits = log_priors @ np.bincount(indices, minlength=log_priors.shape[1])
    return int((fits + rng.gumbel(size=len(fits))).argmax())
