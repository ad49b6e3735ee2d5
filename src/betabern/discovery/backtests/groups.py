"""`backtest_groups`: a backtest of each group by itself, in one table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from betabern.common.by_group import common_notes, remarks
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import percent
from betabern.discovery.backtests.single import Backtest, backtest, chao_name


@dataclass(frozen=True, repr=False, eq=False)
class GroupBacktests(Result):
    """Backtests by group.

    Attributes:
        data: Each group's units or individuals.
        backtests: The backtest of each group that has one.
        problems: For each other group, why it has none.
    """

    data: Mapping[Any, Any]
    backtests: Mapping[Any, Backtest]
    problems: Mapping[Any, str]

    def table(self) -> Table:
        results = list(self.backtests.values())
        first = results[0]
        problems = ((name, f"no backtest. {why}") for name, why in self.problems.items())
        factors = {name: np.exp([r.errors[name] for r in results]) for name in first.errors}
        return Table(
            {
                "group": list(map(str, self.backtests)),
                "units": [result.data.n_units for result in results],
                "trials": [len(result.truth) for result in results],
                "coverage": [result.coverage for result in results],
                **factors,
            },
            lead=(
                *common_notes(self.data.values()),
                "Each group is backtested by itself. The last three columns give the factor by "
                "which each method was typically off.",
            ),
            notes=remarks(problems, len(self.data)),
            headings={
                "units": first.data.words.units,
                "coverage": f"{percent(first.level)} interval held",
                "chao2": chao_name(first.data),
                "good_toulmin": "Good–Toulmin",
            },
            formats={"coverage": ".0%", **dict.fromkeys(factors, ",.2f")},
        )

    def to_dict(self) -> dict[str, Any]:
        groups = {
            name: self.backtests[name].to_dict()
            if name in self.backtests
            else {**data.to_dict(), "trials": [], "problem": self.problems[name]}
            for name, data in self.data.items()
        }
        return {"groups": groups}


def backtest_groups(groups: Mapping[Any, Any], **options: Any) -> GroupBacktests:
    """`backtest` for each group, with these options. A group too small for one stops no other."""
    backtests, problems = {}, {}
    for name, data in groups.items():
        try:
            backtests[name] = backtest(data, **options)
        except InputError as error:
            problems[name] = str(error)
    if not backtests:
        why = next((f" For {name!r}: {problem}" for name, problem in problems.items()), "")
        raise InputError(f"No group can be backtested.{why}")
    return GroupBacktests(groups, backtests, problems)
