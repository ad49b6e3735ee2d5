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
from betabern.discovery.models.draws import N_DRAWS, normal
from betabern.discovery.models.exchangeable import Model
from betabern.discovery.models.posterior import Curves, Posterior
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
_CENTRES = np.linspace(-30, 20, 201)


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
        level_sd = constants.level_sd * order_strength(turnover)
        return cls(
            data, posterior, recency(matrix), weights, Lifetimes.fit(matrix), strength**2, level_sd
        )

    def chances(self, more: int, curves: Curves) -> tuple[Floats, Ints]:
        """Draws × classes of the chance to show in `more` units, and each feature's class."""
        n, (times, usual) = self.data.n_units, usual_activity(curves, more)
        by_count = count_log_odds(self.data, self.posterior, usual[-1])
        by_recency = expit(by_count + terms_of(by_count, self.recency) @ self.weights)
        chance = blend(by_recency, self.lifetimes.chance(usual / n, times / n), self.turnover)
        steps, classes = np.unique(np.round(logit(chance) / _ODDS_STEP), return_inverse=True)

        # The doubt in the activity spreads the draws. It must not move their mean, or a chance
        # could fall as `more` grows.
        activity = curves.activity(np.full(N_DRAWS, float(more)))
        errors = self.level_sd * normal("returns")
        shifts = np.log(activity / usual[-1] + 1e-300) + errors
        wanted = np.interp(_ODDS_STEP * steps, _CENTRES, _log_odds_of_mean(errors))
        going = shifts[activity > 0] if activity.any() else errors
        centres = np.interp(wanted, _log_odds_of_mean(going), _CENTRES)
        return expit(shifts[:, None] + centres) * (activity > 0)[:, None], classes


def _log_odds_of_mean(shifts: Floats) -> Floats:
    """For each of `_CENTRES`, the log odds of the mean chance under these shifts of it."""
    return logit(expit(_CENTRES[:, None] + shifts).mean(axis=1).clip(1e-300, 1 - 1e-12))


def usual_activity(curves: Curves, more: int) -> tuple[Floats, Floats]:
    """Numbers of further units up to `more`, and the median activity by each, unless it ended."""
    times = np.unique(np.minimum(np.round(1.3 ** np.arange(170)), more))
    paths = np.array([curves.activity(np.full(N_DRAWS, time)) for time in times])
    going = paths[-1] > 0
    return times, np.median(paths[:, going], axis=1) if going.any() else times + 1e-9


def order_strength(turnover: Floats) -> float:
    """From 0 where units are as if shuffled, to nearly 1 once there is any clear turnover."""
    share = np.abs(turnover).mean()
    return float(np.sqrt(share / (share + 0.1)))


def blend(by_recency: Floats, by_lifetime: Floats, turnover: float) -> Floats:
    """The two models' mean chance. The second counts for half, or all if the turnover is 1."""
    return (by_recency + (1 + turnover) / 2 * (by_lifetime - by_recency)).clip(1e-9, 1 - 1e-4)
