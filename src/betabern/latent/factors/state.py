"""The state of the factor model, and its Gibbs updates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.latent.compiled import Flags, column_counts, widened
from betabern.latent.factors import sweeps
from betabern.processes.buffet_prior import Buffet, BuffetPrior

SPREAD_SCALE = 0.1


@dataclass
class State:
    """X = offset + weights · loadings + residual, wherever X was seen.

    A weight that is present, and each offset, is N(0, 1). A loading is N(0, spread), and the spread
    InvGamma(1, SPREAD_SCALE). Each column's noise variance is InvGamma(1, noise_scale).
    """

    residual: Floats
    seen: Flags
    weights: Floats
    loadings: Floats
    offset: Floats
    noise: Floats
    spread: float
    noise_scale: float

    @property
    def counts(self) -> Ints:
        """How many rows have each feature."""
        return column_counts(self.weights != 0)

    def step(self, prior: BuffetPrior, most: int, rng: np.random.Generator) -> Buffet:
        """Draw everything once, allowing `most` features. Returns the process's parameters."""
        buffet = prior.sample(self.counts, rng)
        self.draw_features(buffet, most, rng)
        self._draw_columns(rng)
        energy = np.square(self.loadings).sum()
        self.spread = float((SPREAD_SCALE + energy / 2) / rng.gamma(1 + self.loadings.size / 2))
        return buffet

    def draw_features(self, buffet: Buffet, most: int, rng: np.random.Generator) -> None:
        """Draw the weights, and then the loadings."""
        counts, proposals = self.counts, rng.poisson(buffet.own_features, len(self.weights))
        room = min(most, len(counts) + proposals.sum())
        weights, counts = widened(self.weights, room, axis=1), widened(counts, room)
        loadings = widened(self.loadings, room)
        sweeps.sweep_rows(
            *(self.residual, self.seen, weights, loadings, counts),
            *(self.noise, self.spread, buffet.seats, proposals, rng),
        )
        # The loadings are drawn in turn, in an order that must not tell of their birth either.
        alive = rng.permutation(np.flatnonzero(counts))
        self.weights, self.loadings = weights.take(alive, axis=1), loadings[alive]
        self.update_loadings(rng.standard_normal(self.loadings.shape))

    def update_loadings(self, normals: Floats) -> None:
        """Draw the loadings, one feature at a time. With `normals` of 0 they take their means."""
        sweeps.sweep_loadings(
            *(self.residual, self.seen, np.ascontiguousarray(self.weights.T), self.loadings),
            *(self.noise, self.spread, normals),
        )

    def add(self, weights: Floats, loadings: Floats) -> None:
        """Add features."""
        self.residual -= weights @ loadings
        self.weights = np.ascontiguousarray(np.hstack([self.weights, weights]))
        self.loadings = np.ascontiguousarray(np.vstack([self.loadings, loadings]))

    def drop(self, dropped: Flags) -> None:
        """Remove features."""
        self.residual += self.weights[:, dropped] @ self.loadings[dropped]
        self.weights = self.weights.compress(~dropped, axis=1)
        self.loadings = self.loadings[~dropped]

    def squares(self) -> Floats:
        """Each column's sum of squared residuals."""
        return np.einsum("ij,ij->j", self.residual * self.seen, self.residual)

    def _draw_columns(self, rng: np.random.Generator) -> None:
        n_seen = column_counts(self.seen)
        variance = 1 / (1 + n_seen / self.noise)
        total = np.einsum("ij,ij->j", self.residual, self.seen) + n_seen * self.offset
        offset = rng.normal(variance * total / self.noise, np.sqrt(variance))
        self.residual += self.offset - offset
        self.offset = offset
        self.noise = (self.noise_scale + self.squares() / 2) / rng.gamma(1 + n_seen / 2)
