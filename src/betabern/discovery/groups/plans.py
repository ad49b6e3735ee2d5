"""A plan for each group by itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from betabern.common.by_group import remarks
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import counted
from betabern.discovery.groups.forecasting import GroupForecasts
from betabern.discovery.groups.summary import FEW
from betabern.discovery.plans.goal import Plan, plan


@dataclass(frozen=True, repr=False, eq=False)
class GroupPlans(Result):
    """How many more units each group needs to reach one goal of its own.

    Attributes:
        groups: The fit behind the plans.
        plans: The plan of each group that has one.
        problems: For each other group, why it has none.
    """

    groups: GroupForecasts
    plans: Mapping[Any, Plan]
    problems: Mapping[Any, str]

    @classmethod
    def of(cls, groups: GroupForecasts, **goal: Any) -> GroupPlans:
        """`goal` holds the keywords of `plan`."""
        plans, problems = {}, dict(groups.problems)
        for name, fit in groups.fits.items():
            try:
                plans[name] = plan(fit, level=groups.level, **goal)
            except InputError as error:
                problems[name], last = str(error), error
        if not plans:
            raise last
        return cls(groups, plans, problems)

    def table(self) -> Table:
        plans, words = self.plans.values(), self.groups.study.words
        problems = ((name, f"no plan. {why}") for name, why in self.problems.items())
        columns = {
            "group": list(self.plans),
            "n_features": [one.fit.data.n_features for one in plans],
            "even_chance": [one.ppf(0.5) for one in plans],
            "likely": [one.ppf(0.9) for one in plans],
        }
        return Table(
            columns,
            lead=(*self._opening, f"The further {words.units} for a 50% and a 90% chance of that:"),
            notes=remarks(problems, len(self.groups.data)),
            headings={"n_features": words.features, "even_chance": "50%", "likely": "90%"},
            formats=dict.fromkeys(("even_chance", "likely"), ",.0f"),
            infinity="never",
            max_rows=len(plans),
        )

    def tables(self) -> list[Table]:
        if len(self.groups.data) > FEW:
            return [self.table()]
        parts = [Table({}, self._opening)]
        for name, data in self.groups.data.items():
            table = (
                self.plans[name].table()
                if name in self.plans
                else Table({}, (), (f"No plan. {self.problems[name]}",))
            )
            parts.append(replace(table, lead=(f"{name}: {data.summary()}",)))
        return parts

    def to_dict(self) -> dict[str, Any]:
        groups = {
            name: self.plans[name].to_dict()
            if name in self.plans
            else {**data.to_dict(), "problem": self.problems[name]}
            for name, data in self.groups.data.items()
        }
        return {"groups": groups}

    @property
    def _opening(self) -> tuple[str, ...]:
        goal = next(iter(self.plans.values())).goal
        aim = f"{counted(len(self.groups.data), 'group')}, each to reach {goal} by itself."
        return aim, *self.groups.summary.opening()[1:]
