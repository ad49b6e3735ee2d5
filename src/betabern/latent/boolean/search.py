"""Finding where to start a chain of the Boolean model.

These moves are greedy, so they serve before sampling starts and after it ends, never during it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, logit, rel_entr

from betabern.common.checks import Ints
from betabern.latent.boolean.bits import PackedMatrix, Words, count, pack, unpack
from betabern.latent.boolean.model import sweep_fixed
from betabern.latent.boolean.state import Binary, State, cover
from betabern.latent.chains import Checkpoint
from betabern.latent.compiled import Flags
from betabern.latent.directions import (
    LOOK_AHEAD,
    independent,
    log_cosh,
    n_strong,
    skewness,
    two_means,
    whitened,
)
from betabern.latent.encoding import Dice
from betabern.processes.buffet_prior import BuffetPrior

_MOST_ROUNDS = 40
_PATIENCE = 3
_MOST_DENSE_CELLS = 5 * 10**7


class Mode(NamedTuple):
    """A state, and its log posterior density up to a constant."""

    state: State
    merit: float


def search(
    data: Binary, prior: BuffetPrior, most: int, rng: np.random.Generator, checkpoint: Checkpoint
) -> State:
    """Seed features where ones are unexplained, and drop others, while that finds better modes."""
    n_rows, n_columns = len(data.rows.ones), len(data.columns.ones)
    empty = State(data, np.zeros((n_rows, 0), bool), np.zeros((0, n_columns), bool))
    best = climb(empty, prior, most)

    def better(start: State) -> Mode:
        checkpoint()
        return max(best, climb(start, prior, most), key=lambda mode: mode.merit)

    for start in _from_components(data, most, rng):
        best = better(start)
    failures = 0
    for _ in range(_MOST_ROUNDS):
        before = best.merit
        best = better(_seeded(best.state, most, rng, checkpoint))
        for feature in _entangled(best.state, rng):
            best = better(best.state.keeping(np.arange(len(best.state.patterns)) != feature))
        failures = 0 if best.merit > before + 1 + 0.005 * n_rows else failures + 1
        if failures == _PATIENCE:
            break
    return best.state


def climb(state: State, prior: BuffetPrior, most: int) -> Mode:
    """A mode nearby, with at most `most` features and none that lowers the merit."""
    for _ in range(3):
        density, channel = state.mean_rates()
        state = state.with_new_patterns(density, channel, rng=None)
        members, odds = state.members.copy(), logit(prior.next_rates(state.counts, 1))
        dice = Dice.loaded(len(members))
        sweep_fixed(state.data.rows, members, state.patterns, odds, channel, np.ones(1), dice)
        state = replace(state, members=members)
        state = state.keeping((state.counts > 1) & (state.patterns.sum(axis=1) > 1))
        merits = state.merits(prior)
        while len(state.patterns) > most or merits[-1] < merits.max():
            state = state.keeping(np.arange(len(state.patterns)) != merits[:-1].argmax())
            merits = state.merits(prior)
    return Mode(state, float(merits[-1]))


def _from_components(data: Binary, most: int, rng: np.random.Generator) -> Iterator[State]:
    """Starts from independent components: where features seldom overlap, their OR is a sum."""
    ones = data.ones.astype(np.float32)
    share = ones.mean(axis=0)
    values = ones * (1 / np.sqrt(share * (1 - share) + share.mean() / 2 + 1e-9)).astype(np.float32)
    is_quicker_dense = share.mean() > 0.05 and np.prod(ones.shape) <= _MOST_DENSE_CELLS
    values = values.toarray() if is_quicker_dense else values.tocsr()
    white = whitened(values, most + LOOK_AHEAD, spare=1, rng=rng)
    # In clean data the overlaps stand above the noise too, so the strong components go first.
    strong = n_strong(white, values)
    trials = [(strong, skewness), (strong, log_cosh)]
    if white.shape[1] > strong + 2:
        trials.append((white.shape[1], skewness))
    for rank, contrast in trials:
        sources = independent(white[:, :rank], contrast, rng)
        loadings = ones.T @ sources
        signs = np.sign(np.sum(loadings**3, axis=0))
        yield State(data, two_means(sources * signs), two_means(loadings * signs).T)


def _entangled(state: State, rng: np.random.Generator, most: int = 4) -> Ints:
    """A few features, last first, whose rows or columns lie mostly within another's.

    Such a feature is often a piece of the other, which would grow if it were gone.
    """
    nested = np.zeros(len(state.patterns), bool)
    for sets in (state.members.T.astype(np.float32), state.patterns.astype(np.float32)):
        shared = sets @ sets.T
        nested |= (shared > 0.7 * shared.diagonal()).sum(axis=0) > 1
    return np.sort(rng.permutation(np.flatnonzero(nested))[:most])[::-1]


def _seeded(state: State, most: int, rng: np.random.Generator, checkpoint: Checkpoint) -> State:
    """The state with more features, each a block of uncovered cells that is rich in ones."""
    members, patterns = list(state.members.T), list(state.patterns)
    by_row = _uncovered(state.data.rows, state.members, state.patterns)
    by_column = _uncovered(state.data.columns, state.patterns.T, state.members.T)
    background = state.mean_rates()[1].uncovered
    for _ in range(min(len(patterns) // 2 + 4, most - len(patterns))):
        checkpoint()
        unexplained = count(by_column.ones)
        if not unexplained.any():
            break
        seed = rng.choice(len(unexplained), p=unexplained / unexplained.sum())
        rows = unpack(by_column.ones[seed], len(by_row.ones))
        for _ in range(4):
            columns = _richest(by_column, pack(rows[None]), background)
            rows = _richest(by_row, pack(columns[None]), background)
        for side, lines, across in ((by_row, rows, columns), (by_column, columns, rows)):
            for cells in side:
                cells[lines] &= ~pack(across[None])
        members.append(rows)
        patterns.append(columns)
    if not patterns:
        return state
    return State(state.data, np.column_stack(members), np.array(patterns))


def _uncovered(cells: PackedMatrix, members: Flags, patterns: Flags) -> PackedMatrix:
    bare = ~cover(cells, members, patterns)[0]
    return PackedMatrix(cells.ones & bare, cells.zeros & bare)


def _richest(cells: PackedMatrix, across: Words, background: float) -> Flags:
    """The lines that, where they cross `across`, make the block least like the background."""
    ones, zeros = (count(side & across) for side in cells)
    excess = (ones - background * (ones + zeros)) / np.sqrt(ones + zeros + 1)
    order = np.argsort(-excess)
    hits, size = ones[order].cumsum(), (ones + zeros)[order].cumsum()
    surprise = rel_entr(hits, size * background) + rel_entr(size - hits, size * (1 - background))
    taken = np.arange(1, len(order) + 1)
    merit = surprise * (hits > size * background) + betaln(taken + 1, len(order) - taken + 1)
    last = 1 + merit[1:].argmax() if len(order) > 1 else 0
    return excess >= excess[order[last]]
