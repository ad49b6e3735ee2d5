"""Is discovery levelling off?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from betabern.common.checks import LARGEST_COUNT, Floats
from betabern.common.table import Result, Table
from betabern.common.text import number, percent
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.prediction import interval_of, quantile_of
from betabern.incidence.spectrum import Spectrum

Verdict = Literal["levelling off", "no sign of it", "undecided"]
_SURE = 0.95
_FEWEST_PRESENCES = 100  # below this a verdict would come from the prior


@dataclass(frozen=True, repr=False, eq=False)
class Levelling(Result):
    """Whether the rate of discovery falls fast enough for the total to have a limit.

    A rate that falls as t^(−decay) adds up to a finite total if decay > 1, that is, if doubling
    the units more than halves it. No data can show that a pool is infinite.

    Attributes:
        verdict: "levelling off" or "no sign of it" if that is 95% sure, else "undecided".
        chance: The chance that decay > 1 over the next doubling, or that today's rate would bring
            less than one feature in it.
        decay: Its median and the ends of its interval.
        total: The same for the number of features in all, or None if the data do not bound it.
        level: The level of the intervals.
        draws: Draws of the decay.
        evidence: The grounds for the verdict, in words.
    """

    verdict: Verdict
    chance: float
    decay: tuple[float, float, float]
    total: tuple[int, int, int] | None
    level: float
    draws: Floats
    evidence: str

    def sentence(self) -> str:
        """The verdict and its evidence."""
        if self.total:
            median, low, high = map(number, self.total)
            return (
                f"Discovery is levelling off. {self.evidence} The total is about {median} features "
                f"({percent(self.level)} interval: {low} to {high}), unless many are far rarer "
                "than any seen so far."
            )
        opening = {
            "levelling off": "Discovery is levelling off, but the data cannot bound the total.",
            "no sign of it": "There is no sign that discovery is levelling off. The pool may still "
            "be finite, but the data do not bound it.",
            "undecided": "Whether discovery is levelling off is undecided.",
        }
        return f"{opening[self.verdict]} {self.evidence}"

    def table(self) -> Table:
        rows = {"decay": self.decay} | ({"total": self.total} if self.total else {})
        median, low, high = np.array(list(rows.values()), dtype=float).T
        columns = {"quantity": list(rows), "median": median, "low": low, "high": high}
        return Table(columns, lead=(self.sentence(),))

    def to_dict(self) -> dict[str, Any]:
        names = ("median", "low", "high")
        return {
            "verdict": self.verdict,
            "chance": self.chance,
            "decay": dict(zip(names, self.decay, strict=True)),
            "total": self.total and dict(zip(names, self.total, strict=True)),
        }


def levelling_off(arrivals: Arrivals, spectrum: Spectrum, level: float, cut: bool) -> Levelling:
    """The verdict of a fitted model. `cut` says that the rare end seems to be missing."""
    n = float(spectrum.n_units)
    now, later = (arrivals.rate(np.full(N_DRAWS, more)) for more in (0.0, n))
    decay = -np.log2(np.where(now > 0, later / np.maximum(now, 1e-300), 0).clip(2.0**-30, None))
    # Where next to nothing is arriving, how fast that falls no longer matters.
    chance = float(np.mean((decay > 1) | (now * n < 1)))
    verdict: Verdict = "undecided"
    most, least = (f"{2**-value:.0%}" for value in interval_of(decay, level))
    evidence = (
        f"With twice the units, new features should come at {least} to {most} of today's rate. "
        "The total has a limit only if each doubling takes the rate below 50%."
    )
    if cut:
        evidence = "The rarest features, which would tell, seem to be missing."
    elif spectrum.n_presences < _FEWEST_PRESENCES:
        evidence = f"That takes at least {_FEWEST_PRESENCES} presences."
    elif max(chance, 1 - chance) >= _SURE:
        verdict = "levelling off" if chance > 0.5 else "no sign of it"
        if chance > 0.5 and np.median(now) * n < 1:
            evidence = "New features have all but stopped arriving."

    total = _total(arrivals, spectrum, level) if verdict == "levelling off" else None
    return Levelling(verdict, chance, _summary(decay, level), total, level, decay, evidence)


def _total(arrivals: Arrivals, spectrum: Spectrum, level: float) -> tuple[int, int, int] | None:
    """The features in all, if going 10,000 times further out hardly moves the interval's top."""
    horizons = (min(times * spectrum.n_units, LARGEST_COUNT) for times in (100.0, 1e6))
    (_, _, near), (median, low, high) = (
        _summary(spectrum.n_features + arrivals.found(more), level) for more in horizons
    )
    return (int(median), int(low), int(high)) if high <= 1.1 * near else None


def _summary(draws: Floats, level: float) -> tuple[float, float, float]:
    low, high = interval_of(draws, level)
    return float(quantile_of(draws, 0.5)), float(low), float(high)
