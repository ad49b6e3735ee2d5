"""Finding where to start a chain. From a random start, Gibbs sampling never finds the features."""

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.chains import Checkpoint
from betabern.latent.compiled import Flags
from betabern.latent.directions import (
    LOOK_AHEAD,
    independent,
    log_cosh,
    skewness,
    two_means,
    whitened,
)
from betabern.latent.gaussian import is_crowded
from betabern.latent.linear.modes import Mode, climb, orient, prune, reseat, swept, with_members
from betabern.latent.linear.state import State
from betabern.latent.scaling import Scaled
from betabern.processes.buffet_prior import BuffetPrior

_MOST_ROUNDS = 30
_MOST_CROWDED_ROUNDS = 6


def search(
    data: Scaled, prior: BuffetPrior, most: int, rng: np.random.Generator, checkpoint: Checkpoint
) -> Mode:
    """Add candidate features and prune, for as long as that finds a better mode.

    Candidates come in turn from the data and from what the best mode so far leaves of them.
    """
    offset = np.ones((prior.n_units, 1), bool)
    best = Mode.of(State(offset, data.values, data.seen), prior, spread=1.0)
    failures = 0
    for turn in range(_MOST_ROUNDS):
        checkpoint()
        source = best.residual() if turn % 2 else best.state.values
        source = (source - source.mean(axis=0)) / np.sqrt(best.noise)
        pool = np.hstack([best.state.members, _candidates(source, most, rng)])
        trial = prune(with_members(best, pool, prior), prior, most)
        checkpoint()
        trial = climb(trial, prior, rng, n_draws=2)
        failures = 0 if _is_progress(trial, best) else failures + 1
        best = max(best, trial, key=lambda mode: mode.merit)
        if failures == 2:
            break
    if is_crowded(len(best.state.counts), len(best.noise)):
        best = _search_crowded(best, prior, most, rng, checkpoint)
    elif _are_alike(best):
        best = _settled(best, best.state.counts > 0, prior, rng, checkpoint)
    return orient(best, prior, data.origin())


def _are_alike(mode: Mode) -> bool:
    """Whether two features are so similar that a row may be stuck with the wrong one."""
    loadings = mode.fit.means[1:] / np.sqrt(mode.noise)
    products = loadings @ loadings.T
    norms = products.diagonal()
    return bool(np.tril(products > 0.5 * np.sqrt(np.outer(norms, norms)), -1).any())


def _settled(
    mode: Mode, kept: Flags, prior: BuffetPrior, rng: np.random.Generator, checkpoint: Checkpoint
) -> Mode:
    """The mode that these features lead to when rows may trade one for another."""
    for _ in range(3):
        checkpoint()
        mode = reseat(mode, prior, kept, rng)
        for _ in range(2):
            mode = swept(mode, prior, rng, greedy=False)
        kept = mode.state.counts > 0
    return climb(mode, prior, rng)


def _search_crowded(
    best: Mode, prior: BuffetPrior, most: int, rng: np.random.Generator, checkpoint: Checkpoint
) -> Mode:
    """Go on where the features are too many for each to have a direction of its own.

    A new feature then pays only after rows have swapped others for it, and a false one goes only
    if they swap it for others. So every change is judged after the rows are reseated.
    """
    failures = 0
    for _ in range(_MOST_CROWDED_ROUNDS):
        before, n_old = best, len(best.state.counts)
        new = _misfits(best, min(n_old // 4 + 1, most - n_old), rng)
        grown = with_members(best, np.hstack([best.state.members, new]), prior)
        trial = _settled(grown, grown.state.counts > 0, prior, rng, checkpoint)
        counts = trial.state.counts
        common = counts > np.quantile(np.append(counts, 0), 0.75) / 3
        trimmed = _settled(trial, common, prior, rng, checkpoint)
        best = max(best, trial, trimmed, key=lambda mode: mode.merit)
        failures = 0 if best.merit - before.merit > 0.1 * prior.n_units else failures + 1
        if failures == 2:
            break
    return best


def _misfits(mode: Mode, n_new: int, rng: np.random.Generator) -> Flags:
    """Groups of rows with similar residuals, each grown from one that is fitted badly."""
    residual = mode.residual() / np.sqrt(mode.noise)
    misfit = np.square(residual).sum(axis=1) ** 2 + 1e-12
    seeds = rng.choice(len(residual), n_new, p=misfit / misfit.sum())
    groups = np.arange(len(residual))[:, None] == seeds
    for _ in range(3):
        lengths = residual @ (residual.T @ groups)
        groups = lengths >= np.quantile(lengths, 0.93, axis=0)
    return groups


def _is_progress(trial: Mode, best: Mode) -> bool:
    """Whether the gain is more than polish, which sampling will do anyway."""
    return trial.merit - best.merit > 1 + 0.005 * len(best.state.values)


def _candidates(values: Floats, most: int, rng: np.random.Generator) -> Flags:
    """Ways to split the rows in two, each along a direction in which they are far from normal."""
    white = whitened(values, most + LOOK_AHEAD, spare=2, rng=rng)
    sources = np.hstack([independent(white, contrast, rng) for contrast in (skewness, log_cosh)])
    # Regressing a split on the components and splitting again drops the demand that features be
    # uncorrelated, which independent component analysis makes.
    for _ in range(4):
        split = two_means(sources)
        sources = white @ (white.T @ split)
    split ^= split.mean(axis=0) > 0.5
    return split[:, split.any(axis=0)]
