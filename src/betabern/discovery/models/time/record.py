"""The summary that the time model fits: a few numbers for each unit, and one for the two halves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from betabern.common.checks import Floats
from betabern.discovery.classical.rarefaction import expected_features
from betabern.discovery.models.time.calendar import Calendar, fit_calendar, period_starts
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import Spectrum, count_classes

_CURVE_POINTS = 64
_SURELY_OPEN = 6  # a unit that should have had this many presences is not empty by chance


@dataclass(frozen=True)
class Overlap:
    """How many features show in both halves of a record, and how many would if it were shuffled."""

    seen: int
    expected: float
    variance: float

    @classmethod
    def of(cls, data: Incidence, sizes: Floats) -> Overlap:
        """The halves hold as nearly the same number of presences as whole units allow."""
        spectrum, n, shares = data.spectrum, data.n_units, np.cumsum(sizes) / sizes.sum()
        middle = int(np.abs(shares[:-1] - 0.5).argmin()) + 1
        first, second = data.by_rank[:middle, [0]].sum(), data.take(np.arange(middle, n)).n_features
        share = np.clip(shares[middle - 1], 0.5 / n, 1 - 0.5 / n)
        expected = expected_features(spectrum, [share * n, n - share * n]).sum() - data.n_features
        chance = (1 - share**spectrum.times - (1 - share) ** spectrum.times).clip(0, 1)
        variance = spectrum.features @ (chance * (1 - chance))
        return cls(int(first + second - data.n_features), max(expected, 0), float(variance))


@dataclass(frozen=True)
class Record:
    """The units from the first with a presence.

    Attributes:
        activity: Each unit's presences, as a multiple of the mean over all units.
        mean_size: That mean.
        arrivals: How many features each unit showed for the first time, or the `min_count`-th.
        curve: Numbers of random units, and the mean of the arrivals in them.
        calendar: What the calendar makes each unit worth, in presences.
        arrival_calendar: The same in arrivals, whose season may lead that of the presences.
        shut: Which units are empty between busy ones, like a holiday or an outage.
        n_units: The number of all units.
        n_finished: The number of these units, less a last one that is not over.
        overlap: None if the data do not say which features repeat.
        has_singletons: Whether features seen once were fitted.
    """

    activity: Floats
    mean_size: float
    arrivals: Floats
    curve: tuple[Floats, Floats]
    calendar: Calendar
    arrival_calendar: Calendar
    shut: Floats
    n_units: int
    n_finished: int
    overlap: Overlap | None
    has_singletons: bool

    @classmethod
    def of(cls, data: Incidence, min_count: int = 1) -> Record:
        """The record of `data`, whose features arrive when they reach `min_count`."""
        n, classes = data.n_units, count_classes(data.n_units)
        column = np.searchsorted(classes, min_count, side="right") - 1
        sizes = data.by_count.sum(axis=1).astype(float)
        overlap = Overlap.of(data, sizes) if data.store.has_repeats else None
        mean_size, start = float(sizes.mean()), min(int((sizes > 0).argmax()), n - 2)
        sizes, arrivals = sizes[start:], data.by_rank[start:, [column]].toarray().ravel()

        finished = len(sizes) - bool(data.unfinished and len(sizes) > 2)
        # The very first arrivals include whatever was there before the record began.
        arrival_calendar = _calendar(data, start, arrivals[:finished], 1 + finished // 50)
        calendar = _calendar(data, start, sizes[:finished]) if overlap else arrival_calendar
        shut = _shut(sizes, calendar.past)
        return cls(
            sizes / mean_size,
            mean_size,
            arrivals.astype(float),
            _shuffled_curve(data.spectrum, int(classes[column])),
            calendar,
            arrival_calendar,
            shut,
            n,
            finished,
            overlap,
            min_count == 1,
        )

    def shuffled(self, activity: Floats) -> Floats:
        """The mean arrivals that a fixed pool would give to units with this activity."""
        arrivals = np.diff(np.interp(np.append(0, np.cumsum(activity)), *self.curve))
        return np.maximum(arrivals, 0.5 * activity / self.n_units)

    @property
    def inflow(self) -> float:
        """The mean arrivals in a unit."""
        return float(self.arrivals.sum() / self.n_units)

    @property
    def open_worth(self) -> Floats:
        """Each unit's worth on the calendar, or 0 if it was shut."""
        return self.calendar.past * (1 - self.shut)


def _calendar(data: Incidence, start: int, counts: Floats, skip: int = 0) -> Calendar:
    """The calendar of the units from `start` on, given a count for each finished one."""
    if data.times is None:
        return Calendar(np.ones(data.n_units - start))
    calendar = fit_calendar(counts, data.times[start:], data.period, skip)
    if data.period and data.days_covered:
        length = period_starts(data.times[-1], data.period, 1) - data.times[-1]
        return calendar.starting_within_last(float(np.timedelta64(data.days_covered, "D") / length))
    return calendar


def _shuffled_curve(spectrum: Spectrum, least: int) -> tuple[Floats, Floats]:
    """Numbers of random units, and the mean number of features that reach `least` in them."""
    n, kept = spectrum.n_units, spectrum.times >= least
    units = np.unique(np.linspace(0, n, _CURVE_POINTS + 1).round())
    if least == 1:
        return units, expected_features(spectrum, units)
    # The place of a feature's least-th sighting is close to a Beta order statistic.
    chances = betainc(least, spectrum.times[kept] - least + 1, units[:, None] / n)
    return units, chances @ spectrum.features[kept]


def _shut(sizes: Floats, worth: Floats) -> Floats:
    """1 for each empty unit that the seven nearest busy ones say should not have been, else 0."""
    busy, empty = np.flatnonzero(sizes), np.flatnonzero(sizes == 0)
    first = np.clip(np.searchsorted(busy, empty) - 3, 0, max(len(busy) - 7, 0))
    shut = np.zeros(len(sizes))
    if len(busy):
        nearest = busy[first[:, None] + np.arange(min(len(busy), 7))]
        usual = np.median(sizes[nearest] / worth[nearest], axis=1)
        shut[empty] = usual * worth[empty] > _SURELY_OPEN
    return shut
