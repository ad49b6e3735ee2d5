"""What the blocks of future units will bring, if nothing stops abruptly.

A unit's activity is its worth on the calendar times a drifting level. That activity finds new
features as shuffled units would, plus any inflow, times a second drifting level. Where features
come and go, newcomers may instead arrive at a level of their own, and drive the activity.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from betabern.common.checks import Floats
from betabern.discovery.models.draws import normal, normals, uniform
from betabern.discovery.models.time.constants import TimeConstants
from betabern.discovery.models.time.drift import MOST_BLOCKS, Drift, Series
from betabern.discovery.models.time.pool import Pool
from betabern.discovery.models.time.record import Record
from betabern.discovery.models.time.turnover import with_turnover

_EARLY_SHARE = 0.25  # so early in a record, most features are new under any model
_UNKNOWN_LEVEL = 2.0  # the deviation of a log level that only the data set


@dataclass(frozen=True)
class Finds:
    """New features, with a row for each draw.

    Attributes:
        new: Their mean in each block.
        rates: The same for one average unit of the block.
        next_rate: The same for the next unit, if the calendar makes it an ordinary one.
        unevenness: The squared variation of one unit around that.
    """

    new: Floats
    rates: Floats
    next_rate: Floats
    unevenness: Floats

    def where(self, kept: NDArray[np.bool_], other: Finds) -> Finds:
        """These draws where `kept`, and the other's elsewhere."""
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return Finds(*(np.where(kept[:, None], ours, theirs) for ours, theirs in pairs))


@dataclass(frozen=True)
class Future:
    """The blocks between `edges`, as the first `now` units of the record foretell them."""

    record: Record
    pool: Pool
    constants: TimeConstants
    turnover: Floats
    edges: Floats
    now: int

    def draw(self) -> tuple[Floats, Finds]:
        """Draws × blocks of the activity, in average units, and what it finds."""
        record, constants = self.record, self.constants
        finished = min(self.now, record.n_finished)
        sizes, worth = record.activity[:finished] * record.mean_size, record.open_worth[:finished]
        usual = (sizes.sum() + 1e-9) / (worth.sum() + 1e-9)
        series = Series.of(sizes, usual * worth, constants.least_unevenness)
        drift = Drift(_UNKNOWN_LEVEL, constants.drift_size, constants.trend_odds)
        level = usual / record.mean_size * self._open_share * self._unforeseen
        level *= np.exp(drift.draw(series, self._ahead, "activity"))
        activity = level * self._worth * self._noise(series.unevenness, "size")

        if record.overlap is None:
            return activity, self._steady_inflow()
        finds = self._found_by(level, activity, series.unevenness)
        inflow = replace(self, record=replace(record, calendar=record.arrival_calendar))
        steady = uniform("steady inflow") < inflow._chance_of_steady_inflow()
        return activity, inflow._steady_inflow().where(steady, finds) if steady.any() else finds

    def _found_by(self, level: Floats, activity: Floats, uneven_sizes: float) -> Finds:
        """New features as a share of the activity."""
        record, constants, share = self.record, self.constants, self._mean_turnover
        series = self._arrivals(record.activity[: self.now], share)
        drift = Drift(0, constants.drift_size + share, constants.trend_odds)
        # The exchangeable fit stands in for singletons that were not fitted.
        inflow = record.inflow + (not record.has_singletons) * self.pool.rate_now[:, None]
        hidden = np.outer(1 + normal("hidden inflow"), self._ahead / (1 + self._ahead))
        inflow = inflow * np.exp(constants.hidden_inflow * hidden)
        rates = with_turnover(self.pool.finds(activity) / activity, inflow, self.turnover[:, None])
        rates *= np.exp(drift.draw(series, self._ahead, "novelty"))
        rates = np.minimum(rates, record.mean_size)  # every presence is new, at most
        new = rates * activity * self._noise(series.unevenness, "novelty")
        unevenness = np.array([[series.unevenness + uneven_sizes]])
        return Finds(new, rates, (rates * level)[:, :1], unevenness)

    def _steady_inflow(self) -> Finds:
        """New features as a level of their own, which the calendar moves."""
        series, ordinary = self._arrivals(self._clock, 1), self._ordinary_unit * self._open_share
        f = self._inflow_drift.draw(series, self._ahead, "novelty")
        rates = self.record.inflow * np.exp(f) * self._unforeseen
        new = rates * ordinary * self._worth * self._noise(series.unevenness, "novelty")
        return Finds(new, rates, ordinary * rates[:, :1], np.array([[series.unevenness]]))

    def _chance_of_steady_inflow(self) -> float:
        """By how much better a level fits the arrivals than the falling curve of a pool does."""
        share, drift = self._mean_turnover, self._inflow_drift
        level = self._arrivals(self._clock, 1)
        falling = replace(level, exposure=self._arrivals(self._clock, share).exposure)
        prior = np.log(self.constants.steady_odds * share / (1.001 - share) + 1e-300)
        return float(expit(prior + drift.log_evidence(level) - drift.log_evidence(falling)))

    def _arrivals(self, activity: Floats, turnover: float) -> Series:
        """The arrivals in the first units, against those that this activity and turnover give."""
        record, totals = self.record, np.cumsum(activity)
        expected = with_turnover(record.shuffled(activity), record.inflow * activity, turnover)
        early = min(int(np.searchsorted(totals, _EARLY_SHARE * totals[-1])) + 1, len(totals) - 1)
        arrivals, skip = record.arrivals[: len(activity)], early if record.overlap else 0
        return Series.of(arrivals, expected, self.constants.least_unevenness, skip)

    @property
    def _inflow_drift(self) -> Drift:
        # Where repeats are unknown, only a lasting decline can show that a pool is running out.
        by_age = self.record.overlap is None
        return Drift(_UNKNOWN_LEVEL, self.constants.drift_size, self.constants.trend_odds, by_age)

    @property
    def _clock(self) -> Floats:
        """The activity that the calendar alone gives each finished unit."""
        return self._ordinary_unit * self.record.open_worth[: min(self.now, self.record.n_finished)]

    @property
    def _ordinary_unit(self) -> float:
        return float(self.record.n_units / self.record.open_worth.sum())

    @property
    def _ahead(self) -> Floats:
        """The middle of each block, in lengths of the record."""
        return (self.edges[1:] + self.edges[:-1]) / 2 / self.now

    @property
    def _worth(self) -> Floats:
        return np.diff(self.record.calendar.elapsed(self.edges))

    @property
    def _open_share(self) -> float:
        """Closures will come as often as they did, but a long one is no sign of long ones."""
        return float(1 - np.mean(np.diff(self.record.shut[: self.now], prepend=0) > 0))

    @property
    def _mean_turnover(self) -> float:
        return max(float(self.turnover.mean()), 0)

    @property
    def _unforeseen(self) -> Floats:
        """Draws × blocks of a factor with the mean 1, whose log is a random walk."""
        variance = self.constants.unforeseen_drift**2 * np.diff(np.log1p(self._ahead), prepend=0)
        return _factors(variance, "unforeseen").cumprod(axis=1)

    def _noise(self, unevenness: float, purpose: str) -> Floats:
        """Draws × blocks of a factor that varies like a mean over the block's units."""
        return _factors(np.log1p(unevenness / np.diff(self.edges)), f"{purpose} noise")


def _factors(variance: Floats, purpose: str) -> Floats:
    """Draws of independent factors with the mean 1, whose logs have these variances."""
    scores = normals(purpose, MOST_BLOCKS)[:, : len(variance)]
    return np.exp(np.sqrt(variance) * scores - variance / 2)
