"""The prior of greatest likelihood.

At a fixed strength s the best coefficients are found by Newton's method. That leaves a profile in
λ = ln s alone, which can have several peaks, and can rise toward either end. So it is scanned for
every peak, and the best of them is compared with s = ∞: complete pooling.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from betabern.common.checks import Floats
from betabern.rates.pooling.likelihood import Expansion, Likelihood

_TOLERANCE = 1e-10
_MOST_STEPS = 200
_MOST_TERMS_SCANNED = 5000
_PILOT_ROWS = 1000
# ln(s/n) where the search ends, and where no double can tell the rows from binomial ones.
_SEARCH_END, BINOMIAL = 14.0, 37.0


class Summit(NamedTuple):
    """The best coefficients at one strength.

    Attributes:
        log_strength: λ.
        coefficients: The best β.
        covariance: The inverse of the information on β.
        drift: How the best β moves with λ.
        value: The profile at λ.
        slope: Its derivative.
        curvature: Its second derivative.
        rounding: A bound on the rounding error of `value`.
    """

    log_strength: float
    coefficients: Floats
    covariance: Floats
    drift: Floats
    value: float
    slope: float
    curvature: float
    rounding: float

    def guess(self, log_strength: float) -> Floats:
        """Where to start the search for β at another strength."""
        return self.coefficients + self.drift * min(max(log_strength - self.log_strength, -1), 1)

    def moved(self, log_strength: float) -> "Summit":
        """The summit at a nearby strength, by Taylor's series."""
        step = log_strength - self.log_strength
        return self._replace(
            log_strength=log_strength,
            coefficients=self.guess(log_strength),
            value=self.value + step * (self.slope + step * self.curvature / 2),
            slope=self.slope + step * self.curvature,
        )


Profile = Callable[[float, Floats], Summit]


def maximise(likelihood: Likelihood) -> tuple[Summit, bool]:
    """The maximum of the likelihood, and whether it is at complete pooling."""
    log_trials, low, high = math.log(likelihood.most_trials), *search_range(likelihood)
    profile = partial(summit, likelihood.expand)
    pooled = profile(log_trials + BINOMIAL, first_guess(likelihood))
    if likelihood.most_trials == 1 or not (likelihood.n_successes and likelihood.n_failures):
        return pooled, True
    if likelihood.n_terms <= _MOST_TERMS_SCANNED:
        starts = _peaks(likelihood, pooled.coefficients, low)
    else:
        # A pilot shows where the peaks lie only roughly, and may miss a slight one.
        seen = _peaks(likelihood.subset(_PILOT_ROWS), pooled.coefficients, low)
        rough = [_approach(likelihood, peak.log_strength, peak.coefficients) for peak, _, _ in seen]
        rough = rough or [pooled._replace(log_strength=log_trials)]
        starts = [(start, low, high) for start in rough]
    peaks = [climb(profile, near.log_strength, near.coefficients, *ends) for near, *ends in starts]
    best = max(peaks, key=lambda peak: peak.value, default=pooled)
    is_pooled = best.value <= pooled.value + pooled.rounding + 10 * _TOLERANCE
    return pooled if is_pooled else best, is_pooled


def search_range(likelihood: Likelihood) -> tuple[float, float]:
    """The λ beyond which the likelihood no longer changes, to about 1e-7."""
    return math.log(1e-9 / likelihood.n_rows), math.log(likelihood.most_trials) + _SEARCH_END


def first_guess(likelihood: Likelihood) -> Floats:
    """The coefficients that give every row the overall rate."""
    coefficients = np.zeros(likelihood.design.shape[1])
    coefficients[0] = math.log((likelihood.n_successes + 0.5) / (likelihood.n_failures + 0.5))
    return coefficients


def summit(
    expand: Callable[[Floats, float], Expansion],
    log_strength: float,
    start: Floats,
    tolerance: float = _TOLERANCE,
) -> Summit:
    """Maximise over β, until a Newton step would gain less than `tolerance`."""
    coefficients, here = start, expand(start, log_strength)
    for _ in range(_MOST_STEPS):
        # The ridge keeps the inverse finite where a covariate parts successes from failures.
        ridge = 1e-14 * here.information.trace() + 1e-100
        covariance = np.linalg.inv(here.information + ridge * np.eye(len(start)))
        step = covariance @ here.gradient
        if (gain := float(step @ here.gradient) / 2) < tolerance:
            break
        move = step / max(np.abs(step).max() / 4, 1)
        floor = here.value - 30 * here.rounding - 1e-6
        while (there := expand(coefficients + move, log_strength)).value < floor:
            move /= 2
        coefficients, here = coefficients + move, there
    # The last step is taken on paper, unless the surface is so flat that it would be long.
    step, drift = step / max(np.abs(step).max(), 1), covariance @ here.cross
    slope, curvature = here.slope + here.cross @ step, here.curvature + here.cross @ drift
    drift /= max(np.abs(drift).max(), 1)
    return Summit(
        log_strength, coefficients + step, covariance, drift,
        here.value + gain, float(slope), float(curvature), here.rounding,
    )  # fmt: skip


def climb(
    profile: Profile,
    at: float,
    start: Floats,
    low: float,
    high: float,
    tolerance: float = _TOLERANCE,
) -> Summit:
    """A peak of `profile` between `low` and `high`, by Newton's method from λ = `at`."""
    stride = 1.0
    for _ in range(_MOST_STEPS):
        here = profile(at, start)
        low, high = (at, high) if here.slope > 0 else (low, at)
        step = here.slope / -here.curvature if here.curvature < 0 else math.inf
        if abs(here.slope) * min(abs(step), high - low) < tolerance or high - low < 1e-6:
            break
        if abs(step) > 0.7:
            # Toward either end the profile flattens as e^(−|λ|), where Newton's steps stay at 1.
            step, stride = math.copysign(stride, here.slope), 2 * stride
        at = at + step if low < at + step < high else (low + high) / 2
        start = here.guess(at)
    return here


def _approach(likelihood: Likelihood, at: float, start: Floats) -> Summit:
    """Newton steps in β and λ together, which cost one pass over the rows each, while short."""
    for _ in range(3):
        here = summit(likelihood.expand, at, start, math.inf)
        if abs(here.slope) >= -here.curvature:
            break
        here = here.moved(at - here.slope / here.curvature)
        at, start = here.log_strength, here.coefficients
    return here


def _peaks(likelihood: Likelihood, start: Floats, low: float) -> list[tuple[Summit, float, float]]:
    """For each peak of the profile a point near it, and the λ on either side."""
    log_trials = math.log(max(likelihood.most_trials, 1))
    grid = [*(log_trials + np.array([_SEARCH_END, 9, 6, 4])), *np.arange(log_trials + 2.5, -3, -1)]
    scanned: list[Summit] = []
    for at in grid:
        start = scanned[-1].guess(at) if scanned else start
        scanned.append(summit(likelihood.expand, at, start, 1e-5 * likelihood.n_rows))
    peaks = [
        (
            max(above, below, key=lambda end: end.value),
            below.log_strength - 1,
            above.log_strength + 1,
        )
        for above, below in pairwise(scanned)
        if below.slope > 0 >= above.slope
    ]
    if scanned[-1].slope <= 0:
        peaks.append((scanned[-1], low, scanned[-1].log_strength + 1))
    return peaks
