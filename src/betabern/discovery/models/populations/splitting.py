"""The split of a budget among groups that finds the most features new to the study."""

from __future__ import annotations

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.populations.joint import Joint

_STEPS = 200  # the budget is spent in about this many parts
_ROUNDING = 1 + 1e-12  # so that 0.3 buys three units at 0.1


def best_split(joint: Joint, budget: float, prices: Floats) -> Ints:
    """The units from each group, given what one unit of each costs."""
    even, gains = even_split(budget, prices), _Gains(joint, budget / prices)
    # Buying by gain for the price can strand money that one dear unit would have used better.
    weights = [prices, np.ones(len(prices))] if np.ptp(prices) else [prices]
    bold = max((gains.buy(budget, prices, each, 0 * even) for each in weights), key=gains.total)

    # The groups' rates are uncertain, and the mean log favours a split that hedges against that.
    def mean_log(units: Ints) -> float:
        means = joint.new_to_study(joint.efforts(dict(enumerate(units.tolist()))))
        return float(np.log1p(means).mean())

    hedged = ((bold + share * (even - bold)).astype(np.int64) for share in (0.25, 0.5, 0.75))
    spent = (gains.buy(budget, prices, prices, start) for start in hedged)
    return max([even, *spent, bold], key=mean_log)


def even_split(budget: float, prices: Floats) -> Ints:
    """The same number from each group, and one more from as many as can be paid for."""
    each = int(budget * _ROUNDING / prices.sum())
    units, order = np.full(len(prices), each), np.argsort(prices, kind="stable")
    units[order] += np.cumsum(prices[order]) <= budget * _ROUNDING - each * prices.sum()
    return units


class _Gains:
    """The features new to the study that a split should find, up to `most` units a group."""

    def __init__(self, joint: Joint, most: Floats) -> None:
        self.unseen, self.groups = joint.unseen, np.arange(len(most))
        self.logs = np.log(np.maximum(most, 2))[:, None] * np.linspace(0, 1, 12)
        means = [
            [np.log(curves.parts(np.full(N_DRAWS, m))[0] + 1e-100).mean() for m in np.exp(logs)]
            for curves, logs in zip(joint.curves, self.logs, strict=True)
        ]
        self.curves = np.maximum.accumulate(means, axis=1)

    def alone(self, units: Ints) -> Floats:
        """What each group's units would find if the others took none."""
        place = np.log(np.maximum(units, 1)) / self.logs[:, 1]
        left = place.astype(np.intp).clip(max=self.logs.shape[1] - 2)
        low, high = self.curves[self.groups, left], self.curves[self.groups, left + 1]
        return np.exp(low + (place - left) * (high - low)) * (units > 0)

    def total(self, units: Ints) -> float:
        """What they find together."""
        return float(self.alone(units) @ self.unseen.first_shares(self.groups, units.astype(float)))

    def buy(self, budget: float, prices: Floats, weights: Floats, start: Ints) -> Ints:
        """Add to `start` bit by bit, each time where the gain over the weight is greatest."""
        unseen, groups, units = self.unseen, self.groups, start.copy()
        chances = unseen.chances(groups, units.astype(float))
        missed = np.ones_like(chances)  # by all the other groups
        for group in np.flatnonzero(units).tolist():
            others = groups[groups != group]
            missed[others] *= unseen.missed(group, chances[group], others)
        stride = np.ceil(budget / prices / _STEPS)
        while (
            steps := np.minimum(stride, (budget * _ROUNDING - units @ prices) // prices).clip(0)
        ).any():
            ahead = units + steps.astype(np.int64)
            reached = unseen.chances(groups, ahead.astype(float))
            added = (reached - chances) * unseen.curve.unseen + 1e-300
            gain = (
                (self.alone(ahead) - self.alone(units))
                * (added * missed).sum(axis=1)
                / added.sum(axis=1)
            )
            best = int(np.argmax(np.where(steps > 0, gain / np.maximum(steps, 1) / weights, -1)))
            others = groups[groups != best]
            missed[others] *= unseen.missed(best, reached[best], others) / unseen.missed(
                best, chances[best], others
            )
            units[best], chances[best] = ahead[best], reached[best]
        return units
