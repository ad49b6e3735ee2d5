"""Tests of agreement in law, whose tolerances come from one false-alarm rate."""

from collections import Counter

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-5
"""For each comparison. There are under a hundred, so new seeds fail at most once in 1,000."""


def agrees(outcomes, probabilities):
    """Whether outcomes pass a chi-square test against a mapping; rare ones are pooled."""
    seen, total = Counter(outcomes), len(outcomes)
    common = [outcome for outcome, chance in probabilities.items() if chance * total >= 8]
    observed = np.array([seen[outcome] for outcome in common])
    expected = np.array([probabilities[outcome] * total for outcome in common])
    rest = (total - observed.sum(), max(total - expected.sum(), 0))
    statistic = np.sum((observed - expected) ** 2 / expected)
    statistic += (rest[0] - rest[1]) ** 2 / (rest[1] + 1)
    return stats.chi2.sf(statistic, len(common)) > FALSE_ALARM


def counts_agree(counts, law):
    """Whether counts follow a discrete SciPy distribution."""
    support = np.arange(int(law.ppf(1 - 1e-9)) + 1)
    return agrees(list(counts), dict(zip(support, law.pmf(support), strict=True)))


def mean_agrees(values, mean):
    """Whether the mean of independent values is within its normal error of `mean`."""
    return abs(np.mean(values) - mean) < stats.norm.isf(FALSE_ALARM / 2) * stats.sem(values)


def points_agree(points, cdf):
    """Whether points on the line pass a Kolmogorov–Smirnov test."""
    return stats.kstest(np.asarray(points, dtype=float), cdf).pvalue > FALSE_ALARM
