"""How busy the calendar makes each unit: by hour of the day, weekday and time of year.

Each cycle is cut into cells, such as the days of a week or the fortnights of a year, and

    ln(presences in a cell) = a wandering level + the effect of its place in the cycle + noise.

The sizes of the three parts, and whether the effects are smooth, are averaged by their evidence. So
an effect that the record does not show shrinks to nothing, and one smooth wave can show it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from scipy.special import softmax

from betabern.common.checks import Floats, Ints
from betabern.incidence.units.periods import Times, numbers_of, starts_of

_UNITS_IN_FOUR_YEARS = {"hour": 35_064, "day": 1461, "week": 209, "month": 48}
_MOST_CELLS = 112
_LEVEL_SDS, _EFFECT_SDS, _NOISE_SDS = (0.05, 0.2, 0.8), (0, 0.1, 0.3, 1.2), (0.04, 0.15, 0.5)
_EFFECT_PRIOR = (0.4, 0.2, 0.2, 0.2)
_PLAINLY = 1.15  # the ratio of busiest to quietest at which a cycle is worth naming


@dataclass(frozen=True)
class Calendar:
    """How many ordinary units each unit is worth.

    Attributes:
        past: For the units in hand.
        future: For the next ones. Each unit beyond these is worth 1.
        cycles: The names of the cycles that plainly matter.
    """

    past: Floats
    future: Floats = field(default_factory=lambda: np.ones(0))
    cycles: tuple[str, ...] = ()

    def elapsed(self, more: Floats) -> Floats:
        """How many ordinary units the next `more` are worth."""
        totals = np.append(0, np.cumsum(self.future))
        beyond = np.maximum(more - len(self.future), 0)
        return np.interp(more, np.arange(len(totals)), totals) + beyond

    def starting_within_last(self, share: float) -> Calendar:
        """The calendar whose future starts when this share of the last unit has passed."""
        before = np.append(self.past[-1], self.future)[:-1]
        return replace(self, future=share * self.future + (1 - share) * before)


def fit_calendar(sizes: Floats, times: Times, period: str | None, skip: int = 0) -> Calendar:
    """The calendar of units that start at `times`, from the counts in the first of them.

    The first `skip` counts are ignored.
    """
    n, fitted = len(times), len(sizes)
    if period not in _UNITS_IN_FOUR_YEARS:
        return Calendar(np.ones(n))
    steps = np.arange(1, _UNITS_IN_FOUR_YEARS[period] + 1)
    times = np.append(times, period_starts(times[-1], period, steps))
    worth, named = np.ones(len(times)), []
    for name, cells, likenesses in _cycles(times, period):
        if cells[fitted - 1] - cells[0] + 1 >= likenesses.shape[1]:
            effects = _effects(sizes[skip:], worth[skip:fitted], cells[skip:fitted], likenesses)
            worth *= effects[cells % len(effects)]
            named += [name] if effects.max() > _PLAINLY * effects.min() else []
    worth /= worth[n:].mean()
    return Calendar(worth[:n], worth[n:], tuple(named))


def period_starts(time: np.datetime64, period: str, steps: Ints | int) -> Times:
    """When the periods start that come so many steps after the one that starts at `time`."""
    number = numbers_of(time, period)
    starts = starts_of(number + steps, period)
    # The user's weeks may begin on any day.
    return starts + (time - starts_of(number, period)) if period == "week" else starts


def _cycles(times: Times, period: str) -> Iterator[tuple[str, Ints, Floats]]:
    """Each cycle's name, each unit's cell, and the correlations that its effects may have."""
    hours = times.astype("datetime64[h]").astype(np.int64)
    if period == "hour":
        yield "hour of the day", hours, _round_a_circle(24)
    if period in ("hour", "day"):
        weekend = np.isin(np.arange(7), (2, 3))  # 1970 began on a Thursday
        yield (
            "weekday",
            hours // 24,
            np.array([0.8 * np.equal.outer(weekend, weekend) + 0.2 * np.eye(7)]),
        )
    if period == "month":
        yield "time of year", times.astype("datetime64[M]").astype(np.int64), _round_a_circle(12)
    else:
        yield "time of year", hours * 26 // 8766, _round_a_circle(26)


def _round_a_circle(places: int) -> Floats:
    """Neighbouring places are alike, and the last is next to the first: roughly, or smoothly."""
    apart = np.abs(np.sin(np.pi * (np.arange(places)[:, None] - np.arange(places)) / places))
    rough = np.exp(-2 * apart)
    return np.array([rough, 0.97 * np.exp(-2 * apart**2) + 0.03 * rough])


def _effects(sizes: Floats, worth: Floats, cells: Ints, likenesses: Floats) -> Floats:
    """The factor for each place in a cycle, beyond the `worth` that shorter cycles explain."""
    length, back = likenesses.shape[1], cells[-1] - cells
    # In a long record, runs of cycles are laid on top of each other.
    run = back[0] // length // (_MOST_CELLS // length) + 1
    merged, cell_of = np.unique(
        back // (run * length) * length + back % length, return_inverse=True
    )
    counts, exposure = np.bincount(cell_of, sizes), np.bincount(cell_of, worth)
    places, age = (cells[-1] - merged) % length, merged // length + merged % length / length / run
    logs = np.log((counts + 0.5) / exposure)
    logs -= logs.mean()

    choices = product(_LEVEL_SDS, _EFFECT_SDS, _NOISE_SDS, likenesses[:, :, places])
    *sds, likeness = map(np.array, zip(*choices, strict=True))
    level, effect, noise = np.square(sds)
    covariances = (
        10
        + np.multiply.outer(level, np.minimum(age[:, None], age))
        + effect[:, None, None] * likeness[:, places]
        + np.eye(len(merged)) * (noise[:, None, None] + 1 / (counts + 0.5))
    )
    solved = np.linalg.solve(covariances, logs)
    prior = np.interp(effect, np.square(_EFFECT_SDS), _EFFECT_PRIOR)
    weights = softmax(np.log(prior) - (solved @ logs + np.linalg.slogdet(covariances)[1]) / 2)
    return np.exp(np.einsum("k,kij,kj->i", weights * effect, likeness, solved))
