"""Finding where to start a chain of the Boolean model.

These moves are greedy, so they serve before sampling starts and after it ends, never during it.
"""

from typing import Any

import numpy as np
from scipy.special import entr, expit, logsumexp

from betabern.common.checks import Floats
from betabern.latent.boolean import grids
from betabern.latent.boolean.cells import CellLists
from betabern.latent.boolean.grids import ACTIVITIES, BASE_RATES, WEIGHTS
from betabern.latent.boolean.model import covers, raised, strengths
from betabern.latent.boolean.state import State
from betabern.latent.chains import Checkpoint
from betabern.latent.compiled import Flags
from betabern.latent.directions import (
    LOOK_AHEAD,
    cosines,
    independent,
    n_strong,
    skewness,
    two_means,
    whitened,
)
from betabern.processes.buffet_prior import BuffetPrior

_MOST_ROUNDS = 8
_SWEEPS, _BASE_STEPS = 6, 50
# A feature stays if its log evidence exceeds its weights' cost times a price. The low price keeps
# faint features, which help to predict real data. The high one is for data that a few clear
# features explain, and for the features that are reported.
_LENIENT, STRICT = 0.3, 1.5
_CLEAR_SHARE = 0.25
_ALIKE = 0.9
_MOST_DENSE_CELLS = 5 * 10**7
_JUDGING_ONES = 10_000


