"""The closed forms and numerical shortcuts behind a forecast, against independent values."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import betabern as bb
from betabern.discovery.backtests.scoring import interval_score
from betabern.discovery.classical.good_toulmin import good_toulmin
from betabern.discovery.models.draws import count_quantile
from betabern.discovery.models.laplace import Counts, Mode, mix
from betabern.numerics.rising import log_rising
from betabern.processes.formulas import expected_new, log_choose, log_pattern_rate

quick = settings(derandomize=True, deadline=None, max_examples=60)
discounts = st.one_of(st.floats(-20, 0.99), st.floats(-1e-9, 1e-9))
shapes = st.floats(-3, 6).map(lambda power: 10**power)


@quick
@given(st.floats(-6, 15), st.floats(-12, 6))
def test_log_rising_matches_mpmath(log_x, log_h):
    x, h = 10**log_x, 10**log_h
    with mp.workdps(60):
        exact = float(mp.loggamma(mp.mpf(x) + h) - mp.loggamma(x))
    assert log_rising(x, h) == pytest.approx(exact, rel=1e-12, abs=1e-13 * min(h, 1))


@quick
@given(st.integers(0, 500), st.integers(0, 40), shapes, discounts)
def test_expected_new_is_the_sum_of_each_units_arrivals(n, m, b, sigma):
    c = b - sigma
    with mp.workdps(40):
        exact = mp.fsum(
            mp.rf(mp.mpf(c) + sigma, i) / mp.rf(mp.mpf(c) + 1, i) for i in range(n, n + m)
        )
    assert expected_new(n, m, c, sigma) == pytest.approx(float(exact), rel=1e-7)


@quick
@given(st.integers(0, 50), st.integers(1, 30), shapes, discounts)
def test_new_features_split_by_how_often_they_are_seen(n, m, b, sigma):
    r = np.arange(1, m + 1)
    parts = np.exp(log_choose(m, r) + log_pattern_rate(n + m, r, b - sigma, sigma))
    assert parts.sum() == pytest.approx(expected_new(n, m, b - sigma, sigma), rel=1e-7)


def test_count_quantiles_match_scipy():
    rng = np.random.default_rng(0)
    means, scores = 10 ** rng.uniform(-4, 7, 5000), rng.uniform(-3.5, 3.5, 5000)
    difference = count_quantile(means, scores) - stats.poisson.ppf(stats.norm.cdf(scores), means)
    assert not difference[means < 25].any()
    assert np.abs(difference).max() <= 1
    assert np.mean(difference != 0) < 0.002


@pytest.mark.parametrize("count", [0, 3, 400])
def test_laplace_draws_match_quadrature(count):
    counts = Counts(np.array([float(count)]), np.ones((1, 1)), np.array([1e-7]))
    f = mix([Mode(counts, np.array([1.0]), np.array([[2.0]]))], np.zeros(1), "test")
    grid = np.linspace(-12, 9, 40_001)
    density = stats.norm.pdf(grid, 1, 2) * stats.poisson.pmf(count, np.exp(grid))
    levels = [0.1, 0.5, 0.9]
    reached = np.interp(np.quantile(f, levels), grid, density.cumsum() / density.sum())
    assert reached == pytest.approx(levels, abs=0.04)


def test_good_toulmin_is_the_alternating_sum_up_to_a_doubling():
    spectrum = bb.Incidence.from_spectrum({1: 20, 2: 8, 3: 4}, 10).spectrum
    assert good_toulmin(spectrum, 5) == pytest.approx(20 / 2 - 8 / 4 + 4 / 8)
    assert 0 < good_toulmin(spectrum, 50) < 5 * 20


def test_interval_score_charges_twenty_times_a_miss():
    low, high = np.expm1([1, 2])
    assert interval_score(low, high, np.expm1([1.5, 2.5, 0]), 0.9) == pytest.approx([1, 11, 21])
