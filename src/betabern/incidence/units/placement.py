"""Where the units that have rows stand among all units."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from betabern.incidence.coding import Codes
from betabern.incidence.units.periods import Times


@dataclass(frozen=True)
class Placement:
    """All units in order, and the unit of each key.

    Attributes:
        positions: For each key, the position of its unit; −1 if it is left out.
        labels: The label of each unit. An empty one that nothing names has None.
        times: When each began.
        dated: Whether they are in the order of their dates.
        period: Their length, if they are consecutive periods.
        unfinished: Whether the last is a period that the dates only partly cover.
        last_day: The last day that the dates cover.
        by_appearance: Whether their order is only that in which they first had a row.
        parts: Where several columns make the key, each unit's label in each.
        notes: Sentences on what was assumed.
    """

    positions: Codes
    labels: Any
    times: Times | None = None
    dated: bool = False
    period: str | None = None
    unfinished: bool = False
    by_appearance: bool = False
    parts: list[Any] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    last_day: np.datetime64 | None = None

    @property
    def is_identity(self) -> bool:
        """Whether each key is the unit at its own position."""
        return np.array_equal(self.positions, np.arange(len(self.positions)))

    def of_records(self, codes: Codes) -> Codes:
        """The position of each record's unit, given its key."""
        return codes if self.is_identity else self.positions[codes]
