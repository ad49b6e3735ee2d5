"""A first look at a data set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from betabern.common.table import Result, Table
from betabern.discovery.cautions import cut_caution
from betabern.discovery.classical.diversity import Diversity, diversity
from betabern.discovery.classical.richness import Richness, richness
from betabern.incidence.data import Incidence


@dataclass(frozen=True, repr=False, eq=False)
class Description(Result):
    """What the data hold, and the classical estimates. Its table is the spectrum."""

    data: Incidence
    richness: Richness
    diversity: Diversity

    def table(self) -> Table:
        return self.data.table()

    def tables(self) -> list[Table]:
        """Every part, with the conclusion last."""
        if self.data.n_units < 2 or not self.data.n_features:
            return [replace(self.table(), notes=(self.richness.sentence(),))]
        in_all = ("Features in all, seen or not (these estimates tend to be too low):",)
        effective = (
            f"Sample coverage is {self.richness.coverage:.2%}. Diversity, as a number of equally "
            "common features (Hill numbers):",
        )
        return [
            replace(self.table(), notes=cut_caution(self.data.spectrum)),
            replace(self.richness.table(), lead=in_all, notes=()),
            replace(self.diversity.table(), lead=effective, notes=(self.richness.sentence(),)),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.data.to_dict(),
            "spectrum": self.table().records(),
            "richness": self.richness.to_dict(),
            "diversity": self.diversity.table().records(),
            "summary": self.richness.sentence(),
            "notes": list(cut_caution(self.data.spectrum)),
        }


def describe(data: Incidence, level: float = 0.95) -> Description:
    """What the data hold, their spectrum, and the classical estimates with their intervals."""
    return Description(data, richness(data, level), diversity(data, level=level))
