"""Where to look for features: principal components, turned to be independent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

from betabern.common.checks import Floats
from betabern.latent.compiled import Flags

Contrast = Callable[[Any], tuple[Floats, Floats]]

_SHUFFLES = 99
_MOST_UNMIXED_ROWS = 10_000

LOOK_AHEAD = 20
"""How many components past the limit on features to unmix; too few would give blends of them."""


def are_related(values: Floats) -> bool:
    """Whether centred columns are more correlated than they are once each has been shuffled.

    If not they are noise, however skewed or spiky, and a Gaussian model would only find features
    in their chance coincidences. Two columns can hold clusters and yet be uncorrelated.
    """
    if values.shape[1] < 3:
        return True
    rng = np.random.default_rng(0)
    standard = np.ascontiguousarray((values / np.linalg.norm(values, axis=0)).T, np.float32)

    def strength() -> float:
        return float(svds(standard, 1, tol=0.01, return_singular_vectors=False, rng=rng)[0])

    observed = strength()
    if observed < 1.0001:  # principal components, or the like: the test has nothing to go on
        return True
    for _ in range(_SHUFFLES):
        rng.permuted(standard, axis=1, out=standard)
        ratio = observed / strength()
        if not 1.005 < ratio < 1.25:
            break
    return ratio > 1.005


def whitened(values: Any, most: int, spare: int, rng: np.random.Generator) -> Floats:
    """The principal components that stand above the noise and `spare` more, with variance 1.

    `values` are dense or sparse, and their noise is about equal in every column.
    """
    n_rows, n_columns = values.shape
    rank = min(most + spare, n_rows - 1, n_columns)
    if n_columns <= min(n_rows, 1000) and not issparse(values):
        power, axes = np.linalg.eigh(values.T @ values)
        power, axes = power[::-1][:rank], axes[:, ::-1][:, :rank]
    else:
        seed = int(rng.integers(2**31))
        _, singular, axes = randomized_svd(values, rank, n_iter=4, random_state=seed)
        power, axes = singular**2, axes.T
    # Noise alone reaches the Marchenko–Pastur edge; its level is what larger components leave.
    rows, columns = n_rows - 1 - np.arange(rank), n_columns - np.arange(rank)
    level = ((values * values).sum() - power.cumsum() + power) / (rows * columns)
    above = power > level * (np.sqrt(rows) + np.sqrt(columns)) ** 2
    scores = values @ axes[:, : np.argmin(np.append(above, False)) + spare]
    scores -= scores.mean(axis=0)  # sparse values could not be centred before
    power, axes = np.linalg.eigh(scores.T @ scores)
    kept = np.flatnonzero(power > 1e-10 * power.max(initial=0))[::-1]
    return scores @ (axes[:, kept] * np.sqrt(n_rows / power[kept]))


def n_strong(white: Floats, values: Any) -> int:
    """How many components of standardised columns are beyond doubt.

    `whitened` keeps too many where the noise differs between columns, and unmixing them all would
    overfit. These outweigh a whole column, or come before the steepest fall in variance.
    """
    n_rows, n_columns = values.shape
    power = np.square(values.T @ white / n_rows).sum(axis=0)
    # A fall among the very last only shows that some columns are collinear.
    falls = np.append(1, power[:-1] / power[1:])[: 1 + n_columns * 3 // 4]
    return int(max(falls.argmax(), (power > (1 + np.sqrt(n_columns / n_rows)) ** 2).sum()))


def independent(
    white: Floats, contrast: Contrast, rng: np.random.Generator, n_steps: int = 25
) -> Floats:
    """`white` rotated by the fixed-point iteration of independent component analysis."""
    single = white.astype(np.float32)
    if len(single) > _MOST_UNMIXED_ROWS:
        single = rng.choice(single, _MOST_UNMIXED_ROWS, replace=False)
    turn = _orthogonal(rng.standard_normal((white.shape[1],) * 2))
    for _ in range(n_steps):
        slope, curvature = contrast(single @ turn.astype(np.float32))
        turn = _orthogonal(single.T @ slope / len(single) - turn * curvature)
    return white @ turn


def skewness(sources: Floats) -> tuple[Floats, Floats]:
    """The contrast that finds features present in few rows, or in nearly all."""
    return sources**2, np.zeros(sources.shape[1])


def log_cosh(sources: Floats) -> tuple[Floats, Floats]:
    """The contrast that finds symmetric features: sparse weights, or presence in half the rows."""
    slope = np.tanh(sources)
    return slope, 1 - np.einsum("ij,ij->j", slope, slope) / len(slope)


def two_means(sources: Floats) -> Flags:
    """Each column cut where most of its variance falls between the two sides."""
    ranked = np.sort(np.ascontiguousarray(sources.T), axis=1)
    below = np.arange(1, len(sources))
    sums = (ranked - ranked.mean(axis=1, keepdims=True)).cumsum(axis=1)[:, :-1]
    cuts = (sums**2 / (below * below[::-1])).argmax(axis=1) if len(below) else 0
    return np.ascontiguousarray(sources > ranked[np.arange(len(ranked)), cuts])


def spans_columns(gains: Floats, penalties: Floats) -> Flags:
    """Whether each feature earns its loadings outside the one column that it explains best.

    A feature of one column cannot be told from noise that is skewed or has heavy tails. Both
    arguments are log probabilities, features × columns. With two columns the test is too blunt.
    """
    net = gains - penalties
    return (net.sum(axis=1) > net.max(axis=1)) | (net.shape[1] < 3)


def cosines(these: Floats, those: Floats) -> Floats:
    """The cosine between each row of the one and each row of the other; 0 for a row of zeros."""
    lengths = np.outer(np.linalg.norm(these, axis=1), np.linalg.norm(those, axis=1))
    return these @ those.T / np.where(lengths, lengths, 1)


def _orthogonal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
