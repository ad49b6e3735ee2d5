"""Whether a feature ties columns together, or only stands in for their base rates.

On independent columns a feature can take over the ones of a single column, whose base rate then
falls to nothing. It looks indispensable, but a coin tossed afresh for each cell would do as well.
So each feature is compared with that coin.
"""

from typing import Any

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.latent.boolean.cells import CellLists
from betabern.latent.boolean.grids import WEIGHT_SILENCE, WEIGHTS
from betabern.latent.boolean.state import State
from betabern.latent.boolean.sweeps import log_hits
from betabern.latent.compiled import Flags, kernel


def gains_from_sharing(state: State, rates: Floats) -> Floats:
    """For each feature, the log-likelihood of one membership a row over that of one a cell.

    `rates` are the features' prior probabilities. This must follow `State.draw_rows`.
    """
    gains = np.empty(len(rates))
    for feature, rate in enumerate(rates):
        present, absent, by_cell = (
            _log_likelihoods(state, feature, 1 - share + share * WEIGHT_SILENCE)
            for share in (1, 0, rate)
        )
        by_row = np.logaddexp(np.log(rate) + present, np.log1p(-rate) + absent)
        gains[feature] = (by_row - by_cell).sum()
    return gains


def _log_likelihoods(state: State, feature: int, effect: Floats) -> Floats:
    """Each row's, up to a constant, if the feature multiplied the chance of a 0 by `effect`.

    That is a table of activities × weights.
    """
    levels, logs = state.levels[feature], np.log(effect)
    totals: Any = (logs @ np.bincount(levels, minlength=len(WEIGHTS)))[state.activity]
    factors = np.array([effect, effect / WEIGHT_SILENCE])
    _add_ones(
        *(state.cells, state.activity, state.last_sweep.silence),
        *(state.members[:, feature].copy(), levels, factors, logs, totals),
    )
    return totals


@kernel
def _add_ones(
    cells: CellLists,
    activity: Ints,
    silence: Floats,
    members: Flags,
    levels: Any,
    factors: Floats,
    logs: Floats,
    totals: Floats,
) -> None:
    """Correct `totals`, which took every cell for a 0, for the ones and the missing cells."""
    for row in range(len(totals)):
        start, end, now = cells.starts[row], cells.starts[row + 1], activity[row]
        ones = cells.columns[start:end]
        total = log_hits(silence[start:end], ones, levels, factors[int(members[row]), now])
        for stored in (ones, cells.gap_columns[cells.gap_starts[row] : cells.gap_starts[row + 1]]):
            for column in stored:
                total -= logs[now, levels[column]]
        totals[row] += total
