"""Ways to a row's likeliest memberships that single flips do not take.

Both kernels work on residuals whose noise has variance 1, and keep them up to date.
"""

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.compiled import Flags, add, kernel, project

_MOST_RELAXING_SWEEPS = 30
_MOST_SWAPPING_SWEEPS = 5


@kernel
def relax(residual: Floats, seen: Flags, codes: Floats, loadings: Floats) -> None:
    """Least squares with every code between 0 and 1, by coordinate descent."""
    precision = np.empty(residual.shape[1])
    for row in range(len(residual)):
        left, own = residual[row], codes[row]
        for column in range(len(left)):
            precision[column] = seen[row, column]
        for _ in range(_MOST_RELAXING_SWEEPS):
            moved = 0.0
            for feature in range(len(own)):
                pull, norm = project(left, loadings[feature], precision)
                change = min(max(pull / (norm + 1e-12), -own[feature]), 1 - own[feature])
                if change:
                    add(left, -change, loadings[feature])
                    own[feature] += change
                    moved += abs(change)
            if moved < 0.02:
                break


@kernel
def swap(
    residual: Floats, seen: Flags, codes: Floats, loadings: Floats, prior_log_odds: Floats
) -> None:
    """Trade each feature of a row for the best other one, or for none, and add any that pays."""
    precision, n_features = np.empty(residual.shape[1]), len(loadings)
    for row in range(len(residual)):
        left, own = residual[row], codes[row]
        for column in range(len(left)):
            precision[column] = seen[row, column]
        for _ in range(_MOST_SWAPPING_SWEEPS):
            changed = False
            for old in range(-1, n_features):  # -1 gives up nothing
                if old >= 0:
                    if not own[old]:
                        continue
                    own[old] = 0.0
                    add(left, 1.0, loadings[old])
                best, most = -1, 0.0
                for new in range(n_features):
                    if not own[new]:
                        pull, norm = project(left, loadings[new], precision)
                        gain = prior_log_odds[new] + pull - norm / 2
                        if gain > most:
                            best, most = new, gain
                if best >= 0:
                    own[best] = 1.0
                    add(left, -1.0, loadings[best])
                changed |= best != old
            if not changed:
                break
