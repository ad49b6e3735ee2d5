"""The features that no group has shown, and how fast each group will find them.

One fit to all units pooled gives their curve of discovery, F(t), where t counts further units as a
multiple of those in hand. A group follows that curve with two numbers of its own:

- its *level*: its share of the features seen once, over its share of the units;
- its *privacy* p: the chance that a rare feature seen in this group has its next sighting here too.

In m more units a group of n finds (level · n/N) / p · F(p · m/n) of them. Where groups are alike p
is n/N and this is the pooled forecast. Where they share nothing p is 1, and each has its own part.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.populations.constants import GroupConstants
from betabern.discovery.models.populations.counts import GroupCounts
from betabern.discovery.models.populations.pooled import RATES, PooledCurve
from betabern.discovery.models.populations.shrinkage import shrink

_RARE = 3  # features with totals from 2 to this show how private the rare ones are
_PRIVACY_WEIGHT = 30.0  # how many of their presences the groups' common privacy counts for


@dataclass(frozen=True)
class Unseen:
    """Each group's place on the pooled curve. In m more units it finds

        height · [F(start + pace · m) − F(start)].

    Attributes:
        curve: F.
        height: The share of the unseen features that the group can show.
        start: 0, or below it for a small group, which has yet to find what a typical one has.
        pace: How far one unit moves it along.
        privacy: The chance that the next sighting of one of its rare features is in it too.
        variance: That of the log of its level.
        unevenness: The squared coefficient of variation of its units' yields.
        separation: 0 if the groups are alike in their rare features, and 1 if they share none.
        sharing: Groups × groups: a pair's shared rare features, over what alike groups have.
    """

    curve: PooledCurve
    height: Floats
    start: Floats
    pace: Floats
    privacy: Floats
    variance: Floats
    unevenness: Floats
    separation: float
    sharing: Floats

    def mean(self, group: int, more: Floats) -> Floats:
        """For each draw, the mean number found in its `more` average units."""
        start = self.start[group]
        end = start + self.pace[group] * more
        found = self.curve.ahead(np.maximum(end, 0))
        if start < 0:
            found += self.curve.behind(start) - self.curve.behind(end)
        return self.height[group] * found

    def rate(self, group: int, more: Floats) -> Floats:
        """For each draw, the mean number found in the unit after those."""
        end = self.start[group] + self.pace[group] * (more + 0.5)
        slope = self.curve.slope(np.maximum(end, 0))
        if self.start[group] < 0:
            slope = np.where(end < 0, self.curve.slope_behind(end), slope)
        return self.height[group] * self.pace[group] * slope

    def chances(self, groups: Ints, more: Floats) -> Floats:
        """Groups × `RATES`: the chance that a group's further units show it."""
        spread = 1 + self.separation  # a feature that two groups share is less private than most
        ends = self.pace[groups] * more / spread
        return spread * self.height[groups, None] * -np.expm1(-np.outer(ends, RATES))

    def first_shares(self, groups: Ints, more: Floats) -> Floats:
        """The share of each group's finds that no group before it in `groups` makes too."""
        chances = self.chances(groups, more)
        first = chances.copy()
        for at in np.flatnonzero(more).tolist():
            first[at + 1 :] *= self.missed(groups[at], chances[at], groups[at + 1 :])
        return first @ self.curve.unseen / (chances @ self.curve.unseen + 1e-300)

    def missed(self, group: int, chances: Floats, others: Ints) -> Floats:
        """Others × `RATES`: the chance that `group` misses what another finds."""
        sharing = np.minimum(self.sharing[others, group], 1 / self.height[group])
        return np.maximum(1 - np.outer(sharing, chances), 1e-9)


def fit_unseen(counts: GroupCounts, curve: PooledCurve, constants: GroupConstants) -> Unseen:
    """Estimate the levels and privacies, each drawn toward those of the other groups."""
    sizes, total = counts.sizes, counts.sizes.sum()
    times, totals = counts.counts.data, counts.totals[counts.counts.indices]
    rare = (totals > 1) & (totals <= _RARE)
    sightings = counts.by_group(times * rare)
    again = counts.by_group(times * rare * (times - 1) / np.maximum(totals - 1, 1))
    by_chance = sightings @ (sightings + sizes / total) / (sightings.sum() + 1)
    separation = (again.sum() - by_chance + 0.3) / (sightings.sum() - by_chance + 2)
    separation = float(np.clip(separation, 0, 1))

    # A group smaller than is typical has more left to find, as far as groups keep to themselves.
    reference = np.maximum(sizes, sizes @ sizes / total)
    start = separation * (sizes / reference - 1)
    richer = (curve.slope_behind(start / (1 + 0.5 / reference)) + 1) / (
        curve.slope_behind(0 * start) + 1
    )
    exposure = sizes * richer
    once = counts.by_group(totals == 1)
    share = exposure / exposure.sum()
    expected, cushion = (once.sum() + 0.5) * share + 1e-9, 0.5 * share * (sizes > 0).sum() + 1e-9
    mean, variance = counts.unit_moments(slice(0, 1))
    unevenness = np.maximum(variance - mean, 0) / np.maximum(mean, 1 / np.maximum(sizes, 1)) ** 2
    unevenness = (unevenness + sizes @ unevenness / total) / 2
    noise = 1 / np.sqrt((once + 0.5) * (expected + 0.5)) + np.log1p(
        unevenness / np.maximum(sizes, 1)
    )
    noise = np.where(sizes > 0, noise, 1e9)
    logs, variance = shrink(
        np.log((once + cushion) / (expected + cushion)), noise, constants.level_spread
    )
    level = np.exp(logs) / (np.exp(logs) @ exposure)  # one unit's share of the features seen once

    owned = np.minimum(level * reference, 1)
    usual = owned + separation * (1 - owned)
    privacy = (again + _PRIVACY_WEIGHT * usual) / (sightings + _PRIVACY_WEIGHT)
    privacy = np.maximum(privacy, owned)
    # The error that all levels share is in the pooled fit already.
    variance = variance * (1 - np.minimum(level * exposure, 1)) + constants.study_error**2
    pace = privacy / reference
    # The pooled curve may bend for other reasons than the repeats that have been seen.
    repeats = (2 * curve.spectrum.seen(2) + 6) / (curve.unseen @ RATES**2 + 6)
    sharing = repeats * _sharing(counts, sightings, 1 - separation)
    return Unseen(
        curve, level / pace, start, pace, privacy, variance, unevenness, separation, sharing
    )


def _sharing(counts: GroupCounts, sightings: Floats, usual: float) -> Floats:
    totals = counts.totals
    rare = np.flatnonzero((totals > 1) & (totals <= _RARE))
    times = counts.counts[:, rare]
    pairs = (times.multiply(1 / (totals[rare] - 1)) @ times.T).toarray()
    return (pairs + 3 * usual) / (np.outer(sightings, sightings) / (sightings.sum() + 1) + 3)
