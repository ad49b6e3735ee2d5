"""A forecast at chosen horizons, in a table and in words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from betabern.common.checks import Floats
from betabern.common.table import Result, Table
from betabern.common.text import number, percent
from betabern.discovery.levelling import Levelling
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.posterior import Silence
from betabern.discovery.models.prediction import Prediction, interval_of, quantile_of
from betabern.discovery.timeline import Timeline
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence

_WORTH_SAYING = 0.05  # the chance of an end from which the answer has two outcomes


@dataclass(frozen=True, repr=False, eq=False)
class Outlook(Result):
    """What `betabern forecast` prints.

    Attributes:
        data: What was fitted.
        new: The new features at each horizon.
        level: The level of the intervals.
        levelling: Whether discovery is levelling off.
        notes: What the forecast assumes.
        settings: The options of the fit.
        arrivals: The draws behind `new`.
    """

    data: Incidence | Abundance
    new: Prediction
    level: float
    levelling: Levelling
    notes: tuple[str, ...]
    settings: Mapping[str, Any]
    arrivals: Arrivals

    @cached_property
    def chance_next_is_new(self) -> float:
        """The chance that the very next unit shows any new feature."""
        return float(np.mean(self.arrivals.found(1.0) > 0))

    def sentence(self) -> str:
        """The answer at the horizon nearest to as many units again."""
        words, timeline = self.data.words, Timeline.of(self.data)
        at = int(np.argmin(np.abs(np.log((self.new.more + 1e-99) / self.data.spectrum.n_units))))
        more, draws = self.new.more[at], self.new.draws[:, at]
        through = timeline.phrase("through", more) if timeline else ""
        horizon = words.count_units(more, "more") + (f", {through}" if through else "")
        seen = f"beyond the {number(self.data.n_features)} seen so far"
        if silence := self._silence:
            amount, span = self._amount(draws[~silence.ended])
            return (
                f"The last {words.count_units(silence.length)} brought no new {words.features} "
                f"{seen}, so there are two outcomes. If that is only a pause "
                f"({rough_chance(1 - silence.chance_ended)} chance), then in {horizon}, expect "
                f"{amount} ({percent(self.level)} interval: {span}). If they have stopped for good "
                f"({rough_chance(silence.chance_ended)} chance), expect none."
            )
        amount, span = self._amount(draws)
        return (
            f"In {horizon}, expect {amount} {seen}. The chance is at least "
            f"{percent(self.level)} that the number will be {span}."
        )

    def table(self) -> Table:
        features = self.data.words.features
        table = horizon_table(self.data, self.new, self.level, f"new {features}")
        levelling = () if self._silence else (self.levelling.sentence(),)
        return replace(
            table,
            columns={**table.columns, "total": self.data.n_features + self.new.median()},
            headings={**table.headings, "total": f"{features} in all"},
            lead=(self.data.summary(), *self.data.notes),
            notes=(self.sentence() + self._next_unit(), *levelling, *self.notes),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.data.to_dict(),
            **self.settings,
            "level": self.level,
            "forecasts": self.table().records(),
            "summary": self.sentence(),
            "chance_next_is_new": self.chance_next_is_new,
            **({"chance_ended": self._silence.chance_ended} if self._silence else {}),
            "levelling_off": self.levelling.to_dict(),
            "notes": list(self.notes),
        }

    @property
    def _silence(self) -> Silence | None:
        """A silence at the end of the record that may well be for good."""
        silence = self.arrivals.curves.silence
        return silence if silence and silence.chance_ended >= _WORTH_SAYING else None

    def _amount(self, draws: Floats) -> tuple[str, str]:
        """The median and the interval of these counts, in words."""
        words = self.data.words
        median, low, high = map(int, (quantile_of(draws, 0.5), *interval_of(draws, self.level)))
        amount = f"about {words.count_features(median, 'new')}"
        span = f"{number(low)} to {number(high)}" if high > low else number(low)
        return amount if median else f"no new {words.feature}", span

    def _next_unit(self) -> str:
        """A sentence on the next unit, unless it is all but sure to show something new."""
        chance, unit = self.chance_next_is_new, self.data.words.unit
        said = f" The chance that the next {unit} shows anything new is {rough_chance(chance)}."
        return said if chance <= 0.99 else ""


def horizon_table(
    data: Incidence | Abundance, counts: Prediction, level: float, heading: str, *lead: str
) -> Table:
    """The table of a prediction, in the data's own words and dates. `heading` is the median's."""
    table, timeline = counts.table(level), Timeline.of(data)
    dates = {"through": [timeline.iso(more) for more in counts.more]} if timeline else {}
    return replace(
        table,
        columns={"more": counts.more, **dates, **table.columns},
        headings={**table.headings, "more": f"more {data.words.units}", "median": heading},
        lead=lead,
        formats={"mean": ",.1f"},
    )


def active_table(data: Incidence | Abundance, active: Prediction, level: float) -> Table:
    """The table of `Forecast.active_features`."""
    units, features = data.words.units, data.words.features
    lead = f"Distinct {features}, known and new, that the further {units} show:"
    return horizon_table(data, active, level, features, lead)


def rough_chance(chance: float) -> str:
    """A chance to the nearest percent, which never claims certainty."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
