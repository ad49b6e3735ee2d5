"""Rows' rates as a table: raw and shrunk, with intervals, and ranked."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from betabern.common.checks import Floats, Ints, as_number, require
from betabern.common.table import Result, Table
from betabern.common.text import interval_headings, number, percent
from betabern.rates.distributions.beta import Beta
from betabern.rates.pooling.ranks import rank_intervals
from betabern.rates.report import Report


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

    def rank(
        self, threshold: float | None = None, level: float = 0.95, lower_is_better: bool = False
    ) -> Report:
        """The rows from the best shrunk rate down, each with its position in the input, `row`.

        `rank_low` to `rank_high` is the interval of a row's true rank.

        Args:
            threshold: `prob_above` is the chance that a row's rate exceeds this. By default it is
                the average of the shrunk rates.
            level: The probability that each interval holds.
            lower_is_better: Whether the lowest rate ranks first, as for deaths or defects.
        """
        level, means = as_number(level, "level"), self.posterior.mean()
        bar = "the average" if threshold is None else "the threshold"
        threshold = float(means.mean() if threshold is None else as_threshold(threshold))
        keys = means if lower_is_better else -means
        order = np.argsort(keys, kind="stable")
        keys, (distinct, position) = keys[order], _runs(self.posterior[order])
        ends = np.array(distinct.interval(level))
        rising = rank_intervals(distinct, position, ends, level)
        rank_low, rank_high = rising if lower_is_better else len(order) + 1 - rising[::-1]
        table = self._table(level, order, means[order], *ends[:, position])
        ranks = np.searchsorted(keys, keys) + 1  # rows that tie share their best rank
        columns = {
            "rank": ranks,
            "row": order,
            **table.columns,
            "prob_above": distinct.sf(threshold)[position],
            "rank_low": np.minimum(rank_low, ranks, out=rank_low),
            "rank_high": np.maximum(rank_high, ranks, out=rank_high),
        }
        chance = f"P(> {number(threshold)})"
        note = (
            f"{chance} is the chance that a row's true rate is above {bar}. Best to worst is the "
            f"{percent(level)} interval of its true rank"
            f"{', where the lowest rate ranks first' if lower_is_better else ''}."
        )
        headings = {"prob_above": chance, "rank_low": "best", "rank_high": "worst"}
        table = replace(
            table,
            columns=columns,
            notes=(note,),
            headings={**table.headings, **headings},
            formats={**table.formats, "prob_above": ".3f"},
        )
        settings = {"level": level, "threshold": threshold, "lower_is_better": lower_is_better}
        return Report(table, {**self.facts(level), **settings})

    def table(self) -> Table:
        return self._table(0.95, slice(None), self.posterior.mean(), *self.posterior.interval(0.95))

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts(), "level": 0.95, **super().to_dict()}

    def _table(
        self, level: float, rows: Ints | slice, shrunk: Floats, low: Floats, high: Floats
    ) -> Table:
        successes, trials = self.successes[rows], self.trials[rows]
        with np.errstate(invalid="ignore"):
            raw = successes / trials
        rates = {"raw": raw, "shrunk": shrunk, "low": low, "high": high}
        return Table(
            {"successes": successes, "trials": trials, **rates},
            lead=self.describe(level),
            headings=interval_headings(level),
            formats=dict.fromkeys(rates, _rate_format(shrunk, high - low)),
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
