"""Factors that nearly every row has are known only up to a rotation. This picks a simple one."""

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.latent.factors.state import State

_MOST_TURNS = 200


def rotate(state: State, features: Ints, rank: int) -> None:
    """Replace these features by the leading `rank` axes of their signal, turned by varimax."""
    weights, loadings = state.weights[:, features], state.loadings[features]
    means, n_rows = weights.mean(axis=0), len(weights)
    basis, triangle = np.linalg.qr(weights - means)
    left, sizes, axes = np.linalg.svd(triangle @ loadings, full_matrices=False)
    rank = min(rank, (sizes > 1e-8 * sizes[0]).sum())
    principal = sizes[:rank, None] * axes[:rank] / np.sqrt(n_rows)
    turn = varimax(principal)
    turn = turn[np.argsort(-np.square(turn @ principal).sum(axis=1))]
    state.drop(np.isin(np.arange(len(state.loadings)), features))
    state.offset, state.residual = (
        state.offset + means @ loadings,
        state.residual - means @ loadings,
    )
    state.add(np.sqrt(n_rows) * basis @ left[:, :rank] @ turn.T, turn @ principal)


def varimax(loadings: Floats) -> Floats:
    """The rotation R that maximises the sum, over the rows of R · loadings, of var(row²)."""
    turn, best = np.eye(len(loadings)), 0.0
    for _ in range(_MOST_TURNS):
        turned = turn @ loadings
        slope = turned * (turned**2 - np.square(turned).mean(axis=1, keepdims=True))
        # The added multiple of the present rotation keeps two factors from swinging for ever.
        pull = slope @ loadings.T
        left, sizes, right = np.linalg.svd(pull + np.linalg.norm(pull) / 4 * turn)
        turn, before, best = left @ right, best, sizes.sum()
        if abs(best - before) <= 1e-9 * best:
            break
    return turn
