"""Counts as a short weighted list, over which smooth functions of them are summed."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from betabern.common.checks import Floats, Ints

_FEW_VALUES = 2000
_PANEL_EDGES = 2 ** np.arange(7, 53.5, 0.25)
_NODES = chebyshev.chebpts1(12)
_TO_WEIGHTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T


class Tally(NamedTuple):
    """Values, and the weight of each in a sum."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, counts: Ints) -> Tally:
        """The distinct counts in rising order, in memory that does not grow with their size."""
        if counts.max() <= 2 * len(counts):
            table = np.bincount(counts)
            values = np.flatnonzero(table)
            repeats = table[values]
        else:
            values, repeats = np.unique(counts, return_counts=True)
        return cls(values.astype(float), repeats.astype(float))

    def condensed(self) -> Tally:
        """Fewer values, not all whole, with the same sum of a function like ln Γ(z + v), z > 0.

        Over a quarter of an octave in v, such a function is a polynomial of degree 11 to within
        rounding. So twelve nodes can stand for all the counts there.
        """
        if len(self.values) <= _FEW_VALUES:
            return self
        cuts = np.unique([0, *np.searchsorted(self.values, _PANEL_EDGES), len(self.values)])
        panels = [
            _at_nodes(self.values[start:end], self.weights[start:end])
            for start, end in pairwise(cuts)
        ]
        return Tally(*map(np.concatenate, zip(*panels, strict=True)))


def _at_nodes(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    if len(values) <= len(_NODES) or values[0] < _PANEL_EDGES[0]:
        return values, weights
    half = (values[-1] - values[0]) / 2
    moments = weights @ chebyshev.chebvander((values - values[0]) / half - 1, len(_NODES) - 1)
    return values[0] + half * (1 + _NODES), _TO_WEIGHTS @ moments
