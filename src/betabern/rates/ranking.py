"""Rows' rates as a table: raw and shrunk, with intervals, and ranked."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from betabern.common.checks import Ints, as_floats, as_level, require
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import number
from betabern.rates.beta import Beta


@dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    """A table with the facts that go with it in JSON."""

    content: Table
    facts: Mapping[str, Any] = field(default_factory=dict)

    def table(self) -> Table:
        return self.content

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts, **super().to_dict()}


class ShrunkRates(Result):
    """Rows of successes and trials, each with a posterior."""

    successes: Ints
    trials: Ints

    @property
    @abstractmethod
    def posterior(self) -> Beta:
        """A Beta a row, which carries the uncertainty of the prior."""

    @abstractmethod
    def describe(self, level: float = 0.95) -> tuple[str, ...]:
        """The prior in plain words."""

    @abstractmethod
    def facts(self, level: float = 0.95) -> dict[str, Any]:
        """The prior as plain Python values."""

    def rank(self, threshold: float | None = None, level: float = 0.95) -> Report:
        """The rows from the highest shrunk rate down, each with its position in the input, `row`.

        Args:
            threshold: `prob_above` is the chance that a row's rate exceeds this. By default it is
                the average of the shrunk rates.
            level: The probability that each interval holds.
        """
        table, means = self._table(level), self.posterior.mean()
        threshold = float(means.mean() if threshold is None else as_threshold(threshold))
        columns = {**table.columns, "prob_above": self.posterior.sf(threshold)}
        order = np.argsort(-means, kind="stable")
        ranked = {name: values[order] for name, values in columns.items()}
        # Rows that tie share the best of their ranks.
        ranks = np.searchsorted(-ranked["shrunk"], -ranked["shrunk"]) + 1
        table = replace(
            table,
            columns={"rank": ranks, "row": order, **ranked},
            headings={**table.headings, "prob_above": f"P(> {number(threshold)})"},
            formats={**table.formats, "prob_above": ".3f"},
        )
        return Report(table, {**self.facts(level), "level": level, "threshold": threshold})

    def table(self) -> Table:
        return self._table(0.95)

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts(), "level": 0.95, **super().to_dict()}

    def _table(self, level: float) -> Table:
        low, high = self.posterior.interval(as_level(level))
        with np.errstate(invalid="ignore"):
            raw = self.successes / self.trials
        rates = {"raw": raw, "shrunk": self.posterior.mean(), "low": low, "high": high}
        return Table(
            {"successes": self.successes, "trials": self.trials, **rates},
            lead=self.describe(level),
            headings={end: f"{percent(level)} {end}" for end in ("low", "high")},
            formats=dict.fromkeys(rates, _rate_format(rates["shrunk"], high - low)),
            max_rows=20,
        )


def percent(level: float) -> str:
    """A level as people read it."""
    return f"{100 * level:.10g}%"


def as_threshold(threshold: float) -> float:
    """One rate."""
    value = as_floats(threshold, "threshold")
    if value.ndim:
        raise InputError(f"threshold must be one number, not an array of shape {value.shape}.")
    require((value >= 0) & (value <= 1), value, "threshold", "from 0 to 1, such as 0.05 for 5%")
    return float(value)


def _rate_format(rates: Any, widths: Any) -> str:
    """As many decimals in every cell as show two digits of a low rate, and of a typical width."""
    typical = max(min(np.quantile(rates, 0.1), np.median(widths)), 1e-30)
    return f".{max(1 - int(np.floor(np.log10(typical))), 3)}f"
