"""A level that drifts: counts whose mean is an exposure times exp f(t), for a Gaussian process f.

f wanders and returns, with a short, middling or long memory, or follows a trend, or takes one step,
or settles once a stock from the start has run out. The kinds, in several sizes, are averaged by
their evidence under Laplace's approximation. Time is 0 at the record's end and −1 at its start.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS, normal, normals, resample, uniform
from betabern.discovery.models.time.bursts import without_burst

MOST_BLOCKS = 32
"""How many future times a draw may have."""

_SIZES = np.array([0.04, 0.12, 0.35, 1.0, 2.5])
_MEMORIES = (0.05, 0.3, 2.0)
_STOCK = 10  # what a stock adds at first, in multiples of the level that it leaves
_STOCK_LIVES, _STOCK_ODDS = (0.02, 0.06, 0.18), 0.05
_STEP_ODDS = 0.002
_BLOCKS = 16
_NEWTON_STEPS = 5


@dataclass(frozen=True)
class Series:
    """Counts, added up in blocks of units that are shorter toward the present.

    Attributes:
        times: The middle of each block.
        counts, exposure: Its count, and the mean of that at f = 0.
        slack: A count's variance is μ + slack · μ².
        unevenness: The slack of a single unit.
    """

    times: Floats
    counts: Floats
    exposure: Floats
    slack: Floats
    unevenness: float

    @classmethod
    def of(cls, counts: Floats, exposure: Floats, least_unevenness: float, skip: int = 0) -> Series:
        """From the units' own counts and exposures, but for the first `skip`."""
        n = len(counts)
        ends = np.unique(np.round(n - (n - skip) * np.linspace(1, 0, _BLOCKS + 1) ** 1.8))
        starts: Ints = ends[:-1].astype(np.int64)
        exposure = exposure + 1e-9
        exposure[skip:] = without_burst(counts[skip:], exposure[skip:])
        unevenness = _unevenness(counts[skip:], exposure[skip:]) + least_unevenness
        total, mean, squares = (np.add.reduceat(x, starts) for x in (counts, exposure, exposure**2))
        times = (ends[1:] + ends[:-1]) / 2 / n - 1
        return cls(times, total, mean, unevenness * squares / mean**2, unevenness)

    @property
    def decline(self) -> float:
        """The log of the level in the middle third of the record over that in the last."""
        early, late = (
            (self.counts[third].sum() + 0.5) / (self.exposure[third].sum() + 0.5)
            for third in (np.floor(3 * self.times) == -2, np.floor(3 * self.times) == -1)
        )
        return float(np.log(early / late))


