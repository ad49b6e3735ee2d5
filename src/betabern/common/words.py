"""What the user calls units and features."""

from __future__ import annotations

from dataclasses import dataclass

from betabern.common.text import number


@dataclass(frozen=True)
class Words:
    """The nouns for one unit and for several, and likewise for features.

    >>> Words("plot", "plots", "species", "species").count_features(14, "new")
    '14 new species'
    """

    unit: str = "unit"
    units: str = "units"
    feature: str = "feature"
    features: str = "features"

    def count_units(self, count: float, adjective: str = "") -> str:
        """Such as "50 more plots"."""
        return _phrase(count, adjective, self.unit if count == 1 else self.units)

    def count_features(self, count: float, adjective: str = "") -> str:
        """Such as "1 new variant"."""
        return _phrase(count, adjective, self.feature if count == 1 else self.features)


def _phrase(count: float, adjective: str, noun: str) -> str:
    return " ".join(filter(None, (number(count), adjective, noun)))
