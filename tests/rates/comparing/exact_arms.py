"""Chances of being the best arm, worked out independently of `compare`."""

import math
from fractions import Fraction

import numpy as np
from scipy import integrate, stats


def by_polynomials(a, b):
    """Exact chances and expected losses for whole shapes, whose cdfs are polynomials."""
    densities = [_density(*shapes) for shapes in zip(a, b, strict=True)]
    cdfs = [np.append(Fraction(0), each / np.arange(1, len(each) + 1)) for each in densities]
    chances, greatest = [], 0
    for arm, winning in enumerate(densities):
        for cdf in cdfs[:arm] + cdfs[arm + 1 :]:
            winning = np.convolve(winning, cdf)
        chances.append(sum(term / (power + 1) for power, term in enumerate(winning)))
        greatest += sum(term / (power + 2) for power, term in enumerate(winning))
    losses = [greatest - Fraction(i, i + j) for i, j in zip(a, b, strict=True)]
    return np.array(chances, dtype=float), np.array(losses, dtype=float)


def _density(a, b):
    scale = Fraction(a * math.comb(a + b - 1, a))
    return np.array(
        [0 * scale] * (a - 1) + [scale * (-1) ** j * math.comb(b - 1, j) for j in range(b)]
    )


def chances_by_quadrature(a, b):
    """By SciPy's adaptive quadrature of its own densities, for moderate shapes above 1."""
    arms = stats.beta(a, b)

    def winning(x):
        cdf = arms.cdf(x)
        return arms.pdf(x) * cdf.prod() / cdf

    ends = arms.ppf(1e-16).max(), arms.isf(1e-16).max()
    return integrate.quad_vec(winning, *ends, epsabs=1e-14, epsrel=0, norm="max", limit=100)[0]
