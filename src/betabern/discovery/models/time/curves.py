"""Draws of the future in time order, as a forecast reads them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.posterior import Curves, Silence
from betabern.discovery.models.time.calendar import Calendar

_NOTABLE_TURNOVER = 0.03


@dataclass(frozen=True)
class TimeCurves(Curves):
    """Draws for blocks of future units. Within a block they follow the calendar.

    Attributes:
        edges: How many more units come before each block, and after the last.
        calendar: What each future unit is worth.
        found: Draws × edges: the mean number of new features by then.
        active: Draws × edges: the presences by then, in average units.
        rates: Draws × blocks: the mean number of new features in a unit of average activity.
    """

    edges: Floats
    calendar: Calendar
    found: Floats
    active: Floats
    rates: Floats
    turnover: Floats = field()
    silence: Silence | None = field()
    unevenness = np.zeros(N_DRAWS)  # the blocks hold it already

    @property
    def notes(self) -> tuple[str, ...]:
        followed = ["the recent level of activity", *(f"the {c}" for c in self.calendar.cycles)]
        if np.quantile(self.turnover, 0.25) > _NOTABLE_TURNOVER and self.turnover.min() < 1:
            followed.append("a steady inflow of newcomers")
        *others, last = followed
        listed = f"{', '.join(others)} and {last}" if others else last
        notes = [f"The forecast is in time order, and follows {listed}."]
        if self.silence and self.silence.chance_ended > 0.5:
            notes.append("Nothing new has come for a long while: the pool seems to have closed.")
        return tuple(notes)

    def mean_new(self, more: Floats) -> Floats:
        return self._total(self.found, more)

    def rate(self, more: Floats) -> Floats:
        return self.rates[np.arange(N_DRAWS), self._block(more)]

    def activity(self, more: Floats) -> Floats:
        return self._total(self.active, more)

    def _block(self, more: Floats) -> Ints:
        return np.searchsorted(self.edges[1:-1], more, side="right")

    def _total(self, totals: Floats, more: Floats) -> Floats:
        block, draw = self._block(more), np.arange(N_DRAWS)
        clock, before = self.calendar.elapsed(self.edges), totals[draw, block]
        share = (self.calendar.elapsed(more) - clock[block]) / np.diff(clock)[block]
        return before + share * (totals[draw, block + 1] - before)
