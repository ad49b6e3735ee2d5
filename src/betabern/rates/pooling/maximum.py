"""The prior of greatest likelihood.

With the best coefficients at each strength s, the likelihood is a profile in λ = ln s alone, which
can have several peaks, and can rise toward either end. So it is scanned for every peak, and the
best of them is compared with s = ∞: complete pooling.
"""

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats, Ints
from betabern.rates.pooling.likelihood import Likelihood
from betabern.rates.pooling.newton import Summits, ascend

_TOLERANCE = 1e-10
_MOST_TERMS_SCANNED = 5000
_PILOT_ROWS = 1000
# ln(s/n) where the search ends, and where no double can tell the rows from binomial ones.
_SEARCH_END, _BINOMIAL = 14.0, 37.0
_SCAN = np.array([_SEARCH_END, 9, 6, 4, *np.arange(2.5, -41, -1)])
_WEAKEST_SCANNED = -3.0


def maximise(likelihood: Likelihood) -> tuple[Summits, NDArray[np.bool_]]:
    """The maximum for each table, and whether it is at complete pooling."""
    log_trials, tables = likelihood.log_most_trials, likelihood.tables
    start = first_guess(likelihood, log_trials + _BINOMIAL)
    best = ascend(likelihood.expand, tables, start, _TOLERANCE, held=-1)
    is_pooled = np.ones(len(tables), dtype=bool)
    tables = tables[(log_trials > 0) & (likelihood.n_successes > 0) & (likelihood.n_failures > 0)]
    if len(tables):
        tables, starts = _near_peaks(likelihood, tables, best.point)
    if not len(tables):
        return best, is_pooled
    ceiling = log_trials[tables] + _SEARCH_END
    peaks = ascend(likelihood.expand, tables, starts, _TOLERANCE, ceiling=ceiling)
    higher = np.flatnonzero(peaks.value > (best.value + best.rounding)[tables] + 10 * _TOLERANCE)
    falling = higher[np.argsort(-peaks.value[higher], kind="stable")]
    tables, highest = np.unique(tables[falling], return_index=True)
    best.put(tables, peaks.take(falling[highest]))
    is_pooled[tables] = False
    return best, is_pooled


def first_guess(likelihood: Likelihood, log_strength: Floats) -> Floats:
    """For each table, the point that gives every row the overall rate."""
    points = np.zeros((len(log_strength), likelihood.n_coefficients + 1))
    points[:, 0] = np.log((likelihood.n_successes + 0.5) / (likelihood.n_failures + 0.5))
    points[:, -1] = log_strength
    return points


def _near_peaks(likelihood: Likelihood, tables: Ints, pooled: Floats) -> tuple[Ints, Floats]:
    """For each peak in the profiles of `tables`, its table and a point near it."""
    is_large = likelihood.n_terms > _MOST_TERMS_SCANNED
    n_rows = likelihood.n_rows
    pilot = likelihood.subset(np.where(is_large, np.minimum(n_rows, _PILOT_ROWS), n_rows))
    grid = pilot.log_most_trials[tables, None] + _SCAN
    is_scanned = grid > _WEAKEST_SCANNED
    owners = tables[np.nonzero(is_scanned)[0]]
    starts = pooled[owners]
    starts[:, -1] = grid[is_scanned]
    scan = ascend(pilot.expand, owners, starts, 1e-3 * pilot.n_rows[owners], held=-1)
    # The scan runs toward weaker priors. A peak follows a point of negative slope if the next
    # has a positive one, or if there is no next.
    is_last = np.append(np.diff(owners) != 0, True)
    above = np.flatnonzero((scan.slope <= 0) & (is_last | np.append(scan.slope[1:] > 0, True)))
    below = above + ~is_last[above]
    nearest = np.where(scan.value[above] > scan.value[below], above, below)
    # A pilot may miss a slight peak.
    missed = np.setdiff1d(tables[is_large[tables]], owners[nearest])
    guesses = np.column_stack([pooled[missed, :-1], likelihood.log_most_trials[missed]])
    return np.append(owners[nearest], missed), np.vstack([scan.point[nearest], guesses])
