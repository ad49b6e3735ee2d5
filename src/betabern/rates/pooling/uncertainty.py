"""What the rows leave open about their prior, and posteriors that carry it.

The prior's parameters get weak priors of their own: Jeffreys's on the mean, a wide normal one on
each covariate's effect, and a gamma one on τ = [sμ(1−μ)]^(−1/2), which is about the standard
deviation of the rates' logits. Their posterior is summed over a grid in λ = ln s, with Laplace's
approximation for the coefficients at each point.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.rates.distributions.beta import Beta
from betabern.rates.pooling.likelihood import Expansion, Likelihood, chances
from betabern.rates.pooling.maximum import (
    BINOMIAL,
    Summit,
    climb,
    first_guess,
    search_range,
    summit,
)

_EFFECT_VARIANCE = 4.0**2
"""Of the change in the logit from a covariate's least value to its greatest."""

_TAU_SHAPE, _TAU_RATE = 1.5, 0.6
"""A shape above 1 keeps a few rows that happen to agree from passing for equal rates."""

_SPACING = 0.4
_DEPTH = 9.0
"""The grid ends where the log posterior has fallen by this much."""

_NORMAL = 0.02
"""A peak in λ that is narrower than this is a parabola, so the rows need not be read again."""

_CHUNK = 2**13


@dataclass(frozen=True)
class Uncertainty:
    """The posterior of the prior's parameters: points of rising strength, and their weights."""

    points: list[Summit]
    weights: Floats
    likelihood: Likelihood

    @classmethod
    def of(cls, likelihood: Likelihood, maximum: Summit) -> Uncertainty:
        """Explore outward from the posterior's peak, which is sought from the likelihood's."""
        profile = partial(_profile, likelihood)
        log_trials = math.log(likelihood.most_trials)
        at = min(max(maximum.log_strength, -3), log_trials + 3)
        is_tame = np.abs(maximum.coefficients).max() < 15
        start = maximum.coefficients if is_tame else first_guess(likelihood)
        peak = climb(profile, at, start, search_range(likelihood)[0], log_trials + BINOMIAL, 1e-3)
        width = max(-peak.curvature, 1) ** -0.5
        points, logs = {0: peak}, {0: _log_mass(peak)}
        for direction in (-1, 1):
            index = 0
            while logs[index] > max(logs.values()) - _DEPTH and abs(index) < 13:
                last, index = points[index], index + direction
                # Steps that grow outward suit both a narrow peak and the long tail toward s = ∞.
                at = peak.log_strength + width * math.sinh(_SPACING * index)
                points[index] = peak.moved(at) if width < _NORMAL else profile(at, last.guess(at))
                logs[index] = _log_mass(points[index]) + math.log(math.cosh(_SPACING * index))
        order = sorted(points)
        weights = np.exp(np.array([logs[index] for index in order]) - max(logs.values()))
        return cls([points[index] for index in order], weights / weights.sum(), likelihood)

    def strength_interval(self, deviate: float) -> tuple[float, float]:
        """The strengths that a likelihood-ratio test at this normal deviate would not reject."""
        at = np.array([point.log_strength for point in self.points])
        roots = self._likelihood_roots
        first, last = np.flatnonzero(roots <= deviate)[[0, -1]]

        def crossing(inside: int, outside: int) -> float:
            return math.exp(np.interp(deviate, roots[[inside, outside]], at[[inside, outside]]))

        low = crossing(first, first - 1) if first else 0.0
        return low, crossing(last, last + 1) if last + 1 < len(at) else math.inf

    @cached_property
    def _likelihood_roots(self) -> Floats:
        """√(2 × the fall in log-likelihood) at each point. With covariates, each reads all rows."""
        logs = np.array([_log_mass(p) - _log_prior(self.likelihood, p)[0] for p in self.points])
        return np.sqrt(2 * (logs.max() - logs))

    def coefficient_moments(self) -> tuple[Floats, Floats]:
        """The mean and the covariance of β."""
        coefficients = np.array([point.coefficients for point in self.points])
        mean = self.weights @ coefficients
        within = np.tensordot(self.weights, [point.covariance for point in self.points], 1)
        return mean, within + (coefficients - mean).T * self.weights @ (coefficients - mean)

    def posterior(self, successes: Ints, trials: Ints, design: Floats) -> tuple[Floats, Floats]:
        """For each row, the centre and the spread of the logit of its rate.

        Those of Beta(a, b) are ln(a/b) and 1/a + 1/b. Unlike the rate's own moments, they are not
        ruled by a remote chance that a rare event is common.
        """
        centres, spreads = np.empty((2, len(trials)))
        for first in range(0, len(trials), _CHUNK):
            rows = slice(first, first + _CHUNK)
            own = design if len(design) == 1 else design[rows]
            centres[rows], spreads[rows] = self._mix(successes[rows], trials[rows], own)
        return centres, spreads

    def _mix(self, successes: Ints, trials: Ints, design: Floats) -> tuple[Floats, Floats]:
        centres, spreads = np.empty((2, len(self.points), len(trials)))
        hits, misses = successes.astype(float), (trials - successes).astype(float)
        for index, point in enumerate(self.points):
            strength, (mean, rest) = (
                math.exp(point.log_strength),
                chances(design @ point.coefficients),
            )
            a, b = strength * mean + hits, strength * rest + misses
            spread = 1 / a + 1 / b
            # The centre moves with the prior's logit at the rate sμ(1−μ) · spread.
            doubt = np.einsum("ij,ij->i", design @ point.covariance, design)
            centres[index] = np.log(a / b)
            spreads[index] = spread * (1 + spread * ((strength * mean * rest) ** 2 * doubt))
        # A matrix product could round equal rows differently, and so break their tie in a ranking.
        weights = self.weights[:, None]
        centre = np.sum(weights * centres, axis=0)
        return centre, np.sum(weights * (spreads + (centres - centre) ** 2), axis=0)


