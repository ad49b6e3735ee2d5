"""`backtest`: how would past forecasts have done on these data?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from betabern.common.checks import Floats, Ints, Seed, as_count, require
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import interval_headings, percent
from betabern.discovery.backtests.scoring import (
    FEWEST_UNITS,
    error,
    interval_score,
    ordered_splits,
    random_picks,
    random_splits,
    thinned_splits,
)
from betabern.discovery.classical.good_toulmin import good_toulmin
from betabern.discovery.classical.rarefaction import expected_features
from betabern.discovery.forecasting import forecast
from betabern.discovery.models.copies import sets_of_copies
from betabern.discovery.models.effort import efforts_of
from betabern.discovery.models.prediction import interval_level, interval_of, quantile_of
from betabern.discovery.settings import Settings, checked_settings
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence
from betabern.incidence.pooling import pooled

_SMALLEST_PILOT = 3


@dataclass(frozen=True, repr=False, eq=False)
class Backtest(Result):
    """Forecasts from part of the units, beside what the others held. Each array has one a trial.

    Attributes:
        data: All the units.
        ordered: Whether each pilot was the start of the record, rather than a random pick.
        level: The level of the intervals.
        n_units: The units in the pilot.
        more: The units forecast.
        truth: The new features that they held.
        chao2: What Chao2 extrapolation forecast.
        good_toulmin: What the smoothed Good–Toulmin estimator forecast.
        draws: Draws × trials of betabern's forecast.
    """

    data: Incidence | Abundance
    ordered: bool
    level: float
    n_units: Ints
    more: Ints
    truth: Ints
    chao2: Floats
    good_toulmin: Floats
    draws: Floats

    @property
    def median(self) -> Floats:
        """Each trial's forecast."""
        return quantile_of(self.draws, 0.5)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The ends of each trial's interval."""
        return interval_of(self.draws, self.level)

    @property
    def errors(self) -> dict[str, float]:
        """Each method's mean distance from the truth, on the scale ln(1 + count)."""
        methods = {"betabern": self.median, "chao2": self.chao2, "good_toulmin": self.good_toulmin}
        return {name: float(error(values, self.truth).mean()) for name, values in methods.items()}

    @property
    def coverage(self) -> float:
        """How often the interval held the truth."""
        low, high = self.interval
        return float(np.mean((low <= self.truth) & (self.truth <= high)))

    @property
    def interval_score(self) -> float:
        """The interval's mean width, plus a penalty for each miss. Lower is better."""
        return float(interval_score(*self.interval, self.truth, self.level).mean())

    def sentence(self) -> str:
        """The result in words."""
        chao = chao_name(self.data)
        ours, chao2, toulmin = (f"{np.exp(value):,.2f}" for value in self.errors.values())
        trials, signs = len(self.truth), set(np.sign(self.median - self.truth))
        lean = ""
        if trials >= 4 and signs in ({-1}, {1}):
            lean = f" It was too {'high' if 1 in signs else 'low'} every time."
        rivals = f", against {chao2} for {chao} extrapolation and {toulmin} for Good–Toulmin"
        return (
            f"The {percent(self.level)} interval held the truth in {round(self.coverage * trials)} "
            f"of {trials} trials. The forecast was typically off by a factor of {ours}"
            f"{'' if np.isnan(self.chao2).any() else rivals}.{lean}"
        )

    def _method(self) -> str:
        words, picked = self.data.words, (_pooled_units(self.data) or self.data).words.units
        source = "the start of the record" if self.ordered else f"a random pick of {picked}"
        target = "what came next" if self.ordered else "the others"
        return f"Each trial forecasts, from {source}, the new {words.features} in {target}."

    def table(self) -> Table:
        (low, high), words = self.interval, self.data.words
        return Table(
            {
                "units": self.n_units,
                "more": self.more,
                "truth": self.truth,
                "median": self.median,
                "low": low,
                "high": high,
                "chao2": self.chao2,
                "good_toulmin": self.good_toulmin,
            },
            lead=(self.data.summary(), *self.data.notes, self._method()),
            notes=(
                self.sentence(),
                f"The trials share {words.units}, so they tend to hit or miss together.",
            ),
            headings={"units": words.units, "median": "forecast", "chao2": chao_name(self.data)}
            | {"good_toulmin": "Good–Toulmin"}
            | interval_headings(self.level),
            formats=dict.fromkeys(("chao2", "good_toulmin"), ",.0f"),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.data.to_dict(),
            "ordered": self.ordered,
            "level": self.level,
            "errors": self.errors,
            "coverage": self.coverage,
            "interval_score": self.interval_score,
            "trials": self.table().records(),
            "summary": self.sentence(),
        }


def chao_name(data: Incidence | Abundance) -> str:
    """What Chao's estimator is called for these data."""
    return "Chao1" if isinstance(data, Abundance) else "Chao2"


