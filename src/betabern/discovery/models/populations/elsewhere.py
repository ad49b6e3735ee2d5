"""A feature's probability in one group, given how often the other groups showed it.

In the hierarchical beta process that probability is Beta(cb, c(1 − b)), where b is the feature's
weight in the whole study. Here logit b and ln c are lines in the logit of the feature's frequency
elsewhere, and in how much the groups that showed it resemble this one. The lines are fitted to all
groups together, and then to each, starting from the common fit. A group whose features owe nothing
to the others gets a tiny b.

Features fall in *strata* by those two covariates, so a fit sees groups × strata × counts.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, exprel, logit

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.populations.counts import GroupCounts
from betabern.discovery.models.populations.strata import TOP, Strata

# The coefficients: logit b on (1, frequency, likeness), then ln c on (1, frequency). The priors
# are round numbers set by hand: halving or doubling their deviations hardly moves a score.
_PRIOR_MEAN = np.array([-0.5, 0.9, 1.0, 0.0, -0.3])
_PRIOR_SD = np.array([1.0, 0.15, 0.15, 1.0, 0.15])
_GROUP_SD = np.array([0.7, 0.1, 0.1, 0.7, 0.1])


@dataclass(frozen=True)
class Elsewhere:
    """The fitted lines.

    Attributes:
        strata: How features are sorted.
        table: Groups × strata × counts in the group: the number of features.
        a, b: Groups × strata: the Beta law of a probability, before the group's own units.
        variance: By group, that of the log rate at which such features first show.
    """

    strata: Strata
    table: Floats
    a: Floats
    b: Floats
    variance: Floats

    def chance(self, group: int, strata: Ints, more: Floats, discount: float) -> Floats:
        """The chance that `more` units show a feature that the group has not shown yet.

        A Beta law has too few features of middling rarity. So its hazard, which grows as ln t, is
        made to grow as t to the power `discount`, as in the three-parameter beta process.
        """
        a, b = self.a[group, strata], self.b[group, strata] + self.strata.counts.sizes[group]
        return -np.expm1(
            np.minimum(_log_none(a, b, more), 0) * exprel(discount * np.log1p(more / b))
        )


def chance_in(a: Floats, b: Floats, more: Floats | float) -> Floats:
    """1 less the chance of 0 under BetaBinomial(more, a, b)."""
    return -np.expm1(np.minimum(_log_none(a, b, more), 0))


def _log_none(a: Floats, b: Floats, trials: Floats | float) -> Floats:
    """ln (b)ₐ/(b + trials)ₐ. At large b a difference of logs would cancel, so a series serves."""
    exact = b < 1e4
    shift = np.maximum(b + (a - 1) / 2, 1e-9)
    return np.where(exact, betaln(a, b + trials) - betaln(a, b), -a * np.log1p(trials / shift))


def fit_elsewhere(counts: GroupCounts) -> Elsewhere:
    """Fit the lines, first to all groups and then to each."""
    strata = Strata.of(counts)
    table, typical = strata.table()
    others = np.maximum(counts.sizes.sum() - counts.sizes, 1)[:, None]
    anchor = logit(2 / (others + 2))  # a feature seen twice elsewhere
    frequency = logit(typical.clip(0.3, others) / (others + 1)) - anchor
    width = len(strata.likeness)
    lines = _Lines(anchor, frequency.repeat(width, axis=1), np.tile(strata.likeness, len(typical)))
    used = np.flatnonzero(table.any(axis=(0, 2)))

    # Features that come in clumps, such as linked variants, are less evidence than their number.
    mean, variance = counts.unit_moments(slice(1, 6))
    clumping = np.maximum(variance / np.maximum(mean, 1e-9), 1)
    clumping = np.maximum(clumping, np.average(clumping, weights=counts.sizes))
    evidence, some = table[:, used] / clumping[:, None, None], lines.only(used)
    sizes = counts.sizes[:, None]
    common = _maximise(some, evidence, sizes, _PRIOR_MEAN[None], _PRIOR_SD)[0]
    start = common.repeat(len(sizes), axis=0)
    coefficients, covariance = _maximise(some, evidence, sizes, start, _GROUP_SD)

    def log_rate(coefficients: Floats) -> Floats:
        a, b = lines.shapes(coefficients)
        return np.log((table[:, :, 0] * a / (a + b + sizes)).sum(axis=1) + 1e-300)

    level = log_rate(coefficients)
    slopes = np.column_stack([log_rate(coefficients + h) - level for h in 1e-4 * np.eye(5)]) / 1e-4
    uncertainty = np.einsum("gi,gij,gj->g", slopes, covariance, slopes)
    return Elsewhere(strata, table, *lines.shapes(coefficients), uncertainty)


@dataclass(frozen=True)
class _Lines:
    """The covariates of each group's strata."""

    anchor: Floats
    frequency: Floats
    likeness: Floats

    def only(self, strata: Ints) -> _Lines:
        return _Lines(self.anchor, self.frequency[:, strata], self.likeness[strata])

    def shapes(
        self, coefficients: Floats, mean: float = 0, strength: float = 0
    ) -> tuple[Floats, Floats]:
        """The Beta shapes, with logit b and ln c moved by `mean` and `strength`."""
        level, slope, likeness, height, fall = coefficients.T[:, :, None]
        line = self.anchor + level + slope * self.frequency + likeness * self.likeness
        weight = expit(line.clip(-40, 12) + mean)
        concentration = np.exp(
            (height - self.anchor + fall * self.frequency).clip(-6, 40) + strength
        )
        return concentration * weight, concentration * (1 - weight)


