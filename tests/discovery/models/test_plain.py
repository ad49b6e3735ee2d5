"""The plain model: simulation-based calibration, and its posterior against brute force."""

import numpy as np
import pytest
from scipy import special, stats

import betabern as bb
from betabern.discovery.models import plain
from betabern.discovery.surprise import effective_unseen

N, MORE, RUNS, FALSE_ALARM = 12, 30, 250, 1e-3


def pattern_rates(n, r, c, sigma):
    """ln w(n, r), written with beta functions rather than rising factorials."""
    return special.betaln(r - sigma, n - r + c + sigma) - special.betaln(1 - sigma, c + sigma)


def spectrum_means(n, c, sigma):
    r = np.arange(1, n + 1)
    return special.comb(n, r) * np.exp(pattern_rates(n, r, c, sigma))


@pytest.fixture(scope="module")
def runs():
    """Fits to data from the prior, each with the true parameters and the true future."""
    rng, found = np.random.default_rng(1), []
    while len(found) < RUNS:
        a, b = np.exp(rng.normal(plain.PRIOR_MEAN, plain.PRIOR_SD))
        mass, sigma = rng.gamma(plain.MASS_SHAPE, 1 / plain.MASS_RATE), 1 - a
        c = b - sigma
        spectrum = rng.poisson(mass * spectrum_means(N, c, sigma))
        new = mass * (spectrum_means(N + MORE, c, sigma).sum() - spectrum_means(N, c, sigma).sum())
        if spectrum.any():
            data = bb.Incidence.from_spectrum(dict(enumerate(spectrum, 1)), N)
            found.append(
                (bb.forecast(data, model="plain"), mass, c, sigma, rng.poisson(max(new, 0)))
            )
    return found


def uniformity(draws, truths):
    """The p-value of the truths' ranks among the draws, with ties broken at random."""
    rng = np.random.default_rng(2)
    ranks = [
        np.mean(some < truth) + rng.random() * np.mean(some == truth)
        for some, truth in zip(draws, truths, strict=True)
    ]
    return stats.kstest(ranks, "uniform").pvalue


def test_simulation_based_calibration(runs):
    fits, *truths = zip(*runs, strict=True)
    draws = [
        [getattr(fit.posterior, name) for fit in fits]
        for name in ("mass", "concentration", "discount")
    ]
    draws.append([fit.new_features(MORE).draws for fit in fits])
    assert min(map(uniformity, draws, truths)) > FALSE_ALARM / 4


def test_a_plug_in_forecast_fails_calibration(runs):
    rng = np.random.default_rng(3)
    draws = [rng.poisson(fit.new_features(MORE).mean(), 500) for fit, *_ in runs]
    assert uniformity(draws, [run[-1] for run in runs]) < FALSE_ALARM / 4


@pytest.mark.parametrize(
    ("counts", "n"),
    [([4, 2, 1, 1, 1], 4), ([2, 3, 4, 5, 6], 6), ([1] * 30 + [2] * 9 + [*range(3, 60)], 60)],
)
def test_small_data_match_a_dense_grid(counts, n):
    log_a, log_b = (
        x.ravel() for x in np.meshgrid(np.linspace(-5, 5, 150), np.linspace(-9, 14, 250))
    )
    sigma = 1 - np.exp(log_a)
    c = np.exp(log_b) - sigma
    ratios = (c + sigma + np.arange(2 * n - 1)[:, None]) / (c + 1 + np.arange(2 * n - 1)[:, None])
    arrivals = np.vstack([np.ones_like(c), ratios.cumprod(axis=0)])
    shape, rate = plain.MASS_SHAPE + len(counts), plain.MASS_RATE + arrivals[:n].sum(axis=0)
    weights = special.softmax(
        sum(pattern_rates(n, y, c, sigma) for y in counts)
        - shape * np.log(rate)
        + stats.norm.logpdf(log_a, 0, 1)
        + stats.norm.logpdf(log_b, 2, 3)
    )
    fit = bb.forecast(bb.Incidence.from_counts(counts, n), model="plain")
    new, p = fit.new_features(n), rate / (rate + arrivals[n:].sum(axis=0))
    assert new.mean() == pytest.approx(weights @ (shape * (1 - p) / p), rel=0.05)
    middle = new.median()
    assert new.cdf(middle) == pytest.approx(weights @ stats.nbinom.cdf(middle, shape, p), abs=0.025)
    again = weights @ stats.betabinom.sf(0, 3, counts[0] - sigma, n - counts[0] + c + sigma)
    assert fit.known_features(3).chance[0] == pytest.approx(again, abs=0.01)
    twice = weights @ (
        shape / rate * special.comb(n, 2) * np.exp(pattern_rates(2 * n, 2, c, sigma))
    )
    assert fit.new_features(n, times=2).mean() == pytest.approx(twice, rel=0.05)


def test_next_units_probabilities_sum_to_one():
    fit = bb.forecast(bb.Incidence.from_counts({"a": 5, "b": 2}, 6), model="plain")
    units = [[*known, *range(new)] for known in ("", "a", "b", "ab") for new in range(12)]
    new = np.tile(np.arange(12), 4)
    ways = effective_unseen(fit.posterior) ** new / special.factorial(new)
    assert np.exp([fit.log_probability(unit) for unit in units]) @ ways == pytest.approx(
        1, abs=1e-5
    )


def test_min_count_recovers_what_was_filtered():
    means = 3000 * spectrum_means(50, 4.0, 0.4)
    kept = {r: round(q) for r, q in enumerate(means, 1) if r >= 3}
    fit = bb.forecast(bb.Incidence.from_spectrum(kept, 50), model="plain", min_count=3)
    assert np.median(fit.posterior.discount) == pytest.approx(0.4, abs=0.01)
    assert np.median(fit.posterior.mass) == pytest.approx(3000, rel=0.02)
