"""Which features a row has, given a fitted model.

Each row gets a short Gibbs chain of its own, which starts at the prior and raises the likelihood
to a power, the heat, that grows to 1. The chain's random numbers come from a fixed table, at a
place that the row's values decide. So a row's result is the same on every call, whatever other
rows come with it.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from betabern.common.checks import Floats, Ints
from betabern.latent.compiled import Flags

_TABLE_SIZE = 2**18
_AVERAGED_SWEEPS = 30
_PREDICTING_SWEEPS = 8


class RandomTables(NamedTuple):
    """Tables of random numbers, and the place in them that each row has reached."""

    logistics: Floats
    normals: Floats
    places: Ints

    @classmethod
    def at(cls, places: Sequence[int] | Ints) -> RandomTables:
        """Tables read from these places, which may be any whole numbers."""
        return cls(*_tables(), np.asarray(places, np.int64) % _TABLE_SIZE)

    @classmethod
    def of(cls, rows: Any) -> RandomTables:
        """Tables read from a place that each row's values decide."""
        return cls.at([zlib.crc32(row) for row in rows[0]])

    @classmethod
    def greedy(cls, n_rows: int) -> RandomTables:
        """Tables of zeros, with which a sweep always picks the likeliest value."""
        return cls(np.zeros(1), np.zeros(1), np.zeros(n_rows, np.int64))


class Model(Protocol):
    """A finite set of features. A row's codes are its memberships, or its weights."""

    @property
    def loadings(self) -> Any:
        """Features × columns."""

    @property
    def rates(self) -> Floats:
        """The prior probability that a row has each feature."""

    def keeping(self, features: Flags) -> Model:
        """The model with these features only. The others become part of its noise."""

    def sharpness(self) -> float:
        """About the most that one feature changes a row's log-likelihood."""

    def prepare(self, block: Any) -> Any:
        """Rows of data as the tuple that `sweep` reads. Its first array tells the rows apart."""

    def sweep(
        self, rows: Any, codes: Floats, heats: Floats, randoms: RandomTables
    ) -> tuple[Floats, Floats]:
        """Update `codes` once at each heat.

        Returns the last sweep's log odds of each membership, and each row's log weight in
        annealed importance sampling.
        """

    def escape(self, rows: Any, codes: Floats, randoms: RandomTables) -> Floats:
        """For each row these codes, or likelier ones that a sweep would not reach."""

    def signal(self, codes: Floats) -> Floats:
        """The rows that these codes give, without noise."""

    def observe(self, rows: Any, codes: Floats, cells: tuple[Ints, Ints]) -> tuple[Floats, Floats]:
        """The mean and variance of a fresh observation of these cells."""


def memberships(model: Model, block: Any) -> Floats:
    """The probability that each row has each feature."""
    return _averages(model, model.prepare(block))[0]


def encode(model: Model, block: Any) -> Floats:
    """The likeliest codes that lie near each row's posterior mean."""
    rows = model.prepare(block)
    chances, means = _averages(model, rows)
    codes = np.where(chances > 0.5, means, 0.0)
    model.sweep(rows, codes, np.ones(10), RandomTables.greedy(len(codes)))
    return codes


def log_evidence(model: Model, block: Any) -> Floats:
    """Each row's log probability with its codes integrated out, by annealed importance sampling."""
    rows = model.prepare(block)
    codes = np.zeros((block.shape[0], len(model.rates)))
    return model.sweep(rows, codes, _heats(model, 600, coldest=0.01), RandomTables.of(rows))[1]


def denoise(models: Sequence[Model], block: Any) -> Floats:
    """The posterior mean of the signal."""
    total = sum(model.signal(codes) for model, codes in _draws(models, models[0].prepare(block)))
    return np.asarray(total) / (len(models) * _PREDICTING_SWEEPS)


def predict(models: Sequence[Model], block: Any) -> Floats:
    """Missing cells, row by row, × (mean, standard deviation) of an observation of each."""
    rows, cells = models[0].prepare(block), (block != block).nonzero()
    mean, spread = np.zeros((2, len(cells[0])))
    for count, (model, codes) in enumerate(_draws(models, rows), start=1):
        expected, variance = model.observe(rows, codes, cells)
        # Welford's update, which keeps its digits where the mean dwarfs the spread.
        surprise = expected - mean
        mean += surprise / count
        spread += surprise * (expected - mean) + variance
    return np.stack([mean, np.sqrt(spread / count)], axis=-1)


def annealed(model: Model, rows: Any, randoms: RandomTables, n_heats: int) -> Floats:
    """The codes at the end of a chain that goes from the prior to the posterior."""
    codes = np.zeros((len(rows[0]), len(model.rates)))
    model.sweep(rows, codes, _heats(model, n_heats, coldest=2), randoms)
    return codes


def _draws(models: Sequence[Model], rows: Any) -> Iterator[tuple[Model, Floats]]:
    randoms = RandomTables.of(rows)
    for model in models:
        for codes, _ in _samples(model, rows, randoms, 16, _PREDICTING_SWEEPS):
            yield model, codes


def _averages(model: Model, rows: Any) -> tuple[Floats, Floats]:
    """The posterior means of the memberships and of the codes."""
    chances, means = np.zeros((2, len(rows[0]), len(model.rates)))
    for codes, log_odds in _samples(model, rows, RandomTables.of(rows), 60, _AVERAGED_SWEEPS):
        chances += expit(log_odds)
        means += codes
    return chances / _AVERAGED_SWEEPS, means / _AVERAGED_SWEEPS


def _samples(
    model: Model, rows: Any, randoms: RandomTables, n_heats: int, n_samples: int
) -> Iterator[tuple[Floats, Floats]]:
    codes = model.escape(rows, annealed(model, rows, randoms, n_heats), randoms)
    for _ in range(n_samples):
        yield codes, model.sweep(rows, codes, np.ones(1), randoms)[0]


def _heats(model: Model, n_heats: int, coldest: float) -> Floats:
    """0, then a geometric climb to 1 from where a feature is worth `coldest` in log-likelihood."""
    return np.append(0, np.geomspace(coldest / max(model.sharpness(), 2 * coldest), 1, n_heats))


@cache
def _tables() -> tuple[Floats, Floats]:
    rng = np.random.default_rng(0)
    return rng.logistic(size=_TABLE_SIZE), rng.standard_normal(_TABLE_SIZE)
