"""One Markov chain of the linear-Gaussian model."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.chains import Checkpoint, traced
from betabern.latent.compiled import commonest_first
from betabern.latent.gaussian import GaussianModel
from betabern.latent.linear.modes import Mode, climb, orient
from betabern.latent.linear.search import search
from betabern.latent.linear.state import State
from betabern.latent.recurrence import Estimate
from betabern.latent.scaling import Scaled
from betabern.processes.buffet_prior import BuffetPrior


@dataclass
class LinearChain:
    """Column d has noise σ_d² ~ InvGamma(1, noise_scale) and loadings N(0, ρσ_d²).

    The spread ρ is InvGamma(1, 1), and there are at most `most` features.
    """

    data: Scaled
    prior: BuffetPrior
    most: int
    state: State
    spread: float
    noise_scale: float
    rng: np.random.Generator
    noise: Floats = field(init=False)
    loadings: Floats = field(init=False)
    concentration: float = field(init=False)

    @classmethod
    def start(
        cls,
        data: Scaled,
        prior: BuffetPrior,
        most: int,
        rng: np.random.Generator,
        checkpoint: Checkpoint,
    ) -> LinearChain:
        """A chain at the best mode that a search finds."""
        mode = search(data, prior, most, rng, checkpoint)
        chain = cls(data, prior, most, mode.state, mode.spread, mode.floor * prior.n_units / 2, rng)
        chain.noise = mode.noise
        return chain

    def step(self) -> dict[str, float]:
        rng, n_rows = self.rng, self.prior.n_units
        buffet = self.prior.sample(self.state.counts, rng)
        proposals = rng.poisson(buffet.own_features, n_rows)
        self.state = self.state.swept(
            self.noise, self.spread, buffet.seats, proposals, self.most, rng
        )
        fit = self.state.regress(self.spread)
        scale = self.noise_scale + fit.squares / 2
        self.noise = scale / rng.gamma(1 + n_rows / 2, size=len(scale))
        wobble = np.linalg.cholesky(fit.inverse) @ rng.standard_normal(fit.means.shape)
        self.loadings = fit.means + wobble * np.sqrt(self.noise)
        energy = self.loadings[1:] ** 2 / self.noise
        self.spread = float((1 + energy.sum() / 2) / rng.gamma(1 + energy.size / 2))
        self.concentration = buffet.concentration
        return traced(
            self.state.counts, n_rows, buffet, noise_std=self.data.typical_noise(self.noise)
        )

    def model(self) -> GaussianModel:
        return self._model(self.state, self.loadings, self.noise)

    def estimate(self) -> Estimate:
        mode = Mode.of(self.state, self.prior, self.spread)
        for _ in range(2):
            mode = climb(mode, self.prior, self.rng)
        mode = orient(mode, self.prior, self.data.origin())
        noise = np.maximum(mode.noise - mode.floor, mode.floor)
        codes = mode.state.members[:, 1:][:, commonest_first(mode.state.counts)]
        return self.data.estimate(mode.merit, self._model(mode.state, mode.fit.means, noise), codes)

    def _model(self, state: State, loadings: Floats, noise: Floats) -> GaussianModel:
        shared = commonest_first(state.counts)
        rates = self.prior.next_rates(state.counts[shared], self.concentration)
        return self.data.model(loadings[1:][shared], loadings[0], noise, rates, weighted=False)