def matched(centre: Floats, spread: Floats) -> Beta:
    """The Beta whose logit has this centre and spread."""
    mean, rest = chances(centre)
    return Beta(1 / (rest * spread), 1 / (mean * spread))


def _expand(likelihood: Likelihood, coefficients: Floats, log_strength: float) -> Expansion:
    """The log-likelihood plus the log prior of the coefficients."""
    plain = likelihood.expand(coefficients, log_strength)
    (mean,), (rest,) = chances(coefficients[:1])
    effects = coefficients[1:] / _EFFECT_VARIANCE
    precisions = np.full(len(coefficients), 1 / _EFFECT_VARIANCE)
    precisions[0] = mean * rest
    return plain._replace(
        value=plain.value + (math.log(mean * rest) - float(effects @ coefficients[1:])) / 2,
        gradient=plain.gradient + np.concatenate([[(rest - mean) / 2], -effects]),
        information=plain.information + np.diag(precisions),
    )


def _profile(likelihood: Likelihood, log_strength: float, start: Floats) -> Summit:
    """The best coefficients at one strength, with the log prior of λ added."""
    point = summit(partial(_expand, likelihood), log_strength, start, 1e-3)
    value, slope, curvature = _log_prior(likelihood, point)
    return point._replace(
        value=point.value + value, slope=point.slope + slope, curvature=point.curvature + curvature
    )


def _log_prior(likelihood: Likelihood, point: Summit) -> tuple[float, float, float]:
    """The log prior of λ, and its first two derivatives."""
    mean, rest = chances(likelihood.design @ point.coefficients)
    tau = (math.exp(point.log_strength) * float(np.mean(mean * rest))) ** -0.5
    pull = _TAU_RATE * tau
    return _TAU_SHAPE * math.log(tau) - pull, (pull - _TAU_SHAPE) / 2, -pull / 4


def _log_mass(point: Summit) -> float:
    return point.value + float(np.linalg.slogdet(point.covariance)[1]) / 2
