import math

import numpy as np
import pytest

from betabern import BetaBinomial, InputError


@pytest.mark.parametrize("n", [0, 1, 9, 1000, 10**12])
def test_bayes_billiards_are_uniform(n):
    law, k = BetaBinomial(n, 1, 1), np.array([0, n // 3, n])
    np.testing.assert_allclose(law.pmf(k), 1 / (n + 1), 1e-13)
    np.testing.assert_allclose(law.cdf(k), (k + 1) / (n + 1), 1e-13)
    assert law.entropy() == pytest.approx(math.log1p(n), 1e-12)


def test_rounding_does_not_move_a_quantile_at_a_tie():
    assert BetaBinomial(9, 1, 1).ppf(np.arange(1, 11) / 10).tolist() == list(range(10))
    assert BetaBinomial(9, 1, 1).isf(np.arange(10) / 10).tolist() == list(range(10))[::-1]


def test_between_whole_numbers():
    law = BetaBinomial(10, 2, 3)
    assert law.pmf(2.5) == 0
    assert law.cdf(2.5) == law.cdf(2)


def test_no_trials():
    law = BetaBinomial(0, 2, 3)
    assert (law.pmf(0), law.var(), law.interval(), law.hdi()) == (1, 0, (0, 0), (0, 0))


def test_huge_shapes_give_the_binomial_moments():
    law, variance = BetaBinomial(50, 1e18, 3e18), 50 * 3 / 16
    ours = law.var(), law.skewness(), law.kurtosis()
    assert ours == pytest.approx((variance, 0.5 / variance**0.5, -1 / 8 / variance), 1e-13)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (3, 60), (1e9, 1e9), (1e-6, 5), (1e-30, 1e3)])
def test_entropy_of_many_trials_equals_the_sum(a, b):
    law = BetaBinomial(50_000, a, b)
    logs = law.logpmf(np.arange(50_001))
    assert law.entropy() == pytest.approx(-math.fsum(np.exp(logs) * logs), 1e-12, 0)


def test_a_high_moment_equals_the_sum():
    law, k = BetaBinomial(30, 0.7, 4), np.arange(31.0)
    assert law.moment(40) == pytest.approx(law.pmf(k) @ k**40, 1e-12)


def test_hdi_by_enumeration():
    rng = np.random.default_rng(0)
    n, (a, b), level = rng.integers(1, 25, 200), rng.lognormal(0, 2, (2, 200)), rng.random(200)
    laws = BetaBinomial(n, a, b)
    for law, enough, *ends in zip(laws, level, *laws.hdi(level), strict=True):
        mass = law.pmf(np.arange(law.n + 1))
        runs = [(i, j) for j in range(law.n + 1) for i in range(j + 1)]
        held = {(i, j): mass[i : j + 1].sum() for i, j in runs}
        best = min((j - i, -held[i, j], i, j) for i, j in runs if held[i, j] >= enough)
        assert tuple(ends) == best[2:]


@pytest.mark.parametrize("n", [-1, 2.5, np.nan, 1e17])
def test_bad_numbers_of_trials(n):
    with pytest.raises(InputError, match=r"^n is "):
        BetaBinomial(n, 1, 1)
