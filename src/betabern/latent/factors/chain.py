"""One Markov chain of the factor model."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.chains import Checkpoint, traced
from betabern.latent.compiled import commonest_first
from betabern.latent.factors.evidence import merit, prune
from betabern.latent.factors.rotation import rotate
from betabern.latent.factors.search import search
from betabern.latent.factors.state import State
from betabern.latent.gaussian import GaussianModel
from betabern.latent.recurrence import Estimate
from betabern.latent.scaling import Scaled
from betabern.processes.buffet_prior import BuffetPrior

_DENSE = 0.85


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
        return self._model(self.state, self.concentration)

    def estimate(self) -> Estimate:
        state = deepcopy(self.state)
        prune(state, self.prior)
        for _ in range(5):
            state.update_loadings(np.zeros_like(state.loadings))
        state.noise = self._least_noise(state)
        worth, dense = merit(state, self.prior), state.counts > _DENSE * self.prior.n_units
        if dense.sum() > 1:
            rotate(state, np.flatnonzero(dense), dense.sum())
        fine = self._estimate(worth, state)
        if len(state.loadings) < 2:
            return fine
        rotate(state, np.arange(len(state.loadings)), self.data.n_strong)
        state.noise = np.maximum(state.noise, self._least_noise(state))
        return fine._replace(coarse=self._estimate(worth, state))

    def _least_noise(self, state: State) -> Floats:
        floor = 2 * state.noise_scale / self.prior.n_units
        return np.maximum(state.squares() / state.seen.sum(axis=0), floor)

    def _estimate(self, worth: float, state: State) -> Estimate:
        # A factor's sign is arbitrary, so it is set to be the same from seed to seed.
        signs = np.where(np.sum(state.loadings**3, axis=1) < 0, -1, 1)
        state.weights, state.loadings = state.weights * signs, state.loadings * signs[:, None]
        codes = state.weights[:, commonest_first(state.counts)]
        return self.data.estimate(worth, self._model(state, concentration=1), codes)

    def _model(self, state: State, concentration: float) -> GaussianModel:
        shared = commonest_first(state.counts)
        rates = self.prior.next_rates(state.counts[shared], concentration)
        return self.data.model(
            state.loadings[shared], state.offset, state.noise, rates, weighted=True
        )
