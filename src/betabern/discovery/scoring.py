"""How forecasts are scored: the splits of a data set, and the scores on the scale ln(1 + count)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, Ints, Seed
from betabern.incidence.data import Incidence

FEWEST_UNITS = 8


def random_splits(
    data: Incidence, rng: Seed = 0, repeats: int = 6, fewest: int = FEWEST_UNITS, more: int = 0
) -> Iterator[tuple[Incidence, int, int]]:
    """Pilots of 5%, 20% and 50%, each with the number of other units and their new features.

    With `more`, every pilot leaves out that many units.
    """
    generator, n_units = np.random.default_rng(rng), data.n_units
    for n in [n_units - more] if more else [n_units // 20, n_units // 5, n_units // 2]:
        for _ in range(repeats if n >= fewest else 0):
            pilot = data.take(generator.permutation(n_units)[:n])
            yield pilot, n_units - n, data.n_features - pilot.n_features


def ordered_splits(
    data: Incidence, fewest: int = FEWEST_UNITS, more: int = 0
) -> Iterator[tuple[Incidence, int, int]]:
    """The first 10% to 50% of the units, each with the new features in as many units again.

    With `more`, the pilots end before each of the last five stretches of that many units.
    """
    found, n_units = np.append(0, discovered(data)), data.n_units - data.unfinished
    for n in sorted({n_units - more * k if more else n_units * k // 10 for k in range(1, 6)}):
        if n >= fewest:
            yield data.take(np.arange(n)), more or n, int(found[n + (more or n)] - found[n])


def discovered(data: Incidence) -> Ints:
    """The number of features seen by each unit, in the given order."""
    return np.cumsum(data.by_rank[:, [0]].toarray().ravel())


def error(forecast: ArrayLike, truth: ArrayLike) -> Floats:
    """The distance from a forecast to the truth."""
    return np.abs(np.log1p(forecast) - np.log1p(truth))


def interval_score(low: ArrayLike, high: ArrayLike, truth: ArrayLike, level: float) -> Floats:
    """The interval's width, plus 2/(1 − level) times the distance by which it misses."""
    miss = error(np.clip(truth, low, high), truth)
    return error(high, low) + 2 / (1 - level) * miss
