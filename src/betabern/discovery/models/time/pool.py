"""The exchangeable forecast as a table, which is quick to read at many horizons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import LARGEST_COUNT, Floats
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.posterior import Posterior

HORIZONS = np.append(np.geomspace(1 / 64, 64, 19), np.geomspace(256, 1e9, 8))
"""In lengths of the record: close together at first, then ever further apart."""


@dataclass(frozen=True)
class Pool:
    """The exchangeable curves as a table: draws × `units` of the log mean of new features."""

    units: Floats
    log_found: Floats

    @classmethod
    def of(cls, posterior: Posterior, n_units: int) -> Pool:
        """The table for a posterior that was fitted to so many units."""
        units = np.unique(np.minimum(n_units * np.append(1 / 256, HORIZONS), LARGEST_COUNT))
        found = np.column_stack([posterior.mean_new(np.full(N_DRAWS, more)) for more in units])
        return cls(units, np.log(found + 1e-150))

    @property
    def rate_now(self) -> Floats:
        """For each draw, the mean of new features in the next average unit."""
        return np.exp(self.log_found[:, 0]) / self.units[0]

    def finds(self, activity: Floats) -> Floats:
        """Draws × blocks: the mean of new features in successive blocks of this activity."""
        logs, grid = np.log(np.cumsum(activity, axis=1)), np.log(self.units)
        at = np.searchsorted(grid[1:-1], logs)
        low, high = (np.take_along_axis(self.log_found, at + step, axis=1) for step in (0, 1))
        share = np.minimum((logs - grid[at]) / np.diff(grid)[at], 1)
        return np.diff(np.exp(low + share * (high - low)), axis=1, prepend=0).clip(0)
