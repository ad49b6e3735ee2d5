"""Data with known features, and how well a fit recovered them. The benchmarks use these too."""

import numpy as np
from scipy.special import ndtri


def sums(
    rng,
    n_rows=5000,
    n_columns=100,
    n_features=20,
    density=0.2,
    noise=0.5,
    together=0.0,
    alike=0.0,
    missing=0.0,
):
    """X = ZA + noise, and Z.

    `together` correlates the columns of Z (through a Gaussian copula), and `alike` the rows of A.
    """
    members = _correlated(rng, (n_rows, n_features), together) < ndtri(density)
    loadings = _correlated(rng, (n_columns, n_features), alike).T
    data = members @ loadings + noise * rng.standard_normal((n_rows, n_columns))
    return hide(rng, data, missing), members


def shapes(rng, n_rows=1000, noise=0.5):
    """Images of 6 × 6 pixels with a shape in each corner half of the time, and Z."""
    corners = ["010111010", "111101111", "100110111", "111010010"]
    images = np.zeros((4, 6, 6))
    for index, pixels in enumerate(corners):
        top, left = 3 * (index // 2), 3 * (index % 2)
        images[index, top : top + 3, left : left + 3] = np.array(list(pixels), float).reshape(3, 3)
    members = rng.random((n_rows, 4)) < 0.5
    return members @ images.reshape(4, 36) + noise * rng.standard_normal((n_rows, 36)), members


def factors(rng, n_rows=1000, n_columns=50, n_features=10, density=0.2, noise=0.5):
    """X = (Z∘S)A + noise, Z∘S, and X without its noise."""
    shape = n_rows, n_features
    weights = (rng.random(shape) < density) * rng.standard_normal(shape)
    clean = weights @ rng.standard_normal((n_features, n_columns))
    return clean + noise * rng.standard_normal(clean.shape), weights, clean


def unions(rng, n_rows=2000, n_columns=200, n_features=10, density=0.2, added=0.1, lost=0.1):
    """The Boolean product of Z and U with some cells flipped, Z, and the product itself."""
    members = rng.random((n_rows, n_features)) < density
    clean = members.astype(float) @ (rng.random((n_features, n_columns)) < density) > 0
    flipped = rng.random(clean.shape) < np.where(clean, lost, added)
    return (clean ^ flipped).astype(float), members, clean


def hide(rng, data, share):
    """`data` with a random share of its cells missing."""
    return np.where(rng.random(data.shape) < share, np.nan, data)


def correlations(truth, found):
    """Planted × found features. A constant column correlates with nothing."""
    centred = [codes - codes.mean(axis=0) for codes in (truth, found)]
    planted, fitted = (
        codes / np.maximum(np.linalg.norm(codes, axis=0), 1e-12) for codes in centred
    )
    return planted.T @ fitted


def n_matched(truth, found):
    """How many planted features have a match with correlation above 0.9."""
    return int((correlations(truth, found).max(axis=1) > 0.9).sum())


def is_exact(truth, found):
    """Whether every planted feature is matched, and no extra one covers 2% of the rows."""
    extra = np.delete(found, correlations(truth, found).argmax(axis=1), axis=1)
    return n_matched(truth, found) == truth.shape[1] and not (extra.mean(axis=0) >= 0.02).any()


def _correlated(rng, shape, correlation):
    common = rng.standard_normal((shape[0], 1))
    return np.sqrt(correlation) * common + np.sqrt(1 - correlation) * rng.standard_normal(shape)
