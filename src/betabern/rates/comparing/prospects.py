"""What further trials of a two-armed experiment may bring.

The successes to come in each arm follow its beta-binomial predictive. For each count in the
baseline, a verdict takes so many successes or more in the other arm, or so few or fewer. Summing
along those two boundaries is exact, and does not visit every pair of counts.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, as_counts, as_one_level
from betabern.common.errors import InputError
from betabern.rates.comparing.arms import Rates, components
from betabern.rates.comparing.figures import Figures
from betabern.rates.distributions.beta import Beta

MOST_COUNTS = 10**7
"""How many counts of successes may be plausible in one arm."""

_MOST_DIGITS = 12
_NEGLIGIBLE = 1e-13
_BLOCK = 64


class TooFarError(InputError):
    """So many trials that their counts cannot be summed over."""


def verdict_chances(figures: Figures, more: ArrayLike) -> tuple[float, float]:
    """The chances of a verdict for the arm that is not the baseline, and of one against it."""
    from betabern.numerics.boundary import crossings
    from betabern.numerics.contrasts import probit

    trials = as_counts(more, "--more")
    if len(figures.arms) != 2:
        raise InputError(f"Looking ahead is for two arms, but there are {len(figures.arms)}.")
    if trials.shape not in ((), (2,)):
        raise InputError("--more must be one number of trials for each arm, or a pair of them.")
    if figures.level <= 0.5:
        raise InputError(f"--level is {figures.level}, but a verdict needs one above 0.5.")
    order = [figures.baseline, 1 - figures.baseline]
    (base, arm), (n_base, n_arm) = figures.arms[order], np.broadcast_to(trials, 2)[order]
    (xs, base_masses), (ys, arm_masses) = _outcomes(base, n_base), _outcomes(arm, n_arm)

    def above(x: Floats, y: Floats) -> Floats:
        later = arm._added(y, n_arm - y), base._added(x, n_base - x)
        return figures._margin.prob_above(*later, figures.lower_is_better)

    # About how many successes move the chance by one normal deviate.
    mean = arm.mean()
    variances = [
        own._added(n * own.mean(), n * (1 - own.mean())).var()
        for own, n in ((arm, n_arm), (base, n_base))
    ]
    run = np.sqrt(sum(variances)) * mean * (1 - mean) / variances[0]
    deviate = probit(np.array(figures.level))
    rising = crossings(lambda x, y: probit(above(x, y)) - deviate, xs, ys, run)
    # A chance of exactly 1 − level is a verdict too, so this crossing must be strict.
    lowest = np.nextafter(probit(np.array(1 - figures.level)), 0)
    falling = crossings(lambda x, y: probit(above(x, y)) - lowest, xs, ys, run)
    fewer = np.append(0, np.cumsum(arm_masses))
    high = float(base_masses @ (fewer[-1] - fewer[rising - ys.start]))
    low = float(base_masses @ fewer[falling - ys.start])
    return (low, high) if figures.lower_is_better else (high, low)


def trials_needed(figures: Figures, power: float) -> int:
    """Further trials in each arm, to three digits, at which the chance of a verdict is `power`."""
    power = as_one_level(power, "--power")

    def is_enough(more: int) -> bool:
        return sum(verdict_chances(figures, more)) >= power

    if is_enough(0):
        return 0
    reached = 0
    for digits in range(1, _MOST_DIGITS + 1):
        try:
            if is_enough(10**digits):
                candidates = range(reached, 10**digits, 10 ** max(digits - 3, 0))
                place = bisect_left(candidates, True, lo=1, key=is_enough)
                return reached + place * candidates.step
        except TooFarError:
            break
        reached = 10**digits
    raise InputError(
        f"Even {reached:,} more trials in each arm do not give a verdict the chance {power:g}. "
        "Lower --power or --level."
    )


def _outcomes(rate: Rates, trials: Any) -> tuple[range, Floats]:
    """The counts of successes that are not negligible, and the probability of each."""
    law = rate.predictive(trials)
    counts = range(int(law.ppf(_NEGLIGIBLE)), int(law.isf(_NEGLIGIBLE)) + 1)
    if len(counts) > MOST_COUNTS + 1:
        raise TooFarError(
            f"With {trials:,} more trials an arm may have any of {len(counts):,} counts of "
            f"successes, and the limit is {MOST_COUNTS:,}. Give a smaller --more."
        )
    # The first mass of each block is computed, and the rest follow by the ratio of neighbours.
    k = counts.start + np.arange(-(-len(counts) // _BLOCK) * _BLOCK, dtype=float).reshape(
        -1, _BLOCK
    )
    before, masses = np.minimum(k[:, :-1], trials - 1), np.zeros(k.size)
    for weight, a, b in zip(*components(rate), strict=True):
        with np.errstate(divide="ignore", invalid="ignore"):  # past the last count
            steps = np.log(
                (trials - before) * (a + before) / ((before + 1) * (trials - before - 1 + b))
            )
        logs = np.column_stack([Beta(a, b).predictive(trials).logpmf(k[:, 0]), steps])
        masses += weight * np.exp(logs.cumsum(axis=1).ravel().clip(max=0))
    return counts, masses[: len(counts)] / masses[: len(counts)].sum()
