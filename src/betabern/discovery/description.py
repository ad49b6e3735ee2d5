"""A first look at a data set, or at several side by side."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import interval_headings
from betabern.discovery.cautions import cut_caution
from betabern.discovery.classical.bootstrap import Bootstrap
from betabern.discovery.classical.diversity import (
    Diversity,
    Rarefaction,
    diversity_with,
    rarefy_with,
)
from betabern.discovery.classical.rarefaction import coverage as coverage_of
from betabern.discovery.classical.richness import Richness, richness
from betabern.discovery.classical.spectra import spectrum_of
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence

if TYPE_CHECKING:
    from betabern.discovery.pangenome import Pangenome

Data = Incidence | Abundance
_ORDERS = (0, 1, 2)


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
        """Every part, with the conclusion after the estimates."""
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
            replace(self.table(), notes=cut_caution(self.data.spectrum)),
            *layout,
            replace(self.richness.table(), lead=in_all, notes=()),
            replace(self.diversity.table(), lead=effective, notes=(self.richness.sentence(),)),
            *(_titled(curve.table(), basis) for basis, curve in self.curves.items()),
            *(self.pangenome.tables() if self.pangenome else ()),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.data.to_dict(),
            "spectrum": self.table().records(),
            "richness": self.richness.to_dict(),
            "diversity": self.diversity.table().records(),
            "summary": self.richness.sentence(),
            "notes": list(cut_caution(self.data.spectrum)),
            **{f"by_{basis}": curve.table().records() for basis, curve in self.curves.items()},
            **({"pangenome": self.pangenome.to_dict()} if self.pangenome else {}),
        }


@dataclass(frozen=True, repr=False, eq=False)
class GroupDescriptions(Result):
    """Each group's Hill numbers: observed, estimated for its population, and at equal coverage.

    Attributes:
        groups: The description of each.
        coverage: The sample coverage at which they are compared.
        at_coverage: Each group's Hill numbers there.
    """

    groups: Mapping[Any, Description]
    coverage: float
    at_coverage: Mapping[Any, Rarefaction]

    def table(self) -> Table:
        parts, first = list(self.groups.values()), next(iter(self.groups.values()))
        limits, equal = [part.diversity for part in parts], list(self.at_coverage.values())

        def joined(results: list[Any], name: str) -> Any:
            return np.concatenate([getattr(result, name).ravel() for result in results])

        hills = {
            **{name: joined(limits, name) for name in ("observed", "estimate", "low", "high")},
            "equal_coverage": joined(equal, "diversity"),
            "equal_low": joined(equal, "low"),
            "equal_high": joined(equal, "high"),
        }
        ends, words = interval_headings(first.diversity.level), first.data.words
        return Table(
            {
                "group": [str(name) for name in self.groups for _ in _ORDERS],
                "units": np.repeat([part.data.n_units for part in parts], len(_ORDERS)),
                "coverage": np.repeat([part.richness.coverage for part in parts], len(_ORDERS)),
                "order": np.tile(_ORDERS, len(parts)),
                **hills,
            },
            lead=(
                *self._reading_notes(),
                f"Diversity as a number of {words.features}. Order 0 counts them all, 1 (Shannon) "
                "the common ones, and 2 (Simpson) the dominant ones.",
            ),
            notes=self._notes(),
            headings={
                "units": words.units,
                **ends,
                "equal_coverage": f"at {self.coverage:.1%}",
                "equal_low": "low",
                "equal_high": "high",
            },
            formats={"coverage": ".1%", **dict.fromkeys(hills, ",.1f")},
        )

    def tables(self) -> list[Table]:
        """The comparison, then all groups' Hill numbers at the sizes and coverages asked."""
        tables = [self.table()]
        for basis in next(iter(self.groups.values())).curves:
            parts = {name: part.curves[basis].table() for name, part in self.groups.items()}
            first = next(iter(parts.values()))
            columns = {
                "group": [str(name) for name, part in parts.items() for _ in range(len(part))],
                **{
                    k: [v for part in parts.values() for v in part.columns[k]]
                    for k in first.columns
                },
            }
            tables.append(_titled(replace(first, columns=columns), basis))
        for name, part in self.groups.items():
            if part.pangenome:
                classes, curves = part.pangenome.tables()
                tables += [replace(classes, lead=(f"The pangenome of {str(name)!r}:",)), curves]
        return tables

    def to_dict(self) -> dict[str, Any]:
        return {
            "groups": {
                name: part.to_dict() | {"equal_coverage": self.at_coverage[name].table().records()}
                for name, part in self.groups.items()
            }
        }

    def _reading_notes(self) -> list[str]:
        """What was noted in reading every group."""
        first, *others = (part.data.notes for part in self.groups.values())
        return [note for note in first if all(note in notes for notes in others)]

    def _notes(self) -> tuple[str, ...]:
        notes = [
            f"Compare groups at equal coverage: at {self.coverage:.1%}, each sample is as complete "
            "as the others. The estimate is for the whole population; for order 0 it tends to "
            "be low."
        ]
        far = [n for n, at in self.at_coverage.items() if at.sizes[0] > 2.001 * max(at.n_units, 1)]
        cut = [name for name, part in self.groups.items() if cut_caution(part.data.spectrum)]
        if far:
            notes.append(
                f"That coverage takes more than twice the sample of {_listed(far)}, where order 0 "
                "is unreliable."
            )
        if cut:
            notes.append(
                f"Caution: the rarest seem to have been filtered out of {_listed(cut)}, so "
                "coverage may be far too high, and estimates far too low."
            )
        return tuple(notes)


