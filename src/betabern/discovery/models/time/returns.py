"""Who comes back: the chance that a known feature shows again, given when it showed.

It is the mean of two models' chances. `recency` learns from the record's own last stretches, and
allows for features that return after a long absence. `lifetimes` reaches better to far horizons,
and counts for more as the turnover grows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import normal
from betabern.discovery.models.exchangeable import Model
from betabern.discovery.models.posterior import Posterior
from betabern.discovery.models.time.constants import SHIPPED_RETURNS
from betabern.discovery.models.time.lifetimes import Lifetimes
from betabern.discovery.models.time.recency import (
    Examples,
    count_log_odds,
    recency,
    terms_of,
    turnover_strength,
)
from betabern.incidence.data import Incidence

_ODDS_STEP = 0.02  # features whose log odds are this close are one class


@dataclass(frozen=True)
class Returns:
    """Both models, fitted to a record.

    Attributes:
        data, posterior: The record, and its exchangeable fit.
        recency, weights: Features × 2 of the regression's terms, and its four weights.
        lifetimes: The model of features that leave.
        turnover: The share of the features that come and go, at least 0.
        level_sd: The deviation of an error in the log odds that all features share.
    """

    data: Incidence
    posterior: Posterior
    recency: Floats
    weights: Floats
    lifetimes: Lifetimes
    turnover: float
    level_sd: float

    @classmethod
    def fit(cls, data: Incidence, model: Model, posterior: Posterior, turnover: Floats) -> Returns:
        """From the record, its exchangeable fit and draws of its turnover."""
        constants, matrix, strength = SHIPPED_RETURNS, data.matrix, turnover_strength(turnover)
        prior = strength * np.array(constants.weights)
        weights = Examples.within(data, model).weights(prior, constants.weight_sd)
        weights[1] = max(weights[1], -0.9)  # chances must rise with the horizon
        level_sd = constants.level_sd * turnover_strength(np.abs(turnover))
        return cls(
            data, posterior, recency(matrix), weights, Lifetimes.fit(matrix), strength**2, level_sd
        )

    def chance(self, more: int, activity: float) -> Floats:
        """Each feature's chance in `more` units, if they are worth so many average ones."""
        by_count, n = count_log_odds(self.data, self.posterior, activity), self.data.n_units
        by_recency = expit(by_count + terms_of(by_count, self.recency) @ self.weights)
        return blend(by_recency, self.lifetimes.chance(activity / n, more / n), self.turnover)

    def chances(self, more: int, activity: Floats) -> tuple[Floats, Ints]:
        """Draws × classes of that chance, for draws of the activity, and each feature's class."""
        usual = float(np.median(activity[activity > 0])) if activity.any() else 1.0
        steps = np.round(logit(self.chance(more, usual)) / _ODDS_STEP)
        steps, classes = np.unique(steps, return_inverse=True)
        with np.errstate(divide="ignore"):  # no activity, and so no chance
            shifts = np.log(activity / usual) + self.level_sd * normal("returns")
        return expit(shifts[:, None] + _ODDS_STEP * steps), classes


def blend(by_recency: Floats, by_lifetime: Floats, turnover: float) -> Floats:
    """The two models' mean chance. The second counts for half, or all if the turnover is 1."""
    return (by_recency + (1 + turnover) / 2 * (by_lifetime - by_recency)).clip(1e-9, 1 - 1e-4)
