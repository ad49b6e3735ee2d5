"""What the rows leave open about their prior, and posteriors that carry it."""

from __future__ import annotations

import math
from functools import cached_property, partial
from statistics import NormalDist

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.numerics.kernels import entry
from betabern.rates.distributions.beta import Beta
from betabern.rates.pooling.hyperprior import log_posterior
from betabern.rates.pooling.likelihood import Likelihood, chances
from betabern.rates.pooling.marginals import Marginals, deviations, walk
from betabern.rates.pooling.maximum import first_guess
from betabern.rates.pooling.newton import ascend
from betabern.rates.pooling.terms import chances_at

_NORMAL_STRENGTH, _NORMAL_COEFFICIENT = 0.02, 0.1
"""A posterior with a smaller standard deviation is taken as normal."""

_MANY_ROWS = 100
"""With so many more rows than coefficients, Student's t is normal too."""


class Uncertainty:
    """The posterior of the prior's parameters, for each table of a likelihood."""

    def __init__(self, likelihood: Likelihood, maxima: Floats, is_finite: np.ndarray) -> None:
        self._likelihood, self._objective = likelihood, partial(log_posterior, likelihood)
        at = np.clip(maxima[:, -1], -3, likelihood.log_most_trials + 1)
        starts = first_guess(likelihood, at)
        starts[is_finite, :-1] = maxima[is_finite, :-1]
        self.peaks = ascend(self._objective, likelihood.tables, starts, 1e-4)

    def coefficient_quantiles(self, probabilities: list[float]) -> Floats:
        """Tables × coefficients × `probabilities`."""
        marginals, shape = self._coefficients, self.peaks.drift.shape
        positions = np.tile(np.arange(shape[1]), shape[0])
        return marginals.quantiles(positions, probabilities).reshape(*shape, -1)

    def strength_interval(self, level: float) -> Floats:
        """Tables × the least and greatest strength that a likelihood-ratio test would not reject.

        Unlike an interval of the posterior, it reaches s = ∞ where the rates may all be equal.
        """
        deviate, strengths = -NormalDist().inv_cdf((1 - level) / 2), self._strengths
        logs = strengths.logs - strengths.log_priors
        roots = np.sqrt(2 * (logs.max(axis=1, keepdims=True) - logs))
        tables, at, ends = self._likelihood.tables, strengths.points[..., -1], []
        for way, open_end in ((1, -np.inf), (-1, np.inf)):
            own, places = roots[:, ::way], at[:, ::way]
            inside = np.argmax(own <= deviate, axis=1)
            near, far = own[tables, inside], own[tables, inside - 1]
            is_closed = (inside > 0) & np.isfinite(far)
            share = (deviate - near) / np.where(is_closed, far - near, 1)
            end = (1 - share) * places[tables, inside] + share * places[tables, inside - 1]
            is_closed &= (self._likelihood.n_successes > 0) & (self._likelihood.n_failures > 0)
            ends.append(np.where(is_closed, end, open_end))
        return np.exp(np.column_stack(ends))

    def logits(
        self, tables: Ints, starts: Ints, successes: Ints, trials: Ints, design: Floats | None
    ) -> Floats:
        """The centre and the spread of the logit of each row's rate, for runs of rows by table.

        Those of Beta(a, b) are ln(a/b) and v = 1/a + 1/b, and its E√(p(1−p)) is close to
        √(p̄(1−p̄)/(1 + v/4)). A row's mixture gets the Beta with its mean p̄ and that moment, which
        is ruled neither by a remote chance of a high rate, as the variance is, nor by the least
        shapes, as the moments of the logit are.
        """
        points, covariances = self._strengths.points, self._strengths.covariances
        design = np.ones((1, 1)) if design is None else design
        sums = np.zeros((len(trials), 3))
        rows = successes.astype(float), (trials - successes).astype(float), design
        _mix(tables, starts, self._weights, points, covariances, *rows, sums)
        mean, rest, root = sums.T
        return np.array([np.log(mean / rest), np.maximum(4 * (mean * rest / root**2 - 1), 1e-15)])

    @cached_property
    def _strengths(self) -> Marginals:
        tables, is_normal = self._likelihood.tables, self._deviations[:, -1] < _NORMAL_STRENGTH
        positions = np.full(len(tables), self._likelihood.n_coefficients)
        return walk(self._objective, self.peaks, tables, positions, is_normal)

    @cached_property
    def _weights(self) -> Floats:
        return self._strengths.weights()

    @cached_property
    def _coefficients(self) -> Marginals:
        has_many = self._likelihood.n_rows >= self._likelihood.n_coefficients + _MANY_ROWS
        is_normal = (self._deviations[:, :-1] < _NORMAL_COEFFICIENT) & has_many[:, None]
        tables, positions = np.indices(is_normal.shape).reshape(2, -1)
        return walk(self._objective, self.peaks, tables, positions, is_normal.ravel())

    @cached_property
    def _deviations(self) -> Floats:
        return deviations(self.peaks)


def matched(centre: Floats, spread: Floats) -> Beta:
    """The Beta whose logit has this centre and spread."""
    mean, rest = chances(centre)
    return Beta(1 / (rest * spread), 1 / (mean * spread))


@entry
def _mix(
    tables: Ints,
    starts: Ints,
    weights: Floats,
    points: Floats,
    covariances: Floats,
    hits: Floats,
    misses: Floats,
    design: Floats,
    sums: Floats,
) -> None:
    """For each row, add up p, 1 − p and √(p(1−p)) over the nodes in λ."""
    count = design.shape[1]
    for run in range(len(tables)):
        table = tables[run]
        for node in range(weights.shape[1]):
            weight, point = weights[table, node], points[table, node]
            if weight == 0:
                continue
            strength, covariance = math.exp(point[count]), covariances[table, node]
            mean, rest = chances_at(design, 0, point)
            doubt = covariance[0, 0]
            for row in range(starts[run], starts[run + 1]):
                if count > 1:
                    mean, rest = chances_at(design, row, point)
                    doubt = 0.0
                    for i in range(count):
                        for j in range(count if design[row, i] != 0 else 0):
                            doubt += design[row, i] * covariance[i, j] * design[row, j]
                a, b = strength * mean + hits[row], strength * rest + misses[row]
                spread = 1 / a + 1 / b
                # The row's logit moves with the prior's at the rate sμ(1−μ) · spread.
                pace = strength * mean * rest * spread
                added = pace * pace * doubt
                if count > 1:
                    # Doubt about an effect is nearly symmetric in the logit, whereas a wide Beta
                    # trails off toward its nearer end. So the Beta is moved away from that end.
                    inward = min(math.log1p(added) / 2, abs(math.log(a / b)) / 2)
                    a *= math.exp(inward * (b - a) / (a + b))
                share = weight / (a + b)
                sums[row, 0] += share * a
                sums[row, 1] += share * b
                sums[row, 2] += share * math.sqrt(a * b / (1 + (spread + added) / 4))
