"""Diversity at any size or coverage, and in the limit, with bootstrap intervals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import (
    Floats,
    Ints,
    Seed,
    as_counts,
    as_one_level,
    require,
)
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import interval_headings
from betabern.common.words import Words
from betabern.discovery.classical.bootstrap import Bootstrap
from betabern.discovery.classical.hill import hill_at, hill_at_coverage
from betabern.discovery.classical.rarefaction import as_coverages, as_sizes, coverage_at, size_at
from betabern.discovery.classical.richness import normal_quantile, richness
from betabern.discovery.classical.spectra import Sample, Spectra, spectrum_of, words_of
from betabern.incidence.abundance import AbundanceSpectrum

ORDER_NAMES = ("richness", "Shannon", "Simpson")


@dataclass(frozen=True, repr=False, eq=False)
class Rarefaction(Result):
    """Hill numbers along the curve of discovery. The intervals leave out error in the model.

    Attributes:
        n_units: The units in hand: smaller sizes are rarefied, larger ones extrapolated.
        orders: The orders of the Hill numbers.
        sizes: Numbers of units.
        coverage: The sample coverage at each size.
        coverage_low, coverage_high: Its interval, which is a point where the coverage was given.
        diversity: The Hill numbers, orders × sizes.
        low, high: Their intervals.
        level: The level of the intervals.
        words: What output calls the units.
    """

    n_units: int
    orders: Ints
    sizes: Floats
    coverage: Floats
    coverage_low: Floats
    coverage_high: Floats
    diversity: Floats
    low: Floats
    high: Floats
    level: float
    words: Words

    def table(self) -> Table:
        side = np.sign(self.sizes - self.n_units).astype(int) + 1
        methods = np.array(["rarefaction", "observed", "extrapolation"])[side]
        shares = {
            name: np.tile(getattr(self, name), len(self.orders))
            for name in ("coverage", "coverage_low", "coverage_high")
        }
        return Table(
            {
                "order": self.orders.repeat(len(self.sizes)),
                "units": np.tile(self.sizes, len(self.orders)),
                "method": methods.tolist() * len(self.orders),
                "diversity": self.diversity.ravel(),
                "low": self.low.ravel(),
                "high": self.high.ravel(),
                **shares,
            },
            headings={
                **interval_headings(self.level),
                "units": self.words.units,
                "coverage_low": "low",
                "coverage_high": "high",
            },
            formats=dict.fromkeys(shares, ".2%"),
        )


@dataclass(frozen=True, repr=False, eq=False)
class Diversity(Result):
    """Hill numbers of order 0, 1 and 2: the entries of each array.

    Attributes:
        observed: In the units in hand.
        estimate: In the whole population.
        se: The standard error of the estimate.
        low, high: Its interval, never below the observed value.
        level: The level of the intervals.
    """

    observed: Floats
    estimate: Floats
    se: Floats
    low: Floats
    high: Floats
    level: float

    def table(self) -> Table:
        values = {
            name: getattr(self, name) for name in ("observed", "estimate", "se", "low", "high")
        }
        return Table(
            {"order": np.arange(3), "diversity": list(ORDER_NAMES), **values},
            headings=interval_headings(self.level),
        )


def rarefy(
    data: Sample,
    sizes: ArrayLike | None = None,
    *,
    coverage: ArrayLike | None = None,
    orders: ArrayLike = 0,
    level: float = 0.95,
    replicates: int = 100,
    rng: Seed = 0,
) -> Rarefaction:
    """Rarefy or extrapolate Hill numbers to given sizes, or to given sample coverages.

    Args:
        data: The units in hand, or a sample of individuals.
        sizes: Numbers of them. By default up to 40 sizes, from 1 to twice those in hand.
        coverage: Sample coverages, in place of sizes.
        orders: 0 (the number of features), 1 (Shannon), 2 (Simpson), or several.
        level: The level of the intervals.
        replicates: How many bootstrap samples give their standard errors.
        rng: Their seed.

    >>> from betabern import Incidence
    >>> data = Incidence.from_counts([4, 2, 1, 1, 1], n_units=4)
    >>> rarefy(data, [2, 4, 8], orders=[0, 2]).diversity.round(2).tolist()
    [[3.33, 5.0, 6.86], [2.96, 3.52, 3.89]]
    """
    return rarefy_with(Bootstrap.of(data, replicates, rng), sizes, coverage, orders, level)


def rarefy_with(
    bootstrap: Bootstrap,
    sizes: ArrayLike | None,
    coverage: ArrayLike | None,
    orders: ArrayLike,
    level: float,
) -> Rarefaction:
    """`rarefy`, with replicates that were already drawn."""
    sample, level = bootstrap.sample, as_one_level(level)
    wanted = np.ravel(as_counts(orders, "orders"))
    require(wanted <= 2, wanted, "orders", "0, 1 or 2")
    if sizes is not None and coverage is not None:
        raise InputError("Both sizes and coverage are given, but each fixes the other. Give one.")

    def numbers(spectra: Spectra, at: Floats) -> Floats:
        found = [hill_at(spectra, order, at) for order in wanted.tolist()]
        return np.stack([*found, coverage_at(spectra, at)], axis=1)

    if coverage is None:
        points = _default_sizes(sample.n_units) if sizes is None else as_sizes(sizes).ravel()
        values = numbers(sample, points)[0]
        errors = bootstrap.errors(lambda some: numbers(some, points), values)
    else:
        targets = as_coverages(coverage).ravel()
        points = size_at(sample, targets)[0]
        values = numbers(sample, points)[0]
        errors = np.zeros(values.shape)
        errors[:-1] = bootstrap.errors(
            lambda some: hill_at_coverage(some, wanted, targets), values[:-1]
        )
    reach = normal_quantile(level) * errors
    low, high = _below(values, reach).clip(0), values + reach
    # More units cannot show fewer features than those in hand.
    floor = sample.n_features * np.outer(wanted == 0, points > sample.n_units)
    if isinstance(spectrum_of(bootstrap.data), AbundanceSpectrum):  # one individual is one feature
        floor = np.maximum(floor, values[:-1].clip(max=1))
    shares = (values[-1], low[-1], high[-1].clip(max=1))
    hills = (values[:-1], np.maximum(low[:-1], floor), high[:-1])
    return Rarefaction(
        sample.n_units, wanted, points, *shares, *hills, level, words_of(bootstrap.data)
    )


def diversity(
    data: Sample, *, level: float = 0.95, replicates: int = 100, rng: Seed = 0
) -> Diversity:
    """Hill numbers of order 0, 1 and 2, as observed and as estimated for the whole population.

    Order 0 is Chao's, with its own interval; the others have bootstrap intervals, as in `rarefy`.

    >>> from betabern import Incidence
    >>> diversity(Incidence.from_counts([4, 2, 1, 1, 1], n_units=4)).estimate.round(2).tolist()
    [8.38, 6.25, 4.34]
    """
    return diversity_with(Bootstrap.of(data, replicates, rng), level)


def diversity_with(bootstrap: Bootstrap, level: float) -> Diversity:
    """`diversity`, with replicates that were already drawn."""
    chao, sample = richness(bootstrap.data, level), bootstrap.sample

    def numbers(spectra: Spectra, size: float = np.inf) -> Floats:
        return np.hstack([hill_at(spectra, order, np.array([size])) for order in range(3)])

    observed, estimate = numbers(sample, float(sample.n_units))[0], numbers(sample)[0]
    errors = bootstrap.errors(numbers, estimate)
    reach = normal_quantile(chao.level) * errors
    low, high = np.maximum(_below(estimate, reach), observed), estimate + reach
    errors[0], (low[0], high[0]) = chao.chao_se, chao.chao_interval
    return Diversity(observed, estimate, errors, low, high, chao.level)


def _default_sizes(n_units: int) -> Floats:
    halves = np.linspace(min(n_units, 1), n_units, 20), np.linspace(n_units, 2 * n_units, 21)
    return np.unique(np.concatenate(halves).round())


def _below(values: Floats, reach: Floats) -> Floats:
    """values − reach, but −∞ rather than NaN where both are infinite."""
    return np.where(np.isfinite(reach), values, 0) - reach
