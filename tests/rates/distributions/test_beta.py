import mpmath as mp
import numpy as np
import pytest

from betabern import Beta, InputError
from tests.numerics import oracle


def test_updating_in_batches_equals_updating_at_once():
    assert Beta(2, 3).update(1, 4).update([5, 0], 6) == Beta(2, 3).update([6, 1], 10)
    assert Beta(2, 3).update(6, 10) == Beta(8, 7)


def test_bayes_theorem_ties_prior_evidence_and_posterior():
    prior, x = Beta(2.5, 4), np.array([0.1, 0.6])
    likelihood = 120 * x**7 * (1 - x) ** 3
    posterior = prior.pdf(x) * likelihood / prior.evidence(7, 10)
    np.testing.assert_allclose(prior.update(7, 10).pdf(x), posterior, 1e-13)


def test_shapes_are_copied():
    a = np.array([1.0, 2.0])
    law = Beta(a, 1)
    a[0] = -1
    assert law.a.tolist() == [1, 2]


def test_density_at_the_ends():
    assert Beta([0.5, 1, 2], 3).pdf(0) == pytest.approx([np.inf, 3, 0])
    assert Beta(3, [0.5, 1, 2]).pdf(1) == pytest.approx([np.inf, 3, 0])
    assert Beta(1, 1).logpdf([0, 0.3, 1]).tolist() == [0, 0, 0]


def test_symmetric_medians_are_exact():
    shapes = [1e-9, 0.5, 7, 1e15]
    assert Beta(shapes, shapes).median().tolist() == [0.5] * 4


@pytest.mark.parametrize("shapes", [(1e-6, 30), (0.5, 1e9), (1e3, 1e19)])
def test_hdi_against_mpmath(shapes):
    rng = np.random.default_rng(0)
    for _ in range(10):
        (a, b), level = 1 + oracle.log_uniform(rng, *shapes, 2), rng.uniform(0.05, 0.999)
        ends = Beta(a, b).hdi(level)
        assert ends == pytest.approx(true_equal_density_ends(a, b, 1 - level, ends), 1e-11, 1e-290)


@mp.workdps(60)
def true_equal_density_ends(a, b, outside, ends):
    """One Newton step on the two defining equations, or on the first if an end has rounded away."""
    low, high = map(mp.mpf, ends)
    below = oracle.beta_tails(a, b, low)[0] if low > 1e-300 else 0
    above = oracle.beta_tails(a, b, high)[1] if high < 1 else 0
    surplus = below + above - outside
    left, right = (oracle.beta_logpdf(a, b, end) for end in (low, high))
    if low <= 1e-300:
        return 0, float(high + surplus / mp.exp(right))
    if high == 1:
        return float(low - surplus / mp.exp(left)), 1
    rise, fall = ((a - 1) / end - (b - 1) / (1 - end) for end in (low, high))
    jacobian = mp.matrix([[mp.exp(left) * low, -mp.exp(right)], [rise * low, -fall]])
    step = mp.lu_solve(jacobian, [surplus, left - right])
    return float(low * (1 - step[0])), float(high - step[1])


def test_the_uniform_hdi_is_centred():
    assert Beta(1, 1).hdi(0.5) == (0.25, 0.75)
    assert Beta(1 + 1e-15, 1 + 1e-15).hdi(0.5) == pytest.approx((0.25, 0.75))


def test_the_gap_of_a_u_has_equal_density_at_its_ends():
    law = Beta([0.01, 0.3, 0.9], [0.02, 0.6, 0.8])
    start, end = law.hdr_gap(0.97)
    np.testing.assert_allclose(law.pdf(start), law.pdf(end), 1e-11)
    np.testing.assert_allclose(law.cdf(start) + law.sf(end), 0.97, 1e-12)


@mp.workdps(80)
def test_entropy_against_mpmath():
    for shapes in oracle.log_uniform(np.random.default_rng(0), 1e-8, 1e19, (100, 2)):
        a, b = map(mp.mpf, shapes)
        truth = oracle.log_beta(a, b) + (a + b - 2) * mp.digamma(a + b)
        truth -= (a - 1) * mp.digamma(a) + (b - 1) * mp.digamma(b)
        assert oracle.error(Beta(*shapes).entropy(), truth) < 1e-12


def test_from_quantiles_recovers_the_shapes():
    law = Beta([0.05, 1, 3, 23, 4e8], [0.2, 1, 40, 1e10, 6e8])
    found = Beta.from_quantiles(law.ppf(0.1), law.ppf(0.8), (0.1, 0.8))
    np.testing.assert_allclose([found.a, found.b], [law.a, law.b], 1e-8)
    assert Beta.from_quantiles(0.1, 0.4).interval(0.95) == pytest.approx((0.1, 0.4), 1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Beta(1, 1).update([1, 11], 10), r"successes\[1\] is 11, .* number of trials, 10"),
        (lambda: Beta(1, 1).update(-1, 10), "successes is -1"),
        (lambda: Beta(1, 1).update(1, 2.5), "trials is 2.5"),
        (lambda: Beta([1, 2], 1).update([1, 2, 3], 5), r"prior has shape \(2,\)"),
        (lambda: Beta(1, 1).log_evidence(3, 2), "successes is 3"),
        (lambda: Beta(1, 1).predictive(-2), "trials is -2"),
        (lambda: Beta(2, 0.5).hdr_gap(), "a is 2, .* use hdi"),
        (lambda: Beta.from_mean(1, 5), "mean is 1"),
        (lambda: Beta.from_mean(0.5, 0), "strength is 0"),
        (lambda: Beta.from_quantiles(0.4, 0.1), "high is 0.1, but it must be above low"),
        (lambda: Beta.from_quantiles(0.1, 40), "high is 40"),
        (lambda: Beta.from_quantiles(0.1, 0.4, 0.9), "must be a pair"),
        (lambda: Beta.from_quantiles(0.1, 0.4, (0.9, 0.1)), r"probabilities\[1\] is 0.1"),
        (lambda: Beta.from_quantiles(1e-200, 1e-199), "no Beta in range"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
