"""Where the next units should go, to find the most features that are new to the study."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from betabern.common.checks import LARGEST_COUNT, Floats, Ints, as_number, require
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import number, percent
from betabern.common.words import Words
from betabern.discovery.groups.study import Study
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.populations.joint import Joint
from betabern.discovery.models.prediction import (
    Prediction,
    interval_level,
    interval_of,
    quantile_of,
)

_STEPS = 200  # the budget is spent in about this many parts
_ROUNDING = 1 + 1e-12  # so that 0.3 buys three units at 0.1


@dataclass(frozen=True, repr=False, eq=False)
class Allocation(Result):
    """How many further units to take from each group.

    Attributes:
        units: That number, by group.
        even: The even split that it is compared with: the same number from each group, as nearly
            as the budget allows.
        costs: The cost of one unit, by group.
        budget: What there was to spend.
        new: The features new to the study that `units` will bring.
        new_if_even: Those that `even` would.
        gain: Draws of the first less the second.
        level: The level of the intervals.
    """

    units: dict[Any, int]
    even: dict[Any, int]
    costs: dict[Any, float]
    budget: float
    new: Prediction
    new_if_even: Prediction
    gain: Floats
    level: float
    study: Study

    def figures(self) -> dict[str, dict[str, int]]:
        """The median and interval of `new`, `new_if_even` and `gain`."""
        draws = {"new": self.new.draws, "new_if_even": self.new_if_even.draws, "gain": self.gain}
        return {
            name: dict(
                zip(
                    ("median", "low", "high"),
                    map(int, (quantile_of(values, 0.5), *interval_of(values, self.level))),
                    strict=True,
                )
            )
            for name, values in draws.items()
        }

    def sentence(self) -> str:
        """The answer in words."""
        (new, even, gain), words = self.figures().values(), self.study.words
        answer = (
            f"These {words.count_units(sum(self.units.values()), 'more')} should bring about "
            f"{words.count_features(new['median'])} new to the whole study "
            f"({percent(self.level)} interval: {new['low']:,} to {new['high']:,})."
        )
        if self.units == self.even:
            return f"{answer} No split is expected to do better than an even one."
        return (
            f"{answer} An even split would bring about {even['median']:,}. The gain over it is "
            f"about {gain['median']:,} ({gain['low']:,} to {gain['high']:,})."
        )

    def table(self) -> Table:
        groups, words = self.study.groups, self.study.words
        return Table(
            {
                "group": list(self.units),
                "n_units": [data.n_units for data in groups.values()],
                "cost": list(self.costs.values()),
                "units": list(self.units.values()),
                "even": list(self.even.values()),
            },
            lead=(_lead(self.budget, self.costs, words),),
            notes=(self.sentence(),),
            headings={
                "n_units": "in hand",
                "cost": "cost each",
                "units": f"more {words.units}",
                "even": "even split",
            },
            max_rows=len(groups),
        )

    def to_dict(self) -> dict[str, Any]:
        rows = zip(self.study.groups.items(), self.table().records(), strict=True)
        return {
            "groups": {name: data.to_dict() | row for (name, data), row in rows},
            "units": self.units,
            "budget": self.budget,
            "level": self.level,
            "new_to": "study",
            **self.figures(),
            "summary": self.sentence(),
        }


def _lead(budget: float, costs: Mapping[Any, float], words: Words) -> str:
    spent = (
        words.count_units(budget, "more")
        if set(costs.values()) == {1}
        else f"a budget of {number(budget)}"
    )
    return f"The split of {spent} that should find the most {words.features} new to the study:"


def allocate(
    study: Study, budget: float, costs: Mapping[Any, float] | None, level: float
) -> Allocation:
    """See `GroupForecasts.allocate`."""
    level, budget = interval_level(level), as_number(budget, "--budget")
    require(0 <= budget < np.inf, budget, "--budget", "0 or more, and finite")
    prices = np.ones(len(study.groups))
    if not hasattr(costs or {}, "items"):
        raise InputError("Give the costs by group, as in {'bog': 2}.")
    for name, cost in (costs or {}).items():
        price = as_number(cost, f"the cost of {name!r}")
        require(0 < price < np.inf, price, f"The cost of {name!r}", "positive and finite")
        prices[study.position(name)] = price
    rule = f"at most {LARGEST_COUNT:,} times the least cost"
    require(budget <= LARGEST_COUNT * prices.min(), budget, "--budget", rule)

    joint = study.require_joint("Sharing units among groups")
    even, gains = _even_split(budget, prices), _Gains(joint, budget / prices)
    # Buying by gain for the price can strand money that one dear unit would have used better.
    splits = [even, gains.buy(budget, prices, prices)]
    if np.ptp(prices):
        splits.append(gains.buy(budget, prices, np.ones(len(prices))))
    best = max(splits, key=gains.total)

    def by_name(values: Any) -> dict[Any, Any]:
        return {name: values[study.positions[name]].item() for name in study.groups}

    new, if_even = (study.new_features(by_name(split)) for split in (best, even))
    gain = _gain(study, best, even)
    return Allocation(
        by_name(best), by_name(even), by_name(prices), budget, new, if_even, gain, level, study
    )


def _even_split(budget: float, prices: Floats) -> Ints:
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

    def buy(self, budget: float, prices: Floats, weights: Floats) -> Ints:
        """Spend the budget bit by bit, each time where the gain over the weight is greatest."""
        unseen, groups, units = self.unseen, self.groups, np.zeros(len(prices), dtype=np.int64)
        chances = unseen.chances(groups, units.astype(float))
        missed = np.ones_like(chances)  # by all the other groups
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


def _gain(study: Study, best: Ints, even: Ints) -> Floats:
    """Draws of the difference. The units that both splits take have the same luck in both."""
    joint, common = study.joint, np.minimum(best, even)
    efforts = joint.efforts(dict(enumerate(common.tolist())))
    base, found = joint.new_to_study(efforts), []
    for luck, extra in (("best split", best - common), ("even split", even - common)):
        more = joint.efforts(dict(enumerate(extra.tolist())), "effort of the extra units")
        means = joint.new_to_study({group: efforts[group] + more[group] for group in more})
        found.append(study.count(np.maximum(means - base, 0), extra.sum(), luck)[0])
    return found[0] - found[1]
