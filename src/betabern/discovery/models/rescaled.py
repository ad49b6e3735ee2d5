"""Curves for further units that are larger or smaller than the units that were fitted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from betabern.common.checks import Floats
from betabern.discovery.models.posterior import Curves, FutureEffort


@dataclass(frozen=True)
class Rescaled(Curves):
    """The same curves, where each further unit counts as `worth` fitted units.

    Attributes:
        curves: The fitted model.
        worth: One number, or one a draw.
        unevenness: That of one batch.
        reason: Why the units differ, for the reader.
    """

    curves: Curves
    worth: Floats | float
    unevenness: Floats
    batch: float = 1.0
    reason: str = ""
    future_effort: FutureEffort | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.curves.notes, self.reason) if self.reason else self.curves.notes

    @property
    def typical_worth(self) -> float:
        return float(np.median(self.worth)) * self.batch

    def mean_new(self, more: Floats) -> Floats:
        return self.curves.mean_new(more * self.worth)

    def rate(self, more: Floats) -> Floats:
        rate = self.worth * self.curves.rate(more * self.worth)
        if np.max(self.worth) <= 1:
            return rate
        # The rate falls even within one large unit.
        return np.minimum(rate, (self.mean_new(more + 1) - self.mean_new(more)).clip(0))
