"""Every tail, density and quantile against mpmath, over wide random ranges."""

import numpy as np
import pytest

from betabern import Beta, BetaBinomial, expected_loss, prob_greater
from betabern.numerics.beta_quantiles import logit_quantile
from betabern.numerics.incomplete_beta import logit_cdf
from tests.numerics import oracle
from tests.numerics.sweeps import RANGES, SWEEPS, worst_errors

EVERY_SHAPE = (1e-100, 1e100)


@pytest.mark.parametrize("shapes", RANGES)
@pytest.mark.parametrize("sweep", SWEEPS)
def test_relative_error(sweep, shapes):
    worst = worst_errors(sweep, RANGES[shapes], cases=50)
    assert {name: found for name, found in worst.items() if found[0] > 1e-11} == {}


@pytest.mark.parametrize("shape", [1999.5, 2000.5])
@pytest.mark.parametrize("deviations", [0.0, -2.95, 2.95, 3.05])
def test_both_sides_of_the_switch_to_edgeworths_series(shape, deviations):
    x = Beta(shape, 1e7)
    point = x.mean() + deviations * x.std()
    assert oracle.error(x.sf(point), oracle.beta_tails(shape, 1e7, point)[1]) < 1e-12
    y = Beta.from_mean(point, 1e10)
    assert oracle.error(prob_greater(y, x), oracle.order(x.a, x.b, y.a, y.b)[0]) < 1e-12


@pytest.mark.parametrize("shapes", [*RANGES.values(), EVERY_SHAPE])
def test_identities_hold_in_bulk(shapes):
    rng = np.random.default_rng(0)
    a, b, c, d = oracle.log_uniform(rng, *shapes, (4, 5000))
    p = np.where(rng.random(5000) < 0.5, rng.random(5000), oracle.log_uniform(rng, 1e-300, 1, 5000))

    t = logit_quantile(a, b, p)
    slack = 1e-12 * (1 + abs(t))
    assert np.all(logit_cdf(a, b, t - slack) <= p * (1 + 1e-12))
    assert np.all(logit_cdf(a, b, t + slack) >= p * (1 - 1e-12))

    counts = BetaBinomial(np.floor(oracle.log_uniform(rng, 1, 2**53, 5000)), a, b)
    k = counts.ppf(p)
    assert np.all((counts.cdf(k - 1) <= p) & (counts.cdf(k) >= p * (1 - 1e-10)))

    x, y = Beta(a, b), Beta(c, d)
    gain = expected_loss(x, y) - expected_loss(y, x)
    assert np.all(abs(gain - (y.mean() - x.mean())) <= 1e-12 * (x.mean() + y.mean()))


def test_long_arrays_with_repeats_agree_with_short_ones():
    rng = np.random.default_rng(0)
    a, b = rng.integers(1, 200, (2, 70_000))
    long = Beta(a, b).sf(0.4)
    short = [
        Beta(a[at : at + 10_000], b[at : at + 10_000]).sf(0.4) for at in range(0, 70_000, 10_000)
    ]
    np.testing.assert_array_equal(long, np.concatenate(short))


@pytest.mark.parametrize(
    ("method", "argument"),
    [("interval", 0.95), ("hdi", 0.9), ("ppf", 0.999), ("isf", 1e-40), ("ppf", 0.0)],
)
def test_interpolated_quantiles_of_many_rows_agree_with_exact_ones(method, argument):
    laws = Beta(*oracle.log_uniform(np.random.default_rng(0), 0.5, 1e14, (2, 2, 15_000)))
    many = np.array(getattr(laws, method)(argument))
    np.testing.assert_allclose(many[..., 1, :], getattr(laws[1], method)(argument), 1e-13)
