"""Discovery in time order, where the future need not resemble a shuffle of the past.

Let e(t) be the rate of discovery that shuffled units would give. New features arrive at the rate

    e(t) · [e(n) / e(t)]ᵇ · exp(a + W(t)).

The inflow b runs from 0, a fixed pool, to 1, where fresh features keep the rate level. W is a
mean-reverting drift whose size is learned from the record. The pool may also have closed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logsumexp

from betabern.common.checks import LARGEST_COUNT, Floats, Ints
from betabern.discovery.constants import Drift
from betabern.discovery.draws import N_DRAWS, uniform
from betabern.discovery.laplace import Counts, Mode, mix, root_of
from betabern.discovery.posterior import Curves, Posterior
from betabern.discovery.rarefaction import expected_features
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import Spectrum, count_classes

_SIZES = np.array([0.06, 0.15, 0.35, 0.8, 1.8])
_BLOCKS = 20
# The ends of the future blocks, as multiples of n: short at first, then ever longer.
_AHEAD = np.concatenate([[0], np.geomspace(0.02, 50, 24), np.geomspace(100, 1e9, 12)])


@dataclass(frozen=True)
class DriftCurves(Curves):
    """Draws of a rate of discovery that is constant within blocks of future units.

    Attributes:
        starts: How many more units come before each block. The last block has no end.
        rates: Draws × blocks.
        found: Draws × blocks: the mean number of new features before each block.
        closed: The chance that the pool has closed.
    """

    starts: Floats
    rates: Floats
    found: Floats
    unevenness: Floats
    closed: float

    def mean_new(self, more: Floats) -> Floats:
        block = np.searchsorted(self.starts, more, side="right") - 1
        return self.found[np.arange(N_DRAWS), block] + self.rate(more) * (more - self.starts[block])

    def rate(self, more: Floats) -> Floats:
        return self.rates[np.arange(N_DRAWS), np.searchsorted(self.starts, more, side="right") - 1]


def fit_drift(
    data: Incidence, shuffled: Posterior, min_count: int, constants: Drift
) -> DriftCurves:
    """Draws of the future rate, given when each feature first showed and the exchangeable fit."""
    n = data.n_units
    column = np.searchsorted(count_classes(n), min_count, side="right") - 1
    arrivals = data.by_rank[:, [column]].toarray().ravel()
    record = _Record(data.spectrum, arrivals, shuffled, int(count_classes(n)[column]), constants)
    rates, closed = record.rates_after(n), 0.0

    last = int(np.flatnonzero(arrivals)[-1]) + 1
    if n - last >= 3:
        # Closed at the last arrival, against still open and by chance silent since.
        before = record.rates_after(last)
        silence = np.clip(n - last - _AHEAD[:-1] * last, 0, np.diff(_AHEAD) * last)
        slack = constants.noise * record.unevenness / (n - last)
        log_silence = logsumexp(-np.log1p(slack * (before @ silence)) / slack) - np.log(N_DRAWS)
        usual_wait = min(max(1 / np.median(before[:, 0]), 1), n - last)
        closed = float(expit(np.log(constants.closing * usual_wait / n) - log_silence))
        shut = uniform("closed") < closed
        rates[shut] = before[shut] * (uniform("reopened")[shut, None] < constants.reopening)

    starts = _AHEAD[:-1] * n
    found = np.cumsum(rates[:, :-1] * np.diff(starts), axis=1)
    found = np.hstack([np.zeros((N_DRAWS, 1)), found])
    return DriftCurves(starts, rates, found, shuffled.unevenness / 2, closed)


@dataclass(frozen=True)
class _Record:
    """How many features reached the count `least` at each unit, and what shuffles would give."""

    spectrum: Spectrum
    arrivals: Ints
    shuffled: Posterior
    least: int
    constants: Drift

    @property
    def unevenness(self) -> float:
        return float(np.median(self.shuffled.unevenness)) + 0.01

    def rates_after(self, now: int) -> Floats:
        """Draws × future blocks of the rate, from the record up to unit `now`."""
        n, constants = self.spectrum.n_units, self.constants
        ends = np.unique(np.round(now * (1 - np.linspace(1, 0, _BLOCKS + 1) ** 1.3))).astype(int)
        lengths, arrived = np.diff(ends), np.diff(np.append(0, np.cumsum(self.arrivals))[ends])
        present = self.shuffled.rate(np.zeros(N_DRAWS)) + 1e-200
        usual = np.median(present)
        expected = np.maximum(self._shuffled_arrivals(ends), usual * lengths)

        middles = (_AHEAD[1:] + _AHEAD[:-1]) / 2
        time = np.log1p(np.append((ends[1:] + ends[:-1]) / 2 / now, 1 + middles))
        modes = [self._mode(size, time, arrived, expected, lengths, usual) for size in _SIZES]
        log_priors = -((np.log(_SIZES / constants.size) / constants.size_sd) ** 2) / 2
        f, _ = mix(modes, log_priors, "drift")

        # The last entry of f is the inflow. Outside 0 to 1 it would compound without limit.
        inflow, level = f[:, -1:].clip(0, 1), f[:, len(lengths) : -1]
        ahead = np.minimum(middles * n, LARGEST_COUNT)
        decline = np.column_stack([self.shuffled.rate(np.full(N_DRAWS, more)) for more in ahead])
        return usual * np.exp(level) * ((decline + 1e-200) / present[:, None]) ** (1 - inflow)

    def _shuffled_arrivals(self, ends: Ints) -> Floats:
        """The mean arrivals between these ends, over all orders of the units."""
        times, features, n = self.spectrum.times, self.spectrum.features, self.spectrum.n_units
        if self.least == 1:
            return np.diff(expected_features(self.spectrum, ends))

        # The place of a feature's least-th sighting is close to a Beta order statistic.
        kept = times >= self.least
        reached = betainc(self.least, times[kept] - self.least + 1, ends[:, None] / n)
        return np.diff(reached @ features[kept])

    def _mode(
        self,
        size: float,
        time: Floats,
        arrived: Ints,
        expected: Floats,
        lengths: Ints,
        usual: float,
    ) -> Mode:
        """The fit for one size of drift. f is the log excess in each block, then the inflow."""
        constants, past = self.constants, len(lengths)
        strength = size / (size + constants.half_size)
        ahead = np.maximum(time - np.log(2), 0)
        covariance = np.zeros((len(time) + 1, len(time) + 1))
        covariance[:-1, :-1] = (
            3.0**2
            + size**2 * np.exp(-np.abs(time[:, None] - time) / constants.memory)
            + constants.surprise**2 * np.minimum(ahead[:, None], ahead)
        )
        by_inflow = np.zeros(len(covariance))
        by_inflow[:past], by_inflow[-1] = np.log(usual * lengths / expected).clip(-12, 0), 1
        covariance += (constants.inflow_sd * strength) ** 2 * np.outer(by_inflow, by_inflow)
        kernel = np.eye(past, len(covariance)) * expected[:, None]
        counts = Counts(arrived.astype(float), kernel, constants.noise * self.unevenness / lengths)
        return Mode(counts, constants.inflow * strength * by_inflow, root_of(covariance))
