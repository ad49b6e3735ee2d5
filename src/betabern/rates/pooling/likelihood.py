"""The beta-binomial likelihood of a prior, with its derivatives.

A row with covariates x has the prior Beta(a, b) = Beta(sμ, s(1−μ)), where logit μ = x·β. With
F(z, v) = ln C(z+v−1, v), its k successes in n trials have the log-probability

    F(a, k) + F(b, n−k) − F(s, n).

So without covariates, all that matters is how often each k, n−k and n occurs.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.numerics.compiled import kernel
from betabern.numerics.saddle import log_gamma_rest
from betabern.rates.pooling.tally import Tally

_ASYMPTOTIC = 12.0
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730)
_LARGEST_LOGIT = 150.0


class Expansion(NamedTuple):
    """A function of β and λ = ln s near one point.

    Attributes:
        value: The function there.
        rounding: A bound on its rounding error.
        gradient: Its derivatives by β.
        information: Minus its second derivatives by β, made positive definite.
        slope: Its derivative by λ.
        curvature: Its second derivative by λ.
        cross: Its second derivatives by β and λ.
    """

    value: float
    rounding: float
    gradient: Floats
    information: Floats
    slope: float
    curvature: float
    cross: Floats


class Likelihood:
    """The log-likelihood of rows. `design` is rows × coefficients, or 1 × 1 with no covariates."""

    def __init__(self, successes: Ints, trials: Ints, design: Floats) -> None:
        self._rows, self.design = (successes, trials), design
        is_plain = len(design) == 1
        tally = Tally.of if is_plain else Tally.each
        hits, misses, sizes = tally(successes), tally(trials - successes), Tally.of(trials)
        self.n_successes, self.n_failures = float(np.dot(*hits)), float(np.dot(*misses))
        self.n_rows, self.most_trials = len(trials), float(sizes.values[-1])
        if is_plain:
            hits, misses = hits.condensed(), misses.condensed()
        self._tallies = hits, misses, sizes.condensed()
        self.n_terms = sum(len(each.values) for each in self._tallies)
        constants = [_constant_part(*each) for each in self._tallies]
        self._constant = constants[0] + constants[1] - constants[2]

    def subset(self, n_rows: int) -> Likelihood:
        """The likelihood of a fixed random choice of rows."""
        chosen = np.random.default_rng(0).choice(self.n_rows, n_rows, replace=False)
        design = self.design if len(self.design) == 1 else self.design[chosen]
        return Likelihood(self._rows[0][chosen], self._rows[1][chosen], design)

    def expand(self, coefficients: Floats, log_strength: float) -> Expansion:
        """The log-likelihood and its derivatives at β and ln s."""
        strength, design = math.exp(log_strength), self.design
        mean, rest = chances(design @ coefficients)
        shapes = strength * mean, strength * rest, np.array([strength])
        # Near s = ∞ each derivative is about ±v. Those parts cancel among k, n − k and n, and
        # their rounding would swamp the slope, so they are left out of the sums.
        share = float(strength > self.most_trials)
        sums = [_sums(z, *each, share) for z, each in zip(shapes, self._tallies, strict=True)]
        (a0, a1, a2, a_out), (b0, b1, b2, b_out), (s0, s1, s2, _) = sums
        slope = float((a1 + b1).sum() - s1[0])
        curvature = slope + float((a2 + b2).sum() - s2[0])
        a1, a2, b1, b2 = a1 + a_out, a2 - a_out, b1 + b_out, b2 - b_out
        by_logit = a1 * rest - b1 * mean
        expected = -(a2 * rest**2 + b2 * mean**2)
        information = design.T @ (design * (expected - (rest - mean) * by_logit)[:, None])
        if np.linalg.eigvalsh(information)[0] <= 0:
            weights = expected + np.abs((rest - mean) * by_logit)
            information = design.T @ (design * weights[:, None])
        return Expansion(
            value=float((a0 + b0).sum() - s0[0] + self._constant),
            rounding=2e-15 * float(abs(s0[0]) + abs(self._constant)),
            gradient=design.T @ by_logit,
            information=information,
            slope=slope,
            curvature=curvature,
            cross=design.T @ (by_logit + a2 * rest - b2 * mean),
        )


def chances(logits: Floats) -> tuple[Floats, Floats]:
    """μ and 1 − μ from logit μ. Neither is ever 0."""
    odds = np.exp(np.minimum(np.maximum(logits, -_LARGEST_LOGIT), _LARGEST_LOGIT))
    rest = 1 / (1 + odds)
    return odds * rest, rest


@kernel
def _constant_part(values: Floats, weights: Floats) -> float:
    """The sum of the terms of F(z, v) that have no z."""
    total = 0.0
    for i in range(len(values)):
        if values[i] > 0:
            total -= weights[i] * (log_gamma_rest(values[i]) + math.log(values[i]))
    return total


@kernel
def _sums(shapes: Floats, values: Floats, weights: Floats, share: float) -> Floats:
    """Four sums, for each v or, if there is one z, over all.

    They are the rest of F(z, v), z ∂F/∂z − u, z² ∂²F/∂z² + u, and u, where u = `share` × v.
    """
    sums = np.zeros((4, len(shapes)))
    at_shape = log_gamma_rest(shapes[0])
    for i in range(len(values)):
        at = i if len(shapes) > 1 else 0
        z, v = shapes[at], values[i]
        if v == 0:
            continue
        if at:
            at_shape = log_gamma_rest(z)
        # Stirling's large terms are combined on paper, so they do not cancel here.
        growth = math.log1p(v / z)
        value = log_gamma_rest(z + v) - at_shape + z * growth + v * math.log1p(z / v)
        first, second = _digamma_steps(z, v, growth)
        sums[0, at] += weights[i] * value
        sums[1, at] += weights[i] * (z * first - share * v)
        sums[2, at] += weights[i] * (z * z * second + share * v)
        sums[3, at] += weights[i] * share * v
    return sums


@kernel
def _digamma_steps(z: float, v: float, growth: float) -> tuple[float, float]:
    """ψ(z+v) − ψ(z) and ψ′(z+v) − ψ′(z) for v whole or above 12, given ln(1 + v/z)."""
    first = second = 0.0
    if z < _ASYMPTOTIC:
        while z < _ASYMPTOTIC and v > 0:
            inverse = 1 / z
            first, second, z, v = first + inverse, second - inverse * inverse, z + 1, v - 1
        if v == 0:
            return first, second
        growth = math.log1p(v / z)
    near, far = 1 / z, 1 / (z + v)
    gap = v * near * far
    first, second = first + growth + gap / 2, second - gap * (1 + (near + far) / 2)
    near_power, far_power, order = near * near, far * far, 2.0
    for bernoulli in _BERNOULLI:
        first += bernoulli / order * (near_power - far_power)
        second -= bernoulli * (near_power * near - far_power * far)
        near_power, far_power, order = near_power * near * near, far_power * far * far, order + 2
    return first, second
