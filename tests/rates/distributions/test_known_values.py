"""Hard cases, whose values were worked out in high precision by two methods each."""

import pytest

from betabern import Beta, BetaBinomial, compare, expected_loss, prob_greater

COUNTS = [
    ("logpmf", 500, 1000, 5e18, 5e18, -3.6799189920941293),
    ("logpmf", 500, 1000, 1e12, 1e12, -3.6799189923441293),
    ("logpmf", 3, 10, 1e12, 3e12, -1.3851658477413424),
    ("logpmf", 5.0001e08, 1e09, 1e12, 1e12, -10.787574258677104),
    ("logpmf", 0, 1e09, 1e-08, 1e-08, -0.6931473935647601),
    ("logpmf", 5, 10, 1e-08, 1e-08, -20.030118671299164),
    ("logpmf", 1e09, 1e09, 2, 1e12, -7908255080.396416),
    ("logpmf", 10, 1e07, 1.5, 1e06, -3.2415737252047),
    ("sf", 60, 100, 2, 50, 2.80238096489113e-14),
    ("sf", 200, 1000, 10, 990, 4.512977335971577e-53),
    ("sf", 9000, 10000, 30.5, 270.5, 3.722366411794667e-219),
    ("sf", 600, 1000, 1e12, 1e12, 9.008412799421911e-11),
    ("sf", 9e08, 1e09, 2.5, 70.5, 1.237300728297089e-68),
    ("sf", 5.001e08, 1e09, 1e12, 1e12, 1.282613281391125e-10),
    ("logsf", 9990, 10000, 2.5, 2000.5, -5336.527835262324),
    ("cdf", 500, 1000, 1e12, 1e12, 0.5126125090860273),
    ("cdf", 3e08, 1e09, 2.5, 7.5, 0.6789434864560474),
    ("cdf", 10, 1e09, 20.5, 3.5, 8.996952902824767e-156),
    ("cdf", 5, 1000, 300.5, 100.5, 4.2739904734564e-209),
    ("cdf", 1e06, 1e09, 0.5, 0.5, 0.02013504918150029),
    ("logcdf", 100, 1e06, 5000, 5000, -24109.329406288693),
]
PAIRS = [
    ((8503, 36199, 8280, 37211), 0.9992226613354238, 0.008201725960211004),
    ((0.5, 10.5, 2.5, 8.5), 0.06484726694548555, 0.0042217013820475295),
    ((30000000.5, 70000000.5, 30010000.5, 69990000.5), 0.061420236128110164, 1.720960078128009e-06),
    ((100.5, 9900.5, 600.5, 9400.5), 2.881480741417078e-91, 3.876830918212789e-95),
    ((0.001, 0.002, 0.003, 0.001), 0.2083325815081433, 0.08333170094871836),
    ((0.5, 100000000.5, 3.5, 100000000.5), 0.033145501218703334, 2.7887453700499345e-10),
]
REGIONS = [
    ("hdi", 0.5, 10.5, (0.0, 0.17077310824484784)),
    ("hdi", 20.5, 0.5, (0.9095235734621278, 1.0)),
    ("hdi", 1, 1000, (0.0, 0.0029912495450952954)),
    ("hdi", 0.3, 0.6, (0.0, 0.9691463968503092)),
    ("hdr_gap", 0.5, 0.5, (0.4607704521360775, 0.5392295478639225)),
    ("hdr_gap", 0.3, 0.6, (0.584781287199509, 0.6859322402932586)),
    ("hdi", 1.05, 50, (2.9664097462209565e-28, 0.059935393406871165)),
    ("hdi", 2, 1e06, (4.2363513219633904e-08, 4.7651547132910355e-06)),
]


def close(value):
    return pytest.approx(value, rel=1e-11, abs=0)


@pytest.mark.parametrize(("method", "k", "n", "a", "b", "value"), COUNTS)
def test_beta_binomial(method, k, n, a, b, value):
    assert getattr(BetaBinomial(n, a, b), method)(k) == close(value)


@pytest.mark.parametrize(("shapes", "chance", "loss"), PAIRS)
def test_pairs(shapes, chance, loss):
    x, y = Beta(*shapes[:2]), Beta(*shapes[2:])
    assert prob_greater(x, y) == close(chance)
    assert expected_loss(y, x) == close(loss)
    result = compare([x, y])
    assert (result.prob_best[0], result.expected_loss[1]) == close((chance, loss))


@pytest.mark.parametrize(("method", "a", "b", "ends"), REGIONS)
def test_highest_density(method, a, b, ends):
    assert getattr(Beta(a, b), method)(0.95) == close(ends)


def test_interval_of_a_rare_rate():
    assert Beta(1000, 1e9).interval(0.95) == close((9.3897210855639634e-7, 1.0629200553962068e-6))
