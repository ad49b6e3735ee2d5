"""A first look at a data set, or at several side by side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import ArrayLike

from betabern.common.table import Result, Table
from betabern.discovery.cautions import cut_caution
from betabern.discovery.classical.bootstrap import Bootstrap
from betabern.discovery.classical.diversity import (
    Diversity,
    Rarefaction,
    diversity_with,
    rarefy_with,
)
from betabern.discovery.classical.richness import Richness, richness
from betabern.discovery.descriptions.groups import (
    ORDERS,
    GroupDescriptions,
    common_coverage,
    titled,
)
from betabern.discovery.models.core import is_pangenome
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence

if TYPE_CHECKING:
    from betabern.discovery.descriptions.pangenome import Pangenome

Data = Incidence | Abundance


@dataclass(frozen=True, repr=False, eq=False)
class Description(Result):
    """What the data hold, and the classical estimates. Its table is the spectrum.

    Attributes:
        curves: Hill numbers at the sizes ("size") and the coverages ("coverage") that were asked.
        pangenome: The classes of genes, Heaps' law and the pan and core curves, for genomes.
    """

    data: Data
    richness: Richness
    diversity: Diversity
    curves: Mapping[str, Rarefaction] = field(default_factory=dict)
    pangenome: Pangenome | None = None

    def table(self) -> Table:
        return self.data.table()

    def tables(self) -> list[Table]:
        layout = self.data.layout.tables() if self.data.layout else []
        if self.data.n_units < 2 or not self.data.n_features:
            notes = [self.richness.sentence()]
            values = self.data.values if isinstance(self.data, Incidence) else None
            if values is not None and values.data.max(initial=0) > 1:
                notes.append("If its values count individuals, give --abundance.")
            return [replace(self.table(), notes=tuple(notes)), *layout]
        features = self.data.words.features
        in_all = (f"All {features}, seen or not (these estimates tend to be too low):",)
        effective = (
            f"Sample coverage is {self.richness.coverage:.2%}. Diversity, as a number of equally "
            f"common {features} (Hill numbers):",
        )
        return [
            replace(self.table(), notes=cut_caution(self.data.spectrum, words=self.data.words)),
            *layout,
            replace(self.richness.table(), lead=in_all, notes=()),
            replace(self.diversity.table(), lead=effective, notes=(self.richness.sentence(),)),
            *(titled(curve.table(), basis) for basis, curve in self.curves.items()),
            *(self.pangenome.tables() if self.pangenome else ()),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.data.to_dict(),
            "spectrum": self.table().records(),
            "richness": self.richness.to_dict(),
            "diversity": self.diversity.table().records(),
            "summary": self.richness.sentence(),
            "notes": list(cut_caution(self.data.spectrum, words=self.data.words)),
            **{f"by_{basis}": curve.table().records() for basis, curve in self.curves.items()},
            **({"pangenome": self.pangenome.to_dict()} if self.pangenome else {}),
        }


@overload
def describe(
    data: Data,
    level: float = ...,
    *,
    sizes: ArrayLike | None = ...,
    coverage: ArrayLike | None = ...,
    pangenome: bool | None = ...,
) -> Description: ...
@overload
def describe(
    data: Mapping[Any, Data],
    level: float = ...,
    *,
    sizes: ArrayLike | None = ...,
    coverage: ArrayLike | None = ...,
    pangenome: bool | None = ...,
) -> GroupDescriptions: ...
def describe(
    data: Data | Mapping[Any, Data],
    level: float = 0.95,
    *,
    sizes: ArrayLike | None = None,
    coverage: ArrayLike | None = None,
    pangenome: bool | None = None,
) -> Description | GroupDescriptions:
    """What the data hold, their spectrum, and the classical estimates with their intervals.

    Args:
        data: Units or individuals. A mapping of them by name gives one table that compares them.
        level: The level of the intervals.
        sizes: Numbers of units to rarefy or extrapolate to.
        coverage: Sample coverages, likewise. Groups are compared at the first, or by default at
            the highest that each of them reaches with twice its sample.
        pangenome: Whether to add `pangenome(data)`. By default, if the units are called genomes.
    """

    def described(one: Data, bootstrap: Bootstrap) -> Description:
        asked = {"size": (sizes, None), "coverage": (None, coverage)}
        curves = {
            basis: rarefy_with(bootstrap, *where, ORDERS, level)
            for basis, where in asked.items()
            if any(given is not None for given in where)
        }
        genes = None
        if pangenome or (pangenome is None and is_pangenome(one)):
            from betabern.discovery.descriptions.pangenome import pangenome as pangenome_of

            genes = pangenome_of(one, level=level)  # type: ignore[arg-type]
        hill = diversity_with(bootstrap, level)
        return Description(one, richness(one, level), hill, curves, genes)

    if not isinstance(data, Mapping):
        return described(data, Bootstrap.of(data))
    target, parts, equal = common_coverage(data, coverage), {}, {}
    for name, group in data.items():
        bootstrap = Bootstrap.of(group)
        parts[name] = described(group, bootstrap)
        equal[name] = rarefy_with(bootstrap, None, target, ORDERS, level)
    return GroupDescriptions(parts, target, equal)
