"""One Markov chain of the factor model."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from betabern.latent.chains import Checkpoint, traced
from betabern.latent.factors.evidence import merit, prune
from betabern.latent.factors.search import search
from betabern.latent.factors.state import State
from betabern.latent.gaussian import GaussianModel
from betabern.latent.scaling import Scaled
from betabern.processes.buffet_prior import BuffetPrior


@dataclass
class FactorChain:
    """A state, and what it takes to move it. There are at most `most` features."""

    data: Scaled
    prior: BuffetPrior
    most: int
    state: State
    rng: np.random.Generator
    concentration: float = 1.0

    @classmethod
    def start(
        cls,
        data: Scaled,
        prior: BuffetPrior,
        most: int,
        rng: np.random.Generator,
        checkpoint: Checkpoint,
    ) -> FactorChain:
        """A chain at the state that a search finds."""
        return cls(data, prior, most, search(data, prior, most, rng, checkpoint), rng)

    def step(self) -> dict[str, float]:
        buffet = self.state.step(self.prior, self.most, self.rng)
        self.concentration = buffet.concentration
        noise_std = self.data.typical_noise(self.state.noise)
        return traced(self.state.counts, self.prior.n_units, buffet, noise_std=noise_std)

    def model(self) -> GaussianModel:
        return self._model(self.state)

    def estimate(self) -> tuple[float, GaussianModel]:
        state = deepcopy(self.state)
        prune(state, self.prior)
        for _ in range(5):
            state.update_loadings(np.zeros_like(state.loadings))
        # A factor's sign is arbitrary, so it is set to be the same from seed to seed.
        signs = np.where(np.sum(state.loadings**3, axis=1) < 0, -1, 1)
        state.weights, state.loadings = state.weights * signs, state.loadings * signs[:, None]
        floor = 2 * state.noise_scale / self.prior.n_units
        state.noise = np.maximum(state.squares() / state.seen.sum(axis=0), floor)
        return merit(state, self.prior), self._model(state)

    def _model(self, state: State) -> GaussianModel:
        shared = state.counts > 1
        rates = self.prior.next_rates(state.counts[shared], self.concentration)
        return self.data.model(
            state.loadings[shared], state.offset, state.noise, rates, weighted=True
        )