def search(
    cells: CellLists,
    prior: BuffetPrior,
    most: int,
    rng: np.random.Generator,
    checkpoint: Checkpoint,
) -> State:
    """Add features where ones are unexplained, and prune, for as long as new ones survive."""
    state = _without_features(cells)

    def settle(new: Flags, price: float) -> None:
        new = new[:, new.sum(axis=0) > 1][:, : most + LOOK_AHEAD - len(state.levels)]
        state.add(new, np.zeros((new.shape[1], cells.n_columns)))
        for sweep in range(_SWEEPS):
            checkpoint()
            state.draw_weights(rng)
            state.draw_base_rates(rng, 2, learn_law=False)
            state.draw_priors(rng)
            state.draw_rows(1.0, rng)
            if sweep == _SWEEPS // 2:
                prune(state, prior, most + LOOK_AHEAD, price)
                state.draw_rows(1.0, rng)
        prune(state, prior, most, price)
        if state.spread and not _rows_differ(state, rng):
            state.spread, state.activity[:] = 0, grids.USUAL

    state.draw_rows(1.0, rng)
    settle(_from_components(cells, most, rng), 1.0)
    failures = 0
    for _ in range(_MOST_ROUNDS):
        state.draw_rows(1.0, rng)
        n_old, is_clear = len(state.levels), _is_clear(state, prior)
        settle(_from_misfits(state, n_old // 2 + 8, rng), STRICT if is_clear else _LENIENT)
        failures += len(state.levels) <= n_old
        if failures > (not is_clear):
            break
    state.draw_rows(1.0, rng)
    state.draw_base_rates(rng, _BASE_STEPS, learn_law=True)
    return state


def prune(state: State, prior: BuffetPrior, most: int, price: float) -> None:
    """Merge features that are alike, and drop those that do not earn their weights."""
    counts, chances = state.counts, strengths(state.levels)
    over_none, over_all = _evidence(state, prior) - price * (state.costs + np.log(prior.n_units))
    worth = np.minimum(over_none, over_all) * (counts > 1)
    # A feature of one column cannot be told from that column's base rate, but it may yet spread.
    worth *= covers(chances).sum(axis=1) > (price >= STRICT)
    everywhere = (over_all <= 0) & (over_all < over_none)
    state.base = raised(state.base, counts[everywhere] / prior.n_units, chances[everywhere])
    members: Any = state.members.T.astype(np.float32)
    same_rows, same_columns = (cosines(sets, sets) > _ALIKE for sets in (members, chances))
    for first, second in np.argwhere(np.triu(same_rows | same_columns, 1)):
        if worth[first] > 0 and worth[second] > 0:
            state.members[:, first] |= state.members[:, second]
            state.levels[first] = np.maximum(state.levels[first], state.levels[second])
            worth[second] = 0
    kept = np.argsort(-worth, kind="stable")[: min(most, (worth > 0).sum())]
    state.keep(kept)


def merit(state: State, prior: BuffetPrior) -> float:
    """The log evidence for the state's features, with everything else integrated out roughly."""
    chances = expit(state.last_sweep.log_odds)
    doubt = (entr(chances) + entr(1 - chances)).sum()
    costs = state.costs.sum() + prior.cost(state.counts).sum()
    return float(state.last_sweep.log_weights.sum() + doubt - costs)


def _evidence(state: State, prior: BuffetPrior) -> Floats:
    """For each feature, the log odds of some rows having it: against none, and against all.

    A feature that every row might as well have is only a part of the base rates.
    """
    rates, log_odds = prior.next_rates(state.counts, concentration=1), state.last_sweep.log_odds
    sides = (log_odds, 1 - rates), (-log_odds, rates)
    return np.array([(np.logaddexp(0, odds) + np.log(share)).sum(axis=0) for odds, share in sides])


def _is_clear(state: State, prior: BuffetPrior) -> bool:
    """Whether the rows are equally active, and the features explain much of the data."""
    explained, left = _evidence(state, prior).min(axis=0).sum(), -state.last_sweep.log_weights.sum()
    return bool(not state.spread and explained > _CLEAR_SHARE * left)


def _without_features(cells: CellLists) -> State:
    """Base rates and activities that match the sums of the columns and of the rows."""
    frequencies = cells.frequencies()
    rates, expected = -np.log1p(-frequencies), frequencies.sum() - cells.gaps() @ frequencies
    activity = grids.nearest(ACTIVITIES, (np.diff(cells.starts) + 2) / (expected + 2))
    bands = np.unique(np.log2(frequencies).astype(int), return_inverse=True)[1]
    return State(
        cells=cells,
        bands=bands,
        members=np.zeros((cells.n_rows, 0), bool),
        levels=np.zeros((0, cells.n_columns), np.uint8),
        base=grids.nearest(BASE_RATES, rates),
        law=grids.broad_law(rates.mean()),
        activity=activity,
        shares=np.tile(grids.WEIGHT_COUNTS / grids.WEIGHT_COUNTS.sum(), (bands.max() + 1, 1)),
        spread=max(int(grids.SPREADS.searchsorted(np.std(activity) * grids.STEP)) - 1, 1),
    )


def _rows_differ(state: State, rng: np.random.Generator) -> bool:
    """Whether a sample of the rows is predicted better with an activity for each than without."""
    cells = state.cells
    rows = rng.permutation(cells.n_rows)
    rows = rows[: np.diff(cells.starts)[rows].cumsum().searchsorted(_JUDGING_ONES) + 1]
    ones, gaps = cells.ones()[rows].tocoo(), cells.gaps()[rows].tocoo()
    weights, base, members = WEIGHTS[state.levels], BASE_RATES[state.base], state.members[rows]
    in_zeros = members @ weights.sum(axis=1) + base.sum()
    for stored in (gaps, ones):
        rates = (
            np.einsum("ik,ki->i", members[stored.row], weights[:, stored.col]) + base[stored.col]
        )
        in_zeros -= np.bincount(stored.row, rates, len(rows))
    fits = np.column_stack(
        [
            np.bincount(ones.row, np.log(-np.expm1(-size * rates)), len(rows)) - size * in_zeros
            for size in ACTIVITIES
        ]
    )
    apart = logsumexp(fits + grids.ACTIVITY_LOG_PRIORS[state.spread], axis=1).sum()
    return bool(apart > fits.sum(axis=0).max())


def _from_components(cells: CellLists, most: int, rng: np.random.Generator) -> Flags:
    """Sets of rows from independent components: if features seldom overlap, their OR is a sum."""
    share = cells.frequencies()
    scale = 1 / np.sqrt(share * (1 - share) + share.mean() / 2)
    values = (cells.ones() * scale + cells.gaps() * (share * scale)).astype(np.float32).tocsr()
    if share.mean() > 0.05 and np.prod(values.shape) <= _MOST_DENSE_CELLS:
        values = values.toarray() - (share * scale).astype(np.float32)
    white = whitened(values, most + LOOK_AHEAD, spare=1, rng=rng)
    # In clean data the overlaps stand above the noise too, so only the strong components are used.
    sources = independent(white[:, : n_strong(white, values)], skewness, rng)
    return two_means(sources * np.sign(np.sum((values.T @ sources) ** 3, axis=0)))


def _from_misfits(state: State, n_new: int, rng: np.random.Generator) -> Flags:
    """For each of some columns, the rows in which a 1 comes as a surprise."""
    cells, share = state.cells, state.cells.frequencies()
    chances = (1 - share) * np.sqrt(share)
    seeds = rng.choice(cells.n_columns, n_new, p=chances / chances.sum())
    surprise = cells.ones(1 / (1 - state.last_sweep.silence + share[cells.columns] / 10))[:, seeds]
    return surprise.toarray() > surprise.max(axis=0).toarray() / 4
