"""A forecast at chosen horizons, in a table and in words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from betabern.common.table import Result, Table
from betabern.common.text import counted, number, percent
from betabern.discovery.levelling import Levelling
from betabern.discovery.models.prediction import Prediction
from betabern.incidence.data import Incidence


@dataclass(frozen=True, repr=False, eq=False)
class Outlook(Result):
    """What `betabern forecast` prints.

    Attributes:
        data: What was fitted.
        new: The new features at each horizon.
        level: The level of the intervals.
        levelling: Whether discovery is levelling off.
        notes: What the forecast assumes.
        settings: The options of the fit.
    """

    data: Incidence
    new: Prediction
    level: float
    levelling: Levelling
    notes: tuple[str, ...]
    settings: Mapping[str, Any]

    def sentence(self) -> str:
        """The answer at the horizon nearest to as many units again."""
        more = self.new.more
        at = int(np.argmin(np.abs(np.log((more + 1e-99) / self.data.n_units))))
        median, (low, high) = self.new.median()[at], self.new.interval(self.level)
        amount = f"about {counted(median, 'new feature')}" if median else "no new feature"
        span = f"{number(low[at])} to {number(high[at])}" if high[at] > low[at] else number(low[at])
        return (
            f"In {counted(more[at], 'more unit')}, expect {amount} beyond the "
            f"{number(self.data.n_features)} seen so far. The chance is at least "
            f"{percent(self.level)} that the number will be {span}."
        )

    def table(self) -> Table:
        table = self.new.table(self.level)
        return replace(
            table,
            columns={**table.columns, "total": self.data.n_features + self.new.median()},
            headings={**table.headings, "median": "new features", "total": "features in all"},
            lead=(self.data.summary(), *self.data.notes),
            notes=(self.sentence(), self.levelling.sentence(), *self.notes),
            formats={"mean": ",.1f"},
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.data.to_dict(),
            **self.settings,
            "level": self.level,
            "forecasts": self.table().records(),
            "summary": self.sentence(),
            "levelling_off": self.levelling.to_dict(),
            "notes": list(self.notes),
        }
