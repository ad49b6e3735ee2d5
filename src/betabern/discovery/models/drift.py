"""Discovery in time order, where the future need not resemble a shuffle of the past.

Let e(t) be the rate of discovery that shuffled units would give. New features arrive at the rate

    e(t) · [e(n) / e(t)]ᵇ · exp(a + W(t)).

The inflow b runs from 0, a fixed pool, to 1, where fresh features keep the rate level. W is a
mean-reverting drift whose size is learned from the record, perhaps with a trend. The pool may also
have closed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, logsumexp

from betabern.common.checks import LARGEST_COUNT, Floats, Ints
from betabern.discovery.classical.rarefaction import expected_features
from betabern.discovery.models.constants import Drift
from betabern.discovery.models.draws import N_DRAWS, uniform
from betabern.discovery.models.laplace import Counts, Mode, mix, root_of
from betabern.discovery.models.posterior import Curves, Posterior
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import Spectrum, count_classes

_SIZES = np.array([0.06, 0.15, 0.35, 0.8, 1.8])
_BLOCKS = 20
_SUREST = 0.98  # that the pool has closed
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
    classes = count_classes(data.n_units)
    column = np.searchsorted(classes, min_count, side="right") - 1
    active = data.by_count.sum(axis=1) > 0
    # The record starts with its first presence.
    start = min(int(active.argmax()), data.n_units - 2)
    arrivals, active = data.by_rank[start:, [column]].toarray().ravel(), active[start:]
    record = _Record(data.spectrum, arrivals, shuffled, int(classes[column]), constants)
    # A period that is not over would read as a drop.
    n = len(arrivals) - bool(data.unfinished and arrivals[:-1].any())
    busy, active = np.flatnonzero(arrivals[:n]), active[:n]
    rates, unevenness, closed = record.rates_after(n), record.unevenness(n), 0.0

    starts, last = _AHEAD[:-1] * len(arrivals), int(busy[-1]) + 1
    if n - last >= 2 and last >= 2:
        # Is the silence since the last arrival more than drift and chance can explain?
        before, noise = record.rates_after(last), record.unevenness(last)
        silence = np.clip(n - last - starts, 0, np.diff(_AHEAD) * len(arrivals))
        slack = constants.noise * noise / (n - last)
        log_silence = logsumexp(-np.log1p(slack * (before @ silence)) / slack) - np.log(N_DRAWS)
        usual_wait = min(1 + 1 / np.median(before[:, 0]), n - last)
        stopped = expit(np.log(constants.closing * usual_wait / n) - log_silence)
        # If so it is the end or a pause: the end if it is long beside the pauses so far.
        length = np.where(active[last:], 1, constants.empty_silence).sum()
        longest = np.diff(busy).max(initial=1) - 1
        odds = (length / (2 * longest + constants.pause * last + 1)) ** 3
        closed, lot = float(stopped * min(odds / (1 + odds), _SUREST)), uniform("closed")
        rates = np.where((lot < stopped)[:, None], before * (lot >= closed)[:, None], rates)
        unevenness = noise if stopped > 0.5 else unevenness

    found = np.cumsum(rates[:, :-1] * np.diff(starts), axis=1)
    found = np.hstack([np.zeros((N_DRAWS, 1)), found])
    return DriftCurves(starts, rates, found, np.full(N_DRAWS, constants.noise * unevenness), closed)


@dataclass(frozen=True)
class _Record:
    """How many features reached the count `least` at each unit, and what shuffles would give."""

    spectrum: Spectrum
    arrivals: Ints
    shuffled: Posterior
    least: int
    constants: Drift

    def unevenness(self, now: int) -> float:
        """The squared variation of arrivals from one unit to the next, beyond chance and trend."""
        recent = self.arrivals[max(now // 4, 1) : now].astype(float)
        excess = (np.diff(recent) ** 2 - recent[1:] - recent[:-1]).sum() / 2
        scale = sum(part.sum() ** 2 / max(len(part), 1) for part in np.array_split(recent, 3))
        return max(excess, 0) / max(scale, 1e-9) + self.constants.least_unevenness

    def rates_after(self, now: int) -> Floats:
        """Draws × future blocks of the rate, from the record up to unit `now`."""
        constants = self.constants
        ends = np.unique(np.round(now * (1 - np.linspace(1, 0, _BLOCKS + 1) ** 1.3))).astype(int)
        lengths, arrived = np.diff(ends), np.diff(np.append(0, np.cumsum(self.arrivals))[ends])
        present = self.shuffled.rate(np.zeros(N_DRAWS)) + 1e-200
        usual = max(self._shuffled_arrivals(np.array([now - 1, now]))[0], 0.5 / now)
        expected = np.maximum(self._shuffled_arrivals(ends), usual * lengths)
        counts = Counts(
            arrived.astype(float),
            np.eye(len(lengths), len(lengths) + len(_AHEAD)) * expected[:, None],
            constants.noise * self.unevenness(now) / lengths,
        )

        middles = (_AHEAD[1:] + _AHEAD[:-1]) / 2
        time = np.log1p(np.append((ends[1:] + ends[:-1]) / 2 / now, 1 + middles))
        by_inflow = np.concatenate([np.log(usual * lengths / expected), 0 * middles, [1]])
        # A trend is followed for half the record's length at most.
        by_trend = np.append(np.minimum(time - np.log(2), np.log(1.25)), 0)
        fixed = 1 - constants.steady - constants.trending
        modes, log_priors = [], []
        for size in _SIZES:
            strength, drift = size / (size + constants.half_size), self._drift(size, time)
            for chance, inflow, spread, growth in (
                (fixed, constants.inflow * strength, constants.inflow_sd * strength, 0),
                (constants.steady, 1, 0, 0),
                (constants.trending, 1, 0, constants.trend),
            ):
                covariance = (
                    drift
                    + spread**2 * np.outer(by_inflow, by_inflow)
                    + growth**2 * np.outer(by_trend, by_trend)
                )
                modes.append(Mode(counts, inflow * by_inflow, root_of(covariance)))
                log_priors.append(
                    np.log(chance) - (np.log(size / constants.size) / constants.size_sd) ** 2 / 2
                )
        f = mix(modes, np.array(log_priors), "drift")

        # f is the log excess in each block, then the inflow, which past 1 would compound.
        level, inflow = f[:, len(lengths) : -1], f[:, -1:].clip(0, 1)
        ahead = np.minimum(middles * self.spectrum.n_units, LARGEST_COUNT)
        decline = np.column_stack([self.shuffled.rate(np.full(N_DRAWS, more)) for more in ahead])
        decline = (decline + 1e-200) / present[:, None]
        if self.least > 1:  # from features that reach that count to features that are new
            decline *= present[:, None] / usual
        return usual * np.exp(level) * decline ** (1 - inflow)

    def _shuffled_arrivals(self, ends: Ints) -> Floats:
        """The mean arrivals between these ends, over all orders of the units."""
        times, features = self.spectrum.times, self.spectrum.features
        shares = ends / len(self.arrivals)
        if self.least == 1:
            return np.diff(expected_features(self.spectrum, shares * self.spectrum.n_units))
        # The place of a feature's least-th sighting is close to a Beta order statistic.
        kept = times >= self.least
        reached = betainc(self.least, times[kept] - self.least + 1, shares[:, None])
        return np.diff(reached @ features[kept])

    def _drift(self, size: float, time: Floats) -> Floats:
        """The covariance of a + W(t) over the blocks, with an empty last row for the inflow."""
        ahead = np.maximum(time - np.log(2), 0)
        covariance = (
            3.0**2
            + size**2 * np.exp(-np.abs(time[:, None] - time) / self.constants.memory)
            + self.constants.surprise**2 * np.minimum(ahead[:, None], ahead)
        )
        return np.pad(covariance, (0, 1))
