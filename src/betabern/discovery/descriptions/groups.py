"""The diversity of several groups in one table."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.by_group import common_notes, stacked
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import first_few, interval_headings
from betabern.discovery.cautions import cut_caution
from betabern.discovery.classical.diversity import Rarefaction
from betabern.discovery.classical.rarefaction import coverage as coverage_of
from betabern.discovery.classical.spectra import spectrum_of
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence

if TYPE_CHECKING:
    from betabern.discovery.descriptions.description import Description

ORDERS = (0, 1, 2)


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
                "group": [str(name) for name in self.groups for _ in ORDERS],
                "units": np.repeat([part.data.n_units for part in parts], len(ORDERS)),
                "coverage": np.repeat([part.richness.coverage for part in parts], len(ORDERS)),
                "order": np.tile(ORDERS, len(parts)),
                **hills,
            },
            lead=(
                *common_notes(part.data for part in parts),
                f"Diversity as a number of {words.features}. Order 0 counts them all, 1 (Shannon) "
                "the common ones, and 2 (Simpson) the dominant ones.",
            ),
            notes=self._notes(),
            headings={
                "units": words.units,
                **ends,
                "equal_coverage": f"at {self.coverage:{self._share_format}}",
                "equal_low": "low",
                "equal_high": "high",
            },
            formats={"coverage": self._share_format, **dict.fromkeys(hills, ",.1f")},
        )

    def tables(self) -> list[Table]:
        tables = [self.table()]
        for basis in next(iter(self.groups.values())).curves:
            parts = {name: part.curves[basis].table() for name, part in self.groups.items()}
            tables.append(titled(stacked({str(name): t for name, t in parts.items()}), basis))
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

    @property
    def _share_format(self) -> str:
        """With enough decimals to tell the coverage from 100%."""
        return f".{np.clip(int(-np.log10(max(1 - self.coverage, 1e-9))), 1, 4)}%"

    def _notes(self) -> tuple[str, ...]:
        notes = [
            f"Compare groups at equal coverage: at {self.coverage:{self._share_format}}, each "
            "sample is as complete as the others. The estimate is for the whole population; for "
            "order 0 it tends to be low."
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


def common_coverage(groups: Mapping[Any, Incidence | Abundance], given: ArrayLike | None) -> float:
    """The first coverage given, or else the highest that every group reaches at twice its size.

    A group with under half of the median coverage, such as a failed library, does not count: at
    its coverage the others would be cut down to a few features each.
    """
    spectra = [spectrum_of(group) for group in groups.values()]
    if len({type(spectrum) for spectrum in spectra}) != 1:
        raise InputError("Give one group or more, either all of units or all of individuals.")
    if given is not None and np.size(given):
        return float(np.ravel(given)[0])
    doubled = [float(coverage_of(spectrum, 2 * spectrum.n_units)) for spectrum in spectra]
    floor = np.median(doubled) / 2
    return min((share for share in doubled if share > floor), default=0.0)


def titled(table: Table, basis: str) -> Table:
    """A table of Hill numbers under its heading."""
    return replace(table, lead=(f"Hill numbers by {basis}:",))


def _listed(names: list[Hashable]) -> str:
    return first_few(names, 3, lambda name: repr(str(name)))
