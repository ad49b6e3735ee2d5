"""The groups' features on an equal footing: at equal size, and at equal coverage."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from betabern.common.table import Table
from betabern.common.text import interval_headings
from betabern.discovery.classical.bootstrap import Bootstrap
from betabern.discovery.classical.diversity import rarefy_with
from betabern.discovery.classical.rarefaction import coverage
from betabern.discovery.models.populations.counts import Sample

_FEWEST_COMPARED = 5  # a smaller group would drag every other down to its size


def compare(every: Mapping[Any, Sample], level: float) -> Table:
    """Rarefy every group to the smallest size among them, and to the lowest coverage."""
    words = next(iter(every.values())).words
    groups = {n: d for n, d in every.items() if d.n_units >= _FEWEST_COMPARED and d.n_features}
    # No group can be thinned below the coverage of its first unit.
    floor = max((float(coverage(data.spectrum, 1)) for data in groups.values()), default=0)
    reached = {name: float(coverage(data.spectrum, data.n_units)) for name, data in groups.items()}
    by_coverage = {name: data for name, data in groups.items() if reached[name] >= floor}
    if len(groups) < 2:
        return Table(
            {},
            (f"A comparison needs two groups of {words.count_units(_FEWEST_COMPARED)} or more.",),
        )
    size = min(data.n_units for data in groups.values())
    share = min(reached[name] for name in by_coverage)
    bases: list[tuple[str, Mapping[Any, Sample], dict[str, Any]]] = [
        ("size", groups, {"sizes": size}),
        ("coverage", by_coverage, {"coverage": share}),
    ]
    left_out = ", ".join(map(str, (name for name in every if name not in by_coverage)))
    rows, resampled = [], {name: Bootstrap.of(data) for name, data in groups.items()}
    for basis, members, point in bases:
        for name in members:
            at = rarefy_with(resampled[name], point.get("sizes"), point.get("coverage"), [0], level)
            values = (at.sizes, at.coverage, at.diversity, at.low, at.high)
            rows.append((basis, name, *(value.item() for value in values)))
    names = ("equal", "group", "units", "coverage", "features", "low", "high")
    return Table(
        dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)),
        lead=(
            f"The groups, thinned to equal size ({words.count_units(size)}) and to equal coverage "
            f"({share:.1%}):",
        ),
        notes=(f"Too thinly sampled for one or both comparisons: {left_out}.",) * bool(left_out),
        headings=interval_headings(level) | {"units": words.units, "features": words.features},
        formats={"coverage": ".1%"} | dict.fromkeys(("units", "features", "low", "high"), ",.1f"),
        max_rows=len(rows),
    )