@dataclass(frozen=True)
class Drift:
    """A prior for f.

    Attributes:
        level_sd: The deviation of a constant part.
        size: The deviation of the rest, above which the prior falls off.
        trend_odds: The odds of an exponential trend, followed for half the record's length.
        by_age: Whether a trend may also be a power of the time since the start, which goes on.
    """

    level_sd: float
    size: float
    trend_odds: float
    by_age: bool = False

    def draw(self, series: Series, ahead: Floats, purpose: str) -> Floats:
        """Draws × `ahead` of f at these future times, given the counts."""
        means, covariances, log_priors = self._choices(np.append(series.times, ahead))
        past = len(series.times)
        weights, noisy, log_evidence = _modes(series, means[:, :past], covariances[:, :past, :past])
        # Shuffled, so that the choices for two series are independent.
        chosen = resample(log_priors + log_evidence)[np.argsort(uniform(f"{purpose} choice"))]
        scores, f = normals(purpose, MOST_BLOCKS)[:, : len(ahead)], np.empty((N_DRAWS, len(ahead)))
        for at in np.unique(chosen):
            across, future = covariances[at, past:, :past], covariances[at, past:, past:]
            left = future - across @ np.linalg.solve(noisy[at], across.T)
            root = np.linalg.cholesky(left + 1e-7 * np.eye(len(ahead)))
            f[chosen == at] = (
                means[at, past:] + across @ weights[at] + scores[chosen == at] @ root.T
            )
        if self.by_age:  # a decline may go on for ever, and steepen, but growth may not
            steepening = normal("steepening") - 1 + np.clip(3 * series.decline, 0, 1)
            f -= np.outer(steepening.clip(0), np.log1p(ahead))
            f = np.minimum(f, f[:, ahead <= max(ahead[0], 0.5)].max(axis=1, keepdims=True))
        return f

    def log_evidence(self, series: Series) -> float:
        """Up to terms that depend only on the counts and their slack."""
        means, covariances, log_priors = self._choices(series.times)
        return float(logsumexp(log_priors + _modes(series, means, covariances)[2]))

    def _choices(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean and covariance of f at these times for each kind and size, and its log prior."""
        means, covariances, priors = map(np.array, zip(*self._kinds(times), strict=True))
        return means, self.level_sd**2 + covariances, np.log(priors)

    def _kinds(self, times: Floats) -> Iterator[tuple[Floats, Floats, float]]:
        wandering = [np.exp(-np.abs(times[:, None] - times) / memory) for memory in _MEMORIES]
        slight, zero = _SIZES[0] ** 2 * wandering[1], np.zeros(len(times))
        trend, power = 2 * np.minimum(times, 0.5) + 1, np.log1p(times) + 1
        for size in _SIZES:
            prior = 1 / (1 + (size / self.size) ** 2)
            yield from ((zero, size**2 * kind, prior / len(wandering)) for kind in wandering)
            yield zero, size**2 * np.outer(trend, trend) + slight, prior * self.trend_odds
            if self.by_age:  # halfway from a steady rate to 1/t, past which the total has a limit
                yield -power / 2, size**2 * (np.outer(power, power) + wandering[1] / 10), prior
        for before in times[times < 0][-12:-3]:  # a step counts once it has lasted three blocks
            yield zero, np.outer(times > before, times > before) + 3 * slight, _STEP_ODDS
        for life in _STOCK_LIVES:
            # f = ln(1 + stock), and its derivatives in the logs of the stock's size and its life.
            stock = _STOCK * np.exp(-(1 + times) / life)
            slopes = stock / (1 + stock) * np.array([np.ones(len(times)), (1 + times) / life / 2])
            yield np.log1p(stock), slopes.T @ slopes + slight, _STOCK_ODDS


def _modes(series: Series, centres: Floats, covariances: Floats) -> tuple[Floats, Floats, Floats]:
    """For each prior K: K⁻¹f at the most probable f, K plus the noise there, and the evidence."""
    counts, exposure, slack = series.counts, series.exposure * np.exp(centres), series.slack
    f = np.log((counts + 0.5) / (exposure + 0.5))
    for _ in range(_NEWTON_STEPS):
        means = exposure * np.exp(f)
        noise = 1 / means + slack
        noisy = covariances + np.eye(len(counts)) * noise[:, None, :]
        weights = np.linalg.solve(noisy, (f + counts / means - 1)[..., None])[..., 0]
        mode = np.einsum("kij,kj->ki", covariances, weights)
        f += (mode - f).clip(-2, 2)
    means = exposure * np.exp(mode.clip(-50, 50))
    fit = counts * np.log(means) - (counts + 1 / slack) * np.log1p(slack * means)
    occam = np.linalg.slogdet(noisy)[1] - np.log(noise).sum(axis=1)
    return np.asarray(weights, float), noisy, (fit - mode * weights / 2).sum(axis=1) - occam / 2


def _unevenness(counts: Floats, exposure: Floats) -> float:
    """The squared variation of counts from one unit to the next, beyond chance and drift."""
    at, reach = np.arange(len(counts)), max(len(counts) // 10, 2)
    low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(at))
    seen, due = (np.append(0, np.cumsum(values)) for values in (counts, exposure))
    means = exposure * (seen[high] - seen[low]) / (due[high] - due[low] + 1e-9)
    # Each pair of neighbours is weighted so that its difference has the mean 0.
    pair = means[1:] + means[:-1] + 1e-12
    p, q, later, earlier = means[1:] / pair, means[:-1] / pair, counts[1:], counts[:-1]
    excess = (later * q - earlier * p) ** 2 - later * q**2 - earlier * p**2
    weights = 1 / (2 + pair)
    return float(max(excess @ weights, 0) / (2 * (pair * p * q) ** 2 @ weights + 1e-9))
