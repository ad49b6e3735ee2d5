"""The split of a budget among groups that finds the most features new to the study."""

from __future__ import annotations

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.populations.joint import Joint

_STEPS = 200  # the budget is spent in about this many parts
_LIMITS = 4
_CAUTION = 0.67  # standard deviations below the mean: the lower quartile
_ROUNDING = 1 + 1e-12  # so that 0.3 buys three units at 0.1


def best_split(joint: Joint, budget: float, prices: Floats) -> Ints:
    """The units from each group, given what one unit of each costs."""
    return max(candidates(joint, budget, prices), key=lambda units: _cautious_yield(joint, units))


def candidates(joint: Joint, budget: float, prices: Floats) -> list[Ints]:
    """The even split, and the best ones under ever looser limits on what one group may spend."""
    gains, splits = _Gains(joint, budget / prices), [even_split(budget, prices)]
    for share in np.geomspace(1 / len(prices), 1, _LIMITS + 1)[1:]:
        splits.append(gains.buy(budget, prices, prices, np.ceil(share * budget / prices)))
    if np.ptp(prices):
        # Buying by gain for the price can strand money that one dear unit would have used better.
        splits.append(gains.buy(budget, prices, np.ones(len(prices)), budget * _ROUNDING / prices))
    return splits


def _cautious_yield(joint: Joint, units: Ints) -> float:
    """The groups' rates are uncertain, so a split that stakes all on one must promise more."""
    logs = np.log1p(joint.new_to_study(joint.efforts(dict(enumerate(units.tolist())))))
    return float(logs.mean() - _CAUTION * logs.std())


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
        self.unit_sizes = np.array([curves.unit_size for curves in joint.curves])
        horizons = np.exp(self.logs) / self.unit_sizes[:, None]
        means = [
            [np.log(curves.parts(np.full(N_DRAWS, m))[0] + 1e-100).mean() for m in row]
            for curves, row in zip(joint.curves, horizons, strict=True)
        ]
        self.curves = np.maximum.accumulate(means, axis=1)

    def alone(self, units: Ints) -> Floats:
        """What each group's units would find if the others took none."""
        place = np.log(np.maximum(units, 1)) / self.logs[:, 1]
        left = place.astype(np.intp).clip(max=self.logs.shape[1] - 2)
        low, high = self.curves[self.groups, left], self.curves[self.groups, left + 1]
        return np.exp(low + (place - left) * (high - low)) * (units > 0)

    def buy(self, budget: float, prices: Floats, weights: Floats, most: Floats) -> Ints:
        """Spend bit by bit, each time where the gain over the weight is greatest."""
        unseen, groups, units = self.unseen, self.groups, np.zeros(len(prices), dtype=np.int64)
        chances = unseen.chances(groups, units.astype(float))
        missed = np.ones_like(chances)  # by all the other groups
        stride = np.ceil(budget / prices / _STEPS)
        while True:
            affordable = (budget * _ROUNDING - units @ prices) // prices
            steps = np.minimum(stride, np.minimum(affordable, np.floor(most) - units)).clip(0)
            if not steps.any():
                return units
            ahead = units + steps.astype(np.int64)
            reached = unseen.chances(groups, ahead / self.unit_sizes)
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
