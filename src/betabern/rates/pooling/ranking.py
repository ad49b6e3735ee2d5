"""Rows' rates as a table: raw and shrunk, with intervals, and ranked."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from betabern.common.checks import Ints, as_number, require
from betabern.common.table import Result, Table, to_json
from betabern.common.text import interval_headings, number
from betabern.rates.distributions.beta import Beta


@dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    """A table with the facts that go with it in JSON."""

    content: Table
    facts: Mapping[str, Any] = field(default_factory=dict)

    def table(self) -> Table:
        return self.content

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts, **super().to_dict()}

    def to_json(self) -> str:
        # Polars writes a million rows ten times as fast as the json module, but not in ASCII.
        rows = self.to_frame().write_json()
        if not rows.isascii():
            rows = re.sub(r"[^\x00-\x7f]+", lambda run: to_json(run[0])[1:-1], rows)
        return f"{to_json({**self.facts, 'rows': []}).removesuffix('[]}')}{rows}}}"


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
        level, means = as_number(level, "level"), self.posterior.mean()
        bar = "the average" if threshold is None else "the threshold"
        threshold = float(means.mean() if threshold is None else as_threshold(threshold))
        order = np.argsort(-means, kind="stable")
        table, posterior, falling = self._table(level, order), self.posterior[order], -means[order]
        distinct, position = _runs(posterior)
        columns = {
            "rank": np.searchsorted(falling, falling) + 1,  # rows that tie share their best rank
            "row": order,
            **table.columns,
            "prob_above": distinct.sf(threshold)[position],
        }
        table = replace(
            table,
            columns=columns,
            notes=(f"The last column is the chance that a row's true rate is above {bar}.",),
            headings={**table.headings, "prob_above": f"P(> {number(threshold)})"},
            formats={**table.formats, "prob_above": ".3f"},
        )
        return Report(table, {**self.facts(level), "level": level, "threshold": threshold})

    def table(self) -> Table:
        return self._table(0.95, slice(None))

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts(), "level": 0.95, **super().to_dict()}

    def _table(self, level: float, rows: Ints | slice) -> Table:
        successes, trials, posterior = self.successes[rows], self.trials[rows], self.posterior[rows]
        distinct, position = _runs(posterior)
        low, high = (end[position] for end in distinct.interval(level))
        with np.errstate(invalid="ignore"):
            raw = successes / trials
        rates = {"raw": raw, "shrunk": posterior.mean(), "low": low, "high": high}
        return Table(
            {"successes": successes, "trials": trials, **rates},
            lead=self.describe(level),
            headings=interval_headings(level),
            formats=dict.fromkeys(rates, _rate_format(rates["shrunk"], high - low)),
            max_rows=20,
        )


def _runs(betas: Beta) -> tuple[Beta, Ints]:
    """One Beta for each run of equal ones, and the run of each. Ranked rows repeat a great deal."""
    starts = np.r_[True, (np.diff(betas.a) != 0) | (np.diff(betas.b) != 0)]
    return betas[starts], starts.cumsum() - 1


def as_threshold(threshold: float) -> float:
    """One rate."""
    value = as_number(threshold, "threshold")
    require((value >= 0) & (value <= 1), value, "threshold", "from 0 to 1, such as 0.05 for 5%")
    return value


def _rate_format(rates: Any, widths: Any) -> str:
    """As many decimals in every cell as show two digits of a low rate, and of a typical width."""
    typical = max(min(np.quantile(rates, 0.1), np.median(widths)), 1e-30)
    return f".{max(1 - int(np.floor(np.log10(typical))), 3)}f"
