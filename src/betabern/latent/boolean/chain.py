"""One Markov chain of the Boolean model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.latent.boolean.model import BooleanModel, Channel
from betabern.latent.boolean.search import climb, search
from betabern.latent.boolean.state import Binary, State
from betabern.latent.chains import Checkpoint, traced
from betabern.processes.buffet_prior import BuffetPrior


@dataclass
class BooleanChain:
    """A state and its rates. A covered cell is likelier to be 1 than one that is not.

    Attributes:
        most: The most features allowed.
        density: The prior probability that a feature covers a column.
    """

    prior: BuffetPrior
    most: int
    state: State
    density: float
    channel: Channel
    rng: np.random.Generator
    concentration: float = 1.0

    @classmethod
    def start(
        cls,
        data: Binary,
        prior: BuffetPrior,
        most: int,
        rng: np.random.Generator,
        checkpoint: Checkpoint,
    ) -> BooleanChain:
        """A chain at the best mode that a search finds."""
        state = search(data, prior, most, rng, checkpoint)
        return cls(prior, most, state, *state.mean_rates(), rng)

    def step(self) -> dict[str, float]:
        buffet = self.prior.sample(self.state.counts, self.rng)
        self.concentration = buffet.concentration
        state = self.state.with_new_members(self.density, self.channel, buffet, self.most, self.rng)
        self.state = state.with_new_patterns(self.density, self.channel, self.rng)
        self.density, covered, uncovered = self.rng.beta(*(self.state.tallies()[-1].T + 1))
        if covered > uncovered:  # a Metropolis–Hastings step that keeps the two in order
            self.channel = Channel(covered, uncovered)
        return traced(
            self.state.counts,
            self.prior.n_units,
            buffet,
            false_positive_rate=self.channel.uncovered,
            false_negative_rate=1 - self.channel.covered,
        )

    def model(self) -> BooleanModel:
        return self._model(self.state, self.channel)

    def estimate(self) -> tuple[float, BooleanModel]:
        state, merit = climb(self.state, self.prior, self.most)
        return merit, self._model(state, state.mean_rates()[1])

    def _model(self, state: State, channel: Channel) -> BooleanModel:
        order = np.argsort(-state.counts, kind="stable")[: (state.counts > 1).sum()]
        rates = self.prior.next_rates(state.counts[order], self.concentration)
        return BooleanModel(state.patterns[order], rates, channel)
