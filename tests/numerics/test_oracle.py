"""The oracle itself, against the definitions."""

import mpmath as mp
import pytest

from tests.numerics import oracle


@pytest.mark.parametrize(
    ("k", "n", "a", "b"),
    [(3, 10, 0.01, 2.5), (60, 100, 2, 50), (5, 300, 300.5, 100.5), (380, 800, 900.5, 800.5)],
)
@mp.workdps(50)
def test_order_is_a_sum_of_beta_binomial_masses(k, n, a, b):
    a, b = mp.mpf(a), mp.mpf(b)
    masses = [mp.rf(b, n) / mp.rf(a + b, n)]
    for j in range(n):
        masses.append(masses[-1] * (n - j) * (a + j) / ((j + 1) * (b + n - j - 1)))
    below, above = oracle.order(a, b, k + 1, n - k)
    assert abs(below / sum(masses[: k + 1]) - 1) < 1e-25
    assert abs(above / sum(masses[k + 1 :]) - 1) < 1e-25
    assert abs(mp.exp(oracle.logpmf(k, n, a, b)) / masses[k] - 1) < 1e-25


@pytest.mark.parametrize(("a", "b", "x"), [(1e-6, 3, 0.01), (2.5, 40, 0.9), (700, 900.5, 0.45)])
@mp.workdps(50)
def test_beta_tails_are_the_incomplete_beta_function(a, b, x):
    below, above = oracle.beta_tails(a, b, x)
    assert abs(below / mp.betainc(a, b, 0, x, regularized=True) - 1) < 1e-25
    assert abs(above / mp.betainc(b, a, 0, 1 - mp.mpf(x), regularized=True) - 1) < 1e-25
