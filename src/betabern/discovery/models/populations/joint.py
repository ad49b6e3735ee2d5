"""The fit of all groups together, and the mean counts that follow from it in each draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS, normal
from betabern.discovery.models.populations.constants import GroupConstants
from betabern.discovery.models.populations.counts import GroupCounts
from betabern.discovery.models.populations.curves import GroupCurves
from betabern.discovery.models.populations.elsewhere import Elsewhere, chance_in, fit_elsewhere
from betabern.discovery.models.populations.pooled import PooledCurve
from betabern.discovery.models.populations.strata import Strata
from betabern.discovery.models.populations.unseen import Unseen, fit_unseen
from betabern.discovery.models.posterior import Curves

_MOST_PATTERNS = 512


@dataclass(frozen=True)
class Joint:
    """The joint model. Groups are named by position, and `more` maps them to further units."""

    counts: GroupCounts
    unseen: Unseen
    elsewhere: Elsewhere
    curves: Sequence[GroupCurves]

    def efforts(self, more: Mapping[int, float], purpose: str = "effort") -> dict[int, Floats]:
        """For each draw, how many average units each group's further ones are worth."""
        return {g: self.curves[g].effort(m, normal(purpose)) for g, m in more.items()}

    def new_to_study(self, efforts: Mapping[int, Floats]) -> Floats:
        """The features that no group has shown. One that several find is counted once."""
        groups = np.array(sorted(efforts), dtype=np.int64)
        shares = self.unseen.first_shares(groups, np.array([efforts[g].mean() for g in groups]))
        found = np.array([self.curves[g].parts(efforts[g])[0] for g in groups.tolist()])
        return np.maximum(shares @ found, found.max(axis=0))

    def newly_shared(self, efforts: Mapping[int, Floats]) -> tuple[Floats, Floats, float, Floats]:
        """The features that come to be seen in all these groups.

        Returns their mean and variance among the features seen so far, the most that there can be
        of those, and their mean among the rest.
        """
        # Each feature's pattern: in every group its stratum, or −1 if the group has shown it.
        pattern, typical = np.zeros(len(self.counts.totals), dtype=np.int64), 1.0
        by_draw, columns = [], []
        for group, effort in efforts.items():
            curves = self.curves[group]
            column = np.searchsorted(curves.strata, self.elsewhere.strata.sorted_for(group))
            column[self.counts.seen_in(group)[0]] = len(curves.strata)
            chances = np.column_stack([curves.chances_by_draw(effort), np.ones(N_DRAWS)])
            typical = typical * chances.mean(axis=0)[column]
            pattern = np.unique(pattern * chances.shape[1] + column, return_inverse=True)[1]
            by_draw.append(chances)
            columns.append(column)
        waiting = np.any(
            [c < d.shape[1] - 1 for c, d in zip(columns, by_draw, strict=True)], axis=0
        )
        open_ = np.flatnonzero(waiting & (typical > 0))
        _, first, number = np.unique(pattern[open_], return_index=True, return_counts=True)
        chosen, weights = _thinned(open_[first], number, np.asarray(typical)[open_[first]])
        chances = np.ones((N_DRAWS, len(chosen)))
        for column, draws in zip(columns, by_draw, strict=True):
            chances *= draws[:, column[chosen]]
        variance = (chances * (1 - chances)) @ weights
        return chances @ weights, variance, len(open_), self._unseen_in_all(efforts)

    def shapes(self, group: int, strata: Strata | None = None) -> tuple[Floats, Floats]:
        """For every feature seen, the Beta law of its probability in a group.

        It is given all the data, or those of `strata`.
        """
        strata = strata or self.elsewhere.strata
        times, n, stratum = (
            strata.counts.row(group),
            strata.counts.sizes[group],
            strata.sorted_for(group),
        )
        a, b = (
            self.elsewhere.a[group, stratum] + times,
            self.elsewhere.b[group, stratum] + n - times,
        )
        private = np.flatnonzero((times == strata.counts.totals) & (times > 0))
        a[private], b[private] = self._private_shapes(group, times[private], n)
        return a, np.maximum(b, 1e-3)

    def chances(self, group: int, more: int) -> Floats:
        """For every feature seen, the chance that a group's further units show it."""
        curves, effort = self.curves[group], self.efforts({group: more})[group]
        chance = np.zeros(self.elsewhere.table.shape[1])
        chance[curves.strata] = curves.chances_by_draw(effort).mean(axis=0)
        chance = chance[self.elsewhere.strata.sorted_for(group)]
        own = self.counts.seen_in(group)[0]
        a, b = (shape[own] for shape in self.shapes(group))
        laws, which = np.unique(a + 1j * b, return_inverse=True)
        efforts = np.sort(effort)[N_DRAWS // 32 :: N_DRAWS // 16, None]
        chance[own] = chance_in(laws.real, laws.imag, efforts).mean(axis=0)[which]
        return chance

    def _private_shapes(self, group: int, times: Ints, n: float) -> tuple[Floats, Floats]:
        """The Beta law of the probability of a feature that only this group showed.

        It is a beta process's posterior, with the discount read from the pooled curve's decay.
        The more often a feature was seen here alone, the less its absence elsewhere counts.
        """
        a = times - 1 + np.clip(self.unseen.curve.decay, 0.02, 3)
        apart = (times - 1) * self.unseen.separation / max(1 - self.unseen.separation, 1e-6)
        privacy = (self.unseen.privacy[group] + apart) / (1 + apart)
        return a, np.maximum(n / privacy + 1 - a, 0.5)

    def _unseen_in_all(self, efforts: Mapping[int, Floats]) -> Floats:
        """The mean number of features, unseen so far, that every one of these groups will show."""
        groups, unseen = np.array(list(efforts)), self.unseen
        chances = unseen.chances(groups, np.array([effort.mean() for effort in efforts.values()]))
        together = chances[0].copy()
        for at in range(1, len(groups)):
            together *= 1 - unseen.missed(groups[at], chances[at], groups[:at]).mean(axis=0)
        found = np.array([self.curves[g].parts(effort)[0] for g, effort in efforts.items()])
        error = self.curves[0].constants.shared_error * normal("shared")
        # The typical number moves with what each group finds in the draw.
        moved = np.log(found + 1e-300) - np.log(chances @ unseen.curve.unseen + 1e-300)[:, None]
        return np.minimum(
            together @ unseen.curve.unseen * np.exp(moved.mean(axis=0) + error), found.min(axis=0)
        )


def _thinned(features: Ints, number: Ints, chance: Floats) -> tuple[Ints, Floats]:
    """At most a few hundred patterns, weighted so that the mean count stays the same."""
    if len(features) <= _MOST_PATTERNS:
        return features, number.astype(float)
    mass = np.cumsum(number * chance)
    picks = np.searchsorted(mass, mass[-1] * (np.arange(_MOST_PATTERNS) + 0.5) / _MOST_PATTERNS)
    return features[picks], mass[-1] / _MOST_PATTERNS / chance[picks]


def fit_joint(
    counts: GroupCounts,
    pooled: PooledCurve,
    own: Mapping[int, Curves],
    unit_sizes: Sequence[float],
    constants: GroupConstants,
) -> Joint:
    """Join the fit of the pooled units, those of single groups by position, and the counts."""
    unseen = fit_unseen(counts, pooled, constants)
    elsewhere = fit_elsewhere(counts)
    curves = [
        GroupCurves(group, unseen, elsewhere, own.get(group), constants, unit_size)
        for group, unit_size in enumerate(unit_sizes)
    ]
    return Joint(counts, unseen, elsewhere, curves)