def _class_chances(a: Floats, b: Floats, n: Floats) -> Floats:
    """The beta-binomial chance of each count below the top class, and of that class."""
    chances = [np.exp(_log_none(a, b, n))]
    for y in range(TOP - 1):
        ratio = (a + y) * np.maximum(n - y, 0) / ((y + 1) * (b + np.maximum(n - y - 1, 0)))
        chances.append(chances[-1] * ratio)
    chances.append(np.where(n >= TOP, 1 - sum(chances), 0))
    return np.stack(chances, axis=-1).clip(1e-10)


def _maximise(
    lines: _Lines, table: Floats, sizes: Floats, mean: Floats, sd: Floats
) -> tuple[Floats, Floats]:
    """The posterior mode and covariance, by Fisher scoring. `mean` has one row, or one a group."""

    def total(values: Floats) -> Floats:
        return values if len(mean) > 1 else values.sum(axis=0, keepdims=True)

    def logs(coefficients: Floats, *moves: float) -> Floats:
        return np.log(_class_chances(*lines.shapes(coefficients, *moves), sizes))

    def height(coefficients: Floats, logs: Floats) -> Floats:
        prior = (((coefficients - mean) / sd) ** 2).sum(axis=1) / 2
        return total((table * logs).sum(axis=(1, 2))) - prior

    one = np.ones_like(lines.frequency)
    design = np.stack([one, lines.frequency, one * lines.likeness, one, lines.frequency], axis=-1)
    which, h = [0, 0, 0, 1, 1], 1e-3
    coefficients, here, reach = mean, logs(mean), np.ones((len(mean), 1))
    for _ in range(40):
        scores = (
            np.stack([logs(coefficients, h, 0) - here, logs(coefficients, 0, h) - here], -1) / h
        )
        expected = np.exp(here) * table.sum(axis=2, keepdims=True)
        # Where the data are far from what was expected, they measure the curvature better.
        weighed = scores * ((expected + table) / 2)[..., None]
        curvature = (weighed.swapaxes(2, 3) @ scores)[:, :, which][:, :, :, which]
        information = total(np.einsum("gci,gcij,gcj->gij", design, curvature, design))
        information += np.diag(sd**-2.0)
        slope = total(((table[:, :, None] @ scores)[:, :, 0, which] * design).sum(axis=1))
        slope -= (coefficients - mean) / sd**2
        step = np.linalg.solve(information, slope[..., None])[..., 0]
        if (reach * step * slope).sum(axis=1).max() < 0.02:
            break
        tried = coefficients + reach * step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
        there = logs(tried)
        better = (height(tried, there) >= height(coefficients, here))[:, None]
        coefficients, here = (
            np.where(better, tried, coefficients),
            np.where(better[..., None], there, here),
        )
        reach = np.where(better, np.minimum(2 * reach, 1), reach / 4)
    return coefficients, np.linalg.inv(information).astype(float)