def backtest(
    data: Incidence | Abundance,
    *,
    more: int | None = None,
    ordered: bool | None = None,
    level: float = 0.9,
    repeats: int = 6,
    rng: Seed = 0,
    **options: Any,
) -> Backtest:
    """Forecast held-out units from the rest, beside Chao2 extrapolation and Good–Toulmin.

    Args:
        data: The units, with the features of each, or a sample of individuals. One that was pooled
            from enough units is split by them.
        more: How many units each trial forecasts. By default pilots are random picks of 5%, 20% and
            50% that forecast all the others, or in time order the first 10% to 50% that forecast as
            many units again.
        ordered: Whether the units are in time order. By default, whether they are dates.
        level: The level of the intervals.
        repeats: How many random pilots of each size.
        rng: Their seed.
        options: `model`, `pool_size` and `effort`, as for `forecast`. Each trial is told the
            effort of the units that it forecasts.
    """
    settings = checked_settings(data, ordered=ordered, **options)
    if settings.min_count != 1:
        raise InputError(
            "A backtest cannot check a fit with --min-count: the new features that it forecasts "
            "are mostly the rare ones that were filtered out, or that cannot be trusted."
        )
    level, repeats = interval_level(level), as_count(repeats, "repeats", least=1)
    if data.n_units < 2 * _SMALLEST_PILOT:
        raise InputError(
            f"The data have {data.words.count_units(data.n_units)}, but a backtest needs "
            f"{2 * _SMALLEST_PILOT}: half to forecast from and half to check."
        )
    usable = data.n_units - (isinstance(data, Incidence) and data.unfinished)
    fewest = min(FEWEST_UNITS, usable // 2)
    ahead, most = 0 if more is None else as_count(more, "--more", least=1), usable - fewest
    require(ahead <= most, ahead, "--more", f"at most {most:,}, to leave a pilot of {fewest}")

    trials = []
    for pilot, horizon, truth, efforts in _splits(data, settings, rng, repeats, fewest, ahead):
        spectrum, n = pilot.spectrum, pilot.n_units
        if not pilot.n_features or n < 2:
            continue
        fit = forecast(pilot, **vars(replace(settings, effort=efforts[0])))
        draws = fit.new_features(horizon, effort=efforts[1]).draws
        chao2 = expected_features(spectrum, n + horizon) - pilot.n_features
        rivals = float(chao2), good_toulmin(spectrum, horizon)
        if isinstance(pilot, Incidence) and not pilot.store.has_repeats:
            rivals = np.nan, np.nan  # they need to know how often each feature was seen
        trials.append((n, horizon, truth, *rivals, draws))
    if not trials:
        raise InputError("No pilot holds a feature to forecast from. A backtest needs more data.")
    n_units, horizons, truths, chao2s, toulmins, all_draws = map(
        np.array, zip(*trials, strict=True)
    )
    return Backtest(
        data, settings.ordered, level, n_units, horizons, truths, chao2s, toulmins, all_draws.T
    )


def _splits(
    data: Incidence | Abundance, settings: Settings, rng: Seed, repeats: int, fewest: int, more: int
) -> Iterator[tuple[Incidence | Abundance, int, int, tuple[Any, Any]]]:
    """Each pilot, the units that it forecasts, their new features, and the efforts of both."""
    if isinstance(data, Abundance):
        if (units := _pooled_units(data)) is None:
            yield from (
                (*split, (None, None)) for split in thinned_splits(data, rng, repeats, more)
            )
            return
        held_back = more and int(np.clip(more / data.n_units * units.n_units, 1, units.n_units - 2))
        least = 2 if more else min(FEWEST_UNITS, units.n_units // 2)
        for part, _, truth in random_splits(units, rng, repeats, least, held_back):
            pilot = pooled(part, allow_ones=True)
            yield pilot, data.n_individuals - pilot.n_individuals, truth, (None, None)
        return
    if not data.store.has_units and not settings.ordered:
        raise InputError(
            "These data hold only a count for each feature, so no unit can be held back. For a "
            "backtest, give the unit × feature table or the (unit, feature) pairs."
        )
    if settings.ordered:
        yield from ((*split, (None, None)) for split in ordered_splits(data, fewest, more))
        return
    efforts = None if settings.effort is None else efforts_of(data, settings.effort)[1]
    for picked, others in _picks(data, rng, repeats, fewest, more):
        part = data.take(picked)
        given = (None, None) if efforts is None else (efforts[picked], efforts[others])
        yield part, len(others), data.n_features - part.n_features, given


def _pooled_units(data: Incidence | Abundance) -> Incidence | None:
    """The units that individuals were pooled from, if there are enough to split the sample by."""
    units = data.pooled_from if isinstance(data, Abundance) else None
    return units if units is not None and units.n_units >= 2 * _SMALLEST_PILOT else None


def _picks(
    data: Incidence, rng: Seed, repeats: int, fewest: int, more: int
) -> Iterator[tuple[Ints, Ints]]:
    """`random_picks`, with each set of near-copies kept on one side as the forecast assumes."""
    sets = sets_of_copies(data)
    if sets is None or (n_sets := sets.max() + 1) < 2 * _SMALLEST_PILOT:
        yield from random_picks(data.n_units, rng, repeats, fewest, more)
        return
    held_back = more and int(np.clip(more * n_sets / data.n_units, 1, n_sets - _SMALLEST_PILOT))
    for picked, _ in random_picks(n_sets, rng, repeats, min(fewest, n_sets // 2), held_back):
        is_picked = np.isin(sets, picked)
        yield np.flatnonzero(is_picked), np.flatnonzero(~is_picked)
