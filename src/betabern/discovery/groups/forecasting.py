"""`forecast_groups`: a forecast for each group, and the groups on an equal footing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, as_counts
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import counted, interval_headings
from betabern.discovery.classical.diversity import rarefy
from betabern.discovery.classical.rarefaction import coverage
from betabern.discovery.forecasting import Forecast, forecast
from betabern.discovery.models.prediction import interval_level
from betabern.discovery.outlook import Outlook
from betabern.incidence.data import Incidence

_FEWEST_COMPARED = 5  # a smaller group would drag every other down to its size


@dataclass(frozen=True, repr=False, eq=False)
class GroupForecasts(Result):
    """Forecasts by group. Its table has a row for each group and horizon.

    Attributes:
        data: Each group's units.
        fits: The forecast of each group that has one.
        outlooks: Those forecasts at the chosen horizons.
        problems: For each other group, why it has none.
        comparison: The groups' features at equal size and at equal coverage.
    """

    data: Mapping[str, Incidence]
    fits: Mapping[str, Forecast]
    outlooks: Mapping[str, Outlook]
    problems: Mapping[str, str]
    comparison: Table

    @property
    def draws(self) -> dict[str, Floats]:
        """For each group, draws × horizons of the number of new features."""
        return {name: outlook.new.draws for name, outlook in self.outlooks.items()}

    def table(self) -> Table:
        tables = {name: outlook.table() for name, outlook in self.outlooks.items()}
        first = next(iter(tables.values()))
        columns = {
            key: np.concatenate([table.columns[key] for table in tables.values()])
            for key in first.columns
        }
        names = [name for name, table in tables.items() for _ in range(len(table))]
        return replace(first, columns={"group": names, **columns}, lead=(), notes=())

    def tables(self) -> list[Table]:
        shared = set.intersection(*(set(data.notes) for data in self.data.values()))
        notes = next(iter(self.data.values())).notes
        opening = f"{counted(len(self.data), 'group')}. In each, new means new to that group."
        parts = [Table({}, (opening, *(n for n in notes if n in shared)))]
        for name, data in self.data.items():
            lead = (f"{name}: {data.summary()}", *(n for n in data.notes if n not in shared))
            if name in self.problems:
                parts.append(Table({}, lead, (f"No forecast. {self.problems[name]}",)))
            else:
                parts.append(replace(self.outlooks[name].table(), lead=lead))
        return [*parts, self.comparison]

    def to_dict(self) -> dict[str, Any]:
        groups = {
            name: self.outlooks[name].to_dict()
            if name in self.outlooks
            else {**data.to_dict(), "forecasts": [], "problem": self.problems[name]}
            for name, data in self.data.items()
        }
        return {"groups": groups, "comparison": self.comparison.records()}


def forecast_groups(
    groups: Mapping[str, Incidence],
    more: ArrayLike | None = None,
    *,
    level: float = 0.9,
    **options: Any,
) -> GroupForecasts:
    """Forecast each group, and compare them. A group too small to forecast stops no other.

    `more` and `level` are those of `Forecast.outlook`; other options go to `forecast`.
    """
    level = interval_level(level)
    more = None if more is None else as_counts(more, "the number of further units")
    fits, problems = {}, {}
    for name, data in groups.items():
        try:
            fits[name] = forecast(data, **options)
        except InputError as error:
            problems[name] = str(error)
    if not fits:
        why = next((f" For {name!r}: {problem}" for name, problem in problems.items()), "")
        raise InputError(f"No group can be forecast.{why}")
    outlooks = {name: fit.outlook(more, level) for name, fit in fits.items()}
    return GroupForecasts(groups, fits, outlooks, problems, _compare(groups, level))


def _compare(every: Mapping[str, Incidence], level: float) -> Table:
    """Rarefy every group to the smallest size among them, and to the lowest coverage."""
    groups = {n: d for n, d in every.items() if d.n_units >= _FEWEST_COMPARED and d.n_features}
    # No group can be thinned below the coverage of its first unit.
    floor = max((float(coverage(data.spectrum, 1)) for data in groups.values()), default=0)
    reached = {name: float(coverage(data.spectrum, data.n_units)) for name, data in groups.items()}
    by_coverage = {name: data for name, data in groups.items() if reached[name] >= floor}
    if len(groups) < 2:
        return Table({}, (f"A comparison needs two groups of {_FEWEST_COMPARED} units or more.",))
    size = min(data.n_units for data in groups.values())
    share = min(reached[name] for name in by_coverage)
    bases: list[tuple[str, Mapping[str, Incidence], dict[str, Any]]] = [
        ("size", groups, {"sizes": size}),
        ("coverage", by_coverage, {"coverage": share}),
    ]
    left_out = ", ".join(map(str, (name for name in every if name not in by_coverage)))
    rows = []
    for basis, members, point in bases:
        for name, data in members.items():
            at = rarefy(data, orders=[0], level=level, **point)
            values = (at.sizes, at.coverage, at.diversity, at.low, at.high)
            rows.append((basis, name, *(value.item() for value in values)))
    names = ("equal", "group", "units", "coverage", "features", "low", "high")
    return Table(
        dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)),
        lead=(
            f"The groups, thinned to equal size ({counted(size, 'unit')}) and to equal coverage "
            f"({share:.1%}):",
        ),
        notes=(f"Too thinly sampled for one or both comparisons: {left_out}.",) * bool(left_out),
        headings=interval_headings(level),
        formats={"coverage": ".1%"} | dict.fromkeys(("units", "features", "low", "high"), ",.1f"),
        max_rows=len(rows),
    )
