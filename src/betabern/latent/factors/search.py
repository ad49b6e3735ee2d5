"""Finding where to start a chain of the factor model, and how little noise to allow it.

Some cells are held out during the search, for two ends. They judge between starts. And they guard
the noise: with enough features the model fits any data exactly, its noise collapses, the chain
freezes, and it predicts badly. So the noise's prior is set to keep it above a share of the error
made on those cells. Sampling then uses every cell.
"""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.chains import Checkpoint
from betabern.latent.compiled import Flags
from betabern.latent.factors.evidence import prune
from betabern.latent.factors.starts import add_components, add_misfits, add_prototypes
from betabern.latent.factors.state import SPREAD_SCALE, State
from betabern.latent.scaling import LEAST_NOISE, Scaled
from betabern.processes.buffet_prior import BuffetPrior

_HELD_OUT = 0.05
_FLOOR_SHARE = 0.07
_SWEEPS = 20
_MOST_ROUNDS = 6
_LITTLE_GAIN = 0.97


def search(
    data: Scaled, prior: BuffetPrior, most: int, rng: np.random.Generator, checkpoint: Checkpoint
) -> State:
    """Start from a few independent components, and take more features if they predict better."""
    n_rows, n_columns = data.seen.shape
    held = data.seen & (rng.random(data.seen.shape) < _HELD_OUT)
    held[data.seen.argmax(axis=0)[0], 0] = True  # even the smallest data need one
    trials = _Trials(data, held, prior, most, rng, checkpoint)

    best = trials.empty()
    add_components(best, most, rng)
    errors = first_errors = trials.settle(best)
    for _ in range(_MOST_ROUNDS):
        n_old, grown = len(best.loadings), deepcopy(best)
        add_misfits(grown, min(n_old // 2 + 4, most - n_old), rng)
        grown_errors = trials.run(grown)
        prune(grown, prior)
        if len(grown.loadings) <= n_old or not _clearly_less(grown_errors, errors):
            break
        best, errors = grown, grown_errors
    n_prototypes = min(most, n_rows // 10, 3 * n_columns)
    # Many features are slow to try, and no better where a few more brought nothing.
    has_gained = min(errors.mean(), grown_errors.mean()) < _LITTLE_GAIN * first_errors.mean()
    if has_gained and 0 < len(best.loadings) < n_prototypes:
        many = trials.empty()
        add_prototypes(many, n_prototypes, rng)
        trials.run(many)
        if _clearly_less(trials.settle(many), errors):
            best = many
    best.seen = data.seen
    return best


@dataclass(frozen=True)
class _Trials:
    """Short runs of the sampler without the cells that are `held`."""

    data: Scaled
    held: Flags
    prior: BuffetPrior
    most: int
    rng: np.random.Generator
    checkpoint: Checkpoint

    def empty(self) -> State:
        """A state without features."""
        values, (n_rows, n_columns) = self.data.values, self.held.shape
        return State(
            residual=values.copy(),
            seen=self.data.seen & ~self.held,
            weights=np.zeros((n_rows, 0)),
            loadings=np.zeros((0, n_columns)),
            offset=np.zeros(n_columns),
            noise=np.square(values).mean(axis=0) / 2 + LEAST_NOISE,
            spread=SPREAD_SCALE,
            noise_scale=LEAST_NOISE,
        )

    def settle(self, state: State) -> Floats:
        """Run and prune, and then run until the error has stopped plunging."""
        errors = self.run(state)
        for _ in range(_MOST_ROUNDS):
            prune(state, self.prior)
            before, errors = errors, self.run(state)
            if errors.mean() >= 0.8 * before.mean():
                break
        return errors

    def run(self, state: State) -> Floats:
        """Sweep, and return the squared error of the mean prediction of each held cell."""
        columns = self.held.nonzero()[1]
        n_held = np.bincount(columns)
        recent, total = state.residual[self.held], np.zeros(len(columns))
        for _ in range(_SWEEPS):
            self.checkpoint()
            by_column = np.bincount(columns, recent**2)[n_held > 0] / n_held[n_held > 0]
            floor = _FLOOR_SHARE * np.median(by_column) + LEAST_NOISE
            state.noise_scale = float(floor * self.prior.n_units / 2)
            state.step(self.prior, self.most, self.rng)
            errors = state.residual[self.held]
            recent += (errors - recent) / 4
            total += errors
        return (total / _SWEEPS) ** 2


def _clearly_less(errors: Floats, others: Floats) -> bool:
    """Whether the errors are smaller than the others by two standard errors."""
    gain = others - errors
    return bool(len(gain) > 1 and gain.mean() > 2 * gain.std() / np.sqrt(len(gain)))
