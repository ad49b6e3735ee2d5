"""Features sorted, for one group, by how often the others showed them and how like it those are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.populations.counts import GroupCounts

TOP = 3
"""Counts from here up are fitted as one class, since the rare end decides what shows next."""

_MOST_PAIRED = 24  # with more groups than this, all others count as equally like a given one
_LIKENESS_STEP = 0.5
_LIKENESS: Floats = _LIKENESS_STEP * np.arange(-8.0, 5.0)  # the log of the relative resemblance


@dataclass(frozen=True)
class Strata:
    """How each group sorts the features that other groups showed.

    Attributes:
        counts: The data.
        edges: The least count elsewhere of each band. A stratum is a band and a step of likeness.
    """

    counts: GroupCounts
    edges: Ints

    @classmethod
    def of(cls, counts: GroupCounts) -> Strata:
        """With bands that start at 0, 1, 2, 3, 4, 6, 8, 11 and so on."""
        steps = np.arange(2 * np.log2(counts.totals.max()) + 1)
        return cls(counts, np.append(0, np.unique(np.round(2 ** (steps / 2)))).astype(np.int64))

    @cached_property
    def likeness(self) -> Floats:
        """The values that the covariate of resemblance can take."""
        return _LIKENESS if 2 < len(self.counts.sizes) <= _MOST_PAIRED else np.zeros(1)

    @cached_property
    def _bands(self) -> Ints:
        return self.band(self.counts.totals)

    def band(self, elsewhere: Ints) -> Ints:
        """The band of each count elsewhere."""
        return np.searchsorted(self.edges, elsewhere, side="right") - 1

    def sorted_for(self, group: int) -> Ints:
        """The stratum of every feature, for one group."""
        counts, bands = self.counts, self._bands.copy()
        own, times = counts.seen_in(group)
        bands[own] = self.band(counts.totals[own] - times)
        if len(self.likeness) == 1:
            return bands
        elsewhere = counts.totals - counts.row(group)
        ratio = (self.resemblance[group] @ counts.counts + 1e-9) / (elsewhere + 1e-9)
        steps = np.searchsorted(np.exp(_LIKENESS[1:] - _LIKENESS_STEP / 2), ratio)
        return bands * len(_LIKENESS) + steps

    @cached_property
    def resemblance(self) -> Floats:
        """Groups × groups: how many of the column's features the row showed, over the usual number.

        The usual number is that of other groups' features which are as common.
        """
        counts, weights = self.counts, []
        for group in range(len(counts.sizes)):
            shown = counts.row(group)
            elsewhere, hit = counts.totals - shown, shown > 0
            bands = self.band(elsewhere)
            usual = (np.bincount(bands, hit) / np.maximum(np.bincount(bands), 1))[bands]
            share = np.column_stack([hit, usual]) / np.maximum(elsewhere, 1)[:, None]
            found, expected = (counts.counts @ share).T
            weights.append((found + 3) / (expected + 3))
        return np.array(weights) * (1 - np.eye(len(weights)))

    def table(self) -> tuple[Floats, Floats]:
        """Groups × strata × counts up to the top class, and each band's mean count elsewhere."""
        counts, width = self.counts, len(self.likeness)
        shape = len(counts.sizes), len(self.edges) * width, TOP + 1
        columns, times = counts.counts.indices, counts.counts.data
        if width == 1:  # no pass over all features for each group
            before, strata = self._bands[columns], self.band(counts.totals[columns] - times)
            unshown = np.bincount(self._bands, minlength=shape[1]) - _crossed(
                counts, before, shape[1]
            )
        else:
            every = [self.sorted_for(group) for group in range(shape[0])]
            strata = np.concatenate([row[counts.seen_in(g)[0]] for g, row in enumerate(every)])
            unshown = np.array([np.bincount(row, minlength=shape[1]) for row in every])
            unshown -= _crossed(counts, strata, shape[1])
        classes = strata * shape[2] + np.minimum(times, TOP)
        table = _crossed(counts, classes, shape[1] * shape[2]).reshape(shape).astype(float)
        table[:, :, 0], table[:, :width] = unshown, 0
        upper = np.append(self.edges[1:] - 1, self.edges[-1])
        return table, np.sqrt(self.edges * upper.astype(float))


def _crossed(counts: GroupCounts, classes: Ints, n_classes: int) -> Ints:
    """Groups × classes: the number of entries of `counts` in each."""
    tally = np.bincount(
        counts.owners * n_classes + classes, minlength=len(counts.sizes) * n_classes
    )
    return tally.reshape(-1, n_classes)