@overload
def describe(data: Data, level: float = ..., **options: Any) -> Description: ...
@overload
def describe(data: Mapping[Any, Data], level: float = ..., **options: Any) -> GroupDescriptions: ...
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
            basis: rarefy_with(bootstrap, *where, _ORDERS, level)
            for basis, where in asked.items()
            if any(given is not None for given in where)
        }
        genes = None
        if pangenome or (pangenome is None and _is_pangenome(one)):
            from betabern.discovery.pangenome import pangenome as pangenome_of

            genes = pangenome_of(one, level=level)  # type: ignore[arg-type]
        hill = diversity_with(bootstrap, level)
        return Description(one, richness(one, level), hill, curves, genes)

    if not isinstance(data, Mapping):
        return described(data, Bootstrap.of(data))
    target, parts, equal = _common_coverage(data, coverage), {}, {}
    for name, group in data.items():
        bootstrap = Bootstrap.of(group)
        parts[name] = described(group, bootstrap)
        equal[name] = rarefy_with(bootstrap, None, target, _ORDERS, level)
    return GroupDescriptions(parts, target, equal)


def _is_pangenome(data: Data) -> bool:
    nouns = data.words.units, data.words.features
    return isinstance(data, Incidence) and nouns == ("genomes", "genes") and data.n_units >= 4


def _common_coverage(groups: Mapping[Any, Data], given: ArrayLike | None) -> float:
    spectra = [spectrum_of(group) for group in groups.values()]
    if len({type(spectrum) for spectrum in spectra}) != 1:
        raise InputError("Give one group or more, either all of units or all of individuals.")
    if given is not None and np.size(given):
        return float(np.ravel(given)[0])
    doubled = [float(coverage_of(spectrum, 2 * spectrum.n_units)) for spectrum in spectra]
    return min((share for share in doubled if share > 0), default=0.0)


def _titled(table: Table, basis: str) -> Table:
    return replace(table, lead=(f"Hill numbers by {basis}:",))


def _listed(names: list[Hashable]) -> str:
    shown = ", ".join(repr(str(name)) for name in names[:3])
    return f"{shown} and {len(names) - 3:,} more" if len(names) > 3 else shown
