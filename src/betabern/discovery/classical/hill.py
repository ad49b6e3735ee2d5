"""Hill numbers, as arrays of spectra × sizes.

With pₖ the share of all presences that belong to feature k, the Hill number of order q is
(Σ pₖ^q)^(1/(1−q)): the number of equally common features that would be as diverse. Order 0 counts
features, order 1 is exp(Shannon's entropy), and order 2 is 1/(Simpson's index). For individuals
the presences U equal n, and each formula becomes the one for abundances.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.special import digamma, xlogy

from betabern.common.checks import Floats, Ints
from betabern.discovery.classical.rarefaction import coverage_at, curve, features_at, progress
from betabern.discovery.classical.spectra import Spectra, likely_range

_GRID = 80
_LARGE_MEAN, _FAIR_MEAN = 200, 15
"""Past these means, four moments give E[k ln k] to about 10⁻⁸ and 10⁻⁵ of the mean."""


def hill_at(spectra: Spectra, order: int, sizes: Floats) -> Floats:
    """The Hill number of order 0, 1 or 2 in t units; at t = ∞, that of the whole population."""
    if spectra.n_units < 2:  # every feature is as common as any other, and nothing more is known
        order = 0
    return (features_at, _shannon_at, _simpson_at)[order](spectra, sizes)


def hill_at_coverage(spectra: Spectra, orders: Ints, targets: Floats) -> Floats:
    """Spectra × orders × coverages, to the few digits that a standard error needs.

    Each replicate reaches a coverage at a size of its own. Interpolating along sizes that they
    share is many times quicker than finding each.
    """
    n = spectra.n_units
    inside, beyond = np.geomspace(1, n, _GRID).round(), n * np.geomspace(1.02, 1e4, _GRID)
    sizes = np.unique([*inside, *beyond, np.inf])
    shares = np.maximum.accumulate(coverage_at(spectra, sizes), axis=1)
    above = np.array([np.searchsorted(row, targets) for row in shares]).clip(1, len(sizes) - 1)
    start, end = (np.take_along_axis(shares, at, axis=1) for at in (above - 1, above))
    part = ((targets - start) / np.maximum(end - start, 1e-300)).clip(0, 1)
    needed = np.union1d(above - 1, above)
    found = np.empty((len(shares), len(orders), len(targets)))
    for row, order in enumerate(orders.tolist()):
        numbers = hill_at(spectra, order, sizes[needed])
        low, high = (
            np.take_along_axis(numbers, np.searchsorted(needed, at), axis=1)
            for at in (above - 1, above)
        )
        found[:, row] = low + part * np.where(part > 0, high - low, 0)
    return found


def _shannon_at(spectra: Spectra, sizes: Floats) -> Floats:
    """Past n it approaches the asymptote at the pace of its last observed step."""
    n = spectra.n_units
    kernel = partial(_mean_k_log_k, large_mean=_FAIR_MEAN if spectra.is_resampled else _LARGE_MEAN)

    def within(whole: Floats) -> Floats:
        presences = spectra.n_presences * np.maximum(whole, 1) / n
        entropy = np.log(presences) - spectra.totals(kernel, whole) / presences
        return np.exp(entropy) * (whole > 0) * (spectra.n_features > 0)

    before, observed = np.hsplit(within(np.array([n - 1.0, n])), 2)
    gap = np.maximum(_shannon_limit(spectra) - observed, 0)
    step = np.maximum(observed - before, 1e-300)
    rate = step / (step + gap)
    return curve(spectra, sizes, within, lambda more: observed + gap * progress(rate, more))


def _shannon_limit(spectra: Spectra) -> Floats:
    """(U/n) exp(H n/U), where H = Σₖ (yₖ/n)(ψ(n) − ψ(yₖ)) + (Q₁/n) Σ_{j≥0} Aʲ⁺¹/(n+j)."""
    n, y, rate = spectra.n_units, spectra.times, spectra.discovery_rate
    # The series is A ∫ exp(−u)/(1 − A exp(−u/n)) du/n. However many terms it would need, the
    # trapezoid rule in ln u gets every digit.
    spacing = 0.25
    u = np.exp(np.arange(-110, 4, spacing))
    integrand = u * np.exp(-u) / (rate * np.exp(-u / n) - np.expm1(-u / n))
    series = (1 - rate) / n * spacing * integrand.sum(axis=1, keepdims=True)
    entropy = spectra.total(y * (digamma(n) - digamma(y))) + spectra.singletons * series
    limit = spectra.n_presences / n * np.exp(entropy / spectra.n_presences)
    return limit * (spectra.n_features > 0)


def _simpson_at(spectra: Spectra, sizes: Floats) -> Floats:
    """1 / [n/(tU) + (1 − 1/t) n/(n−1) Σ y(y−1)/U²], on both sides of n."""
    n, presences = spectra.n_units, spectra.n_presences
    shared = n / (n - 1) * spectra.total(spectra.times * (spectra.times - 1)) / presences**2

    def at(t: Floats) -> Floats:
        alone = 1 / np.maximum(t, 1)
        with np.errstate(divide="ignore"):  # singletons alone set no limit
            number = 1 / (alone * n / presences + (1 - alone) * shared)
        return np.where((t > 0) & (spectra.n_features > 0), number, 0)

    return curve(spectra, sizes, at, lambda more: at(n + more))


def _mean_k_log_k(n: int, y: Floats, t: Floats, large_mean: float) -> Floats:
    """E[k ln k] for the hypergeometric k: how many of t out of n units fall among y given ones."""
    mean = y * t / n
    variance = mean * (1 - y / n) * (n - t) / (n - 1)
    result = xlogy(mean, mean)
    large = mean > large_mean
    third = variance[large] * (1 - 2 * y[large] / n) * (n - 2 * t[large]) / (n - 2)
    ratio = variance[large] / mean[large]
    result[large] += ratio / 2 - third / (6 * mean[large] ** 2) + ratio**2 / (4 * mean[large])
    low, high = likely_range(mean, variance)
    low, high = np.maximum(low, y - (n - t)), np.minimum(high, np.minimum(y, t))
    # Ranges of like width share an array.
    widths = np.where(large, 0, 2 ** np.ceil(np.log2(np.maximum(high - low, 0) + 1)))
    for width in np.unique(widths[widths > 1]):
        at = widths == width
        k = low[at, np.newaxis] + np.arange(width)
        result[at] = (
            _hypergeometric(k, n, y[at, np.newaxis], t[at, np.newaxis]) * xlogy(k, k)
        ).sum(1)
    return result


def _hypergeometric(k: Floats, n: int, y: Floats, t: Floats) -> Floats:
    """The chances of consecutive k along each row, from the ratios of neighbours."""
    ratios = np.maximum(y - k + 1, 0) * (t - k + 1) / np.maximum(k * (n - y - (t - k)), 1)
    ratios[:, 0] = 1
    chances = np.cumprod(ratios, axis=1)
    return chances / chances.sum(axis=1, keepdims=True)
