"""The curve of discovery of all units pooled, in tables that many groups can read quickly."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betabern.common.checks import Floats
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.posterior import Curves
from betabern.incidence.spectrum import Spectrum

RATES = np.exp(np.arange(1.5, -21, -0.75))
"""A grid of a feature's mean number of sightings in the units in hand."""

_STEP = 0.25
_LOG_TIMES = np.arange(-9, 22, _STEP)
_DRAWS = np.arange(N_DRAWS) * len(_LOG_TIMES)


@dataclass(frozen=True)
class PooledCurve:
    """F(t), the new features in t times the units in hand. Below 0 it is their rarefaction."""

    curves: Curves
    spectrum: Spectrum

    def ahead(self, times: Floats) -> Floats:
        """F, at one t ≥ 0 for each draw."""
        return _look_up(self._log_means, times) * np.minimum(times / np.exp(_LOG_TIMES[0]), 1)

    def behind(self, times: Floats) -> Floats:
        """−F, at any t ≤ 0: the features that would be lost with that share of the units."""
        return np.interp(-times, *self._lost)

    def slope_behind(self, times: Floats) -> Floats:
        """The slope of F at t ≤ 0."""
        shares, lost = self._lost
        return np.interp(-times, shares[:-1], np.diff(lost) / np.diff(shares))

    def slope(self, times: Floats) -> Floats:
        """The slope of F, at one t ≥ 0 for each draw."""
        return _look_up(self._log_slopes, times)

    @cached_property
    def decay(self) -> float:
        """How many times the slope halves while the units double."""
        now, later = (np.median(self.slope(np.full(N_DRAWS, t))) for t in (0.0, 1.0))
        return float(np.log2(now / later))

    @cached_property
    def _log_means(self) -> Floats:
        return self._tabulate(self.curves.mean_new)

    @cached_property
    def _log_slopes(self) -> Floats:
        return self._tabulate(self.curves.rate) + np.log(self.spectrum.n_units)

    @cached_property
    def unseen(self) -> Floats:
        """The number of unseen features at each of `RATES` that gives F's median slope."""
        kernel = RATES * np.exp(-np.outer(np.exp(_LOG_TIMES[::3]), RATES))
        kernel /= np.exp(np.median(self._log_slopes[::8, ::3], axis=0)).clip(1e-100)[:, None]
        unseen, total = np.exp(-1.5 * RATES) / kernel.max(axis=0), kernel.sum(axis=0)
        for _ in range(60):  # Richardson and Lucy's deconvolution
            unseen *= 1 / (kernel @ unseen + 1e-300) @ kernel / total
        return unseen

    @cached_property
    def _lost(self) -> tuple[Floats, Floats]:
        shares = np.append(1 - np.geomspace(1, 0.2 / self.spectrum.n_units, 200), 1)
        return shares, shares[:, None] ** self.spectrum.times @ self.spectrum.features

    def _tabulate(self, function: Callable[[Floats], Floats]) -> Floats:
        units = self.spectrum.n_units * np.exp(_LOG_TIMES)
        return np.log(np.column_stack([function(np.full(N_DRAWS, m)) for m in units]) + 1e-300)


def _look_up(logs: Floats, times: Floats) -> Floats:
    """Interpolate each draw's row of logs, which is smooth in ln t."""
    place = (np.log(np.maximum(times, 1e-300)) - _LOG_TIMES[0]) / _STEP
    place = place.clip(0, len(_LOG_TIMES) - 1 - 1e-9)
    left = place.astype(np.intp)
    low, high = logs.take(_DRAWS + left), logs.take(_DRAWS + left + 1)
    return np.exp(low + (place - left) * (high - low))
