"""`Pooling`: one fitted prior, and the rows that it shrinks."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from betabern.common.checks import Floats, Ints, as_one_level
from betabern.common.errors import InputError
from betabern.common.table import Table
from betabern.common.text import counted, interval_headings, number, percent
from betabern.rates.distributions.beta import Beta
from betabern.rates.pooling.covariates import Columns, Design, as_columns, check_columns
from betabern.rates.pooling.likelihood import Likelihood, chances
from betabern.rates.pooling.maximum import Summit, maximise
from betabern.rates.pooling.ranking import Report, ShrunkRates
from betabern.rates.pooling.uncertainty import Uncertainty, matched


@dataclass(frozen=True, repr=False, eq=False)
class Pooling(ShrunkRates):
    """The Beta prior of greatest likelihood, how sure it is, and each row's posterior.

    Attributes:
        successes: The successes of each row.
        trials: Its trials.
        pooled: Whether the rows are no more spread than one shared rate would make them. The
            likelihood is then greatest at a + b = ∞.
    """

    successes: Ints
    trials: Ints
    pooled: bool
    _design: Design
    _matrix: Floats
    _likelihood: Likelihood
    _maximum: Summit

    @classmethod
    def fit(cls, successes: Ints, trials: Ints, covariates: Columns) -> Pooling:
        """Fit rows that `fit_prior` has checked."""
        design = Design.of(covariates, trials > 0 if covariates else None)
        matrix = design.matrix(covariates)
        likelihood = Likelihood(successes, trials, matrix)
        maximum, pooled = maximise(likelihood)
        return cls(successes, trials, pooled, design, matrix, likelihood, maximum)

    @cached_property
    def prior(self) -> Beta:
        """The prior of greatest likelihood; one a row if there are covariates.

        With complete pooling that would be a single point, so this is then the distribution of a
        new row's rate, which is centred there.
        """
        return self._prior_at(self._matrix)

    @property
    def strength(self) -> float:
        """a + b at the maximum: how many trials the prior is worth. Infinite if `pooled`."""
        return math.inf if self.pooled else math.exp(self._maximum.log_strength)

    @property
    def coefficients(self) -> dict[str, float]:
        """The logit of the prior's mean: its "intercept", and the effect of each covariate."""
        first, *rest = self._maximum.coefficients
        effects = rest / self._design.ranges
        named = dict(zip(self._design.names, effects.tolist(), strict=True))
        return {"intercept": float(first - effects @ self._design.centres), **named}

    @cached_property
    def log_likelihood(self) -> float:
        """The maximum of the log-likelihood, with the binomial coefficients."""
        maximum = self._maximum
        if maximum.rounding < 1e-11 * abs(maximum.value):
            return maximum.value
        # With very many trials the search's sums lose digits, which a sum over the rows keeps.
        a, b = (math.exp(maximum.log_strength) * share for share in self._shares(self._matrix))
        return float(Beta(a, b).predictive(self.trials).logpmf(self.successes).sum())

    @cached_property
    def posterior(self) -> Beta:
        """A Beta a row, which carries the uncertainty of the prior."""
        return matched(*self._logits(self.successes, self.trials, self._matrix))

    def predict(self, covariates: Any = None) -> Beta:
        """The rate of a row that has no trials yet: the prior, widened by its own uncertainty.

        Args:
            covariates: Those of the new rows, if the fit had any.
        """
        columns, names = as_columns(covariates), self._design.names
        if len(columns) == len(names) == 1:
            columns = dict(zip(names, columns.values(), strict=True))
        if missing := [name for name in names if name not in columns]:
            raise InputError(f"The prior depends on {missing[0]!r}. Give it in covariates.")
        if names:
            check_columns(columns, np.ones(len(columns[names[0]]), dtype=bool))
        return self._for_new_rows(self._design.matrix(columns))

    def parameters(self, level: float = 0.95) -> Report:
        """The prior's mean at average covariates, its strength and each effect, with intervals."""
        deviate = -NormalDist().inv_cdf((1 - as_one_level(level)) / 2)
        centre, covariance = self._uncertainty.coefficient_moments()
        reach = deviate * np.sqrt(np.diag(covariance))
        rows = np.column_stack([self._maximum.coefficients, centre - reach, centre + reach])
        mean = chances(rows[0])[0]
        if not self._likelihood.n_successes:
            mean[0] = 0
        strength = [self.strength, *self._uncertainty.strength_interval(deviate)]
        values = np.vstack([mean, strength, rows[1:] / self._design.ranges[:, None]])
        # A maximum at a boundary lies outside its interval, which is then stretched to it.
        columns = {"estimate": values[:, 0], "low": values.min(axis=1), "high": values.max(axis=1)}
        table = Table(
            {"parameter": ["mean", "strength", *self._design.names], **columns},
            headings=interval_headings(level),
        )
        return Report(table, {"level": level})

    def describe(self, level: float = 0.95) -> tuple[str, ...]:
        columns = self.parameters(level).table().columns
        rows_of_values = zip(columns["estimate"], columns["low"], columns["high"], strict=True)
        mean, strength, *effects = (_with_interval(*values, level) for values in rows_of_values)
        rows, typical = counted(len(self.trials), "row"), self._typical_prior()
        at_average = " at average covariates" if effects else ""
        if self.pooled:
            lines = [
                f"Complete pooling of {rows}: nothing shows that the rates differ"
                f"{' beyond their covariates' if effects else ''}. Their mean{at_average} is "
                f"{mean}. Each row's estimate still allows for differences too small to show."
            ]
        else:
            lines = [
                f"The prior of {rows}{at_average} is Beta(a = {number(typical.a)}, "
                f"b = {number(typical.b)}). Its mean is {mean}. Its weight in trials is "
                f"{strength}."
            ]
        for name, effect in zip(self._design.names, effects, strict=True):
            lines.append(f"Each step of 1 in {name} adds {effect} to the logit of the mean.")
        return (" ".join(lines),)

    def facts(self, level: float = 0.95) -> dict[str, Any]:
        typical = self._typical_prior()
        return {
            "n_rows": len(self.trials),
            "log_likelihood": self.log_likelihood,
            "pooled": self.pooled,
            "prior": {"a": float(typical.a), "b": float(typical.b)},
            "parameters": self.parameters(level).table().records(),
        }

    def _typical_prior(self) -> Beta:
        return self._prior_at(np.eye(1, self._matrix.shape[1]))

    def _prior_at(self, matrix: Floats) -> Beta:
        if self.pooled:
            return self._for_new_rows(matrix)
        return Beta(*(self.strength * _squeezed(share) for share in self._shares(matrix)))

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty.of(self._likelihood, self._maximum)

    def _shares(self, matrix: Floats) -> tuple[Floats, Floats]:
        return chances(matrix @ self._maximum.coefficients)

    def _for_new_rows(self, matrix: Floats) -> Beta:
        none = np.zeros(len(matrix), dtype=np.int64)
        return matched(*map(_squeezed, self._logits(none, none, matrix)))

    def _logits(self, successes: Ints, trials: Ints, matrix: Floats) -> tuple[Floats, Floats]:
        centre, spread = self._uncertainty.posterior(successes, trials, matrix)
        # A row with no trials keeps the fitted mean, unless that is at 0 or 1.
        shift = matrix @ self._maximum.coefficients - centre
        shift[(trials > 0) | (shift**2 > spread)] = 0
        return centre + shift, spread + shift**2


def _with_interval(estimate: float, low: float, high: float, level: float) -> str:
    upper = "or more" if high == math.inf else f"to {number(high)}"
    return f"{number(estimate)} ({percent(level)}: {number(low)} {upper})"


def _squeezed(values: Floats) -> Any:
    return values[0] if len(values) == 1 else values
