"""The default prior, margins, looking ahead, mixtures and segments."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from benchmarks.decisions import enumerated_chance, false_verdicts
from betabern import Beta, InputError, compare, expected_loss, prob_greater, thompson_sample
from betabern.numerics.boundary import crossings
from betabern.rates.comparing.segments import compare_segments
from betabern.rates.distributions.beta_mixture import BetaMixture

ROBUST = BetaMixture([0.8, 0.2], [20, 1], [180, 1])


@pytest.mark.parametrize(
    ("rate", "small", "large"), [(1e-4, 200, 10**5), (1e-5, 250_000, 10**6), (0.5, 4, 40)]
)
def test_equal_rates_seldom_give_a_verdict(rate, small, large):
    assert max(false_verdicts(rate, small, large)) < 0.07


def test_the_uniform_prior_gives_false_verdicts():
    assert false_verdicts(1e-4, 200, 10**5, Beta(1, 1))[0] > 0.99


def test_the_default_prior_lets_a_real_difference_show_and_mirrors():
    result = compare(successes=[3, 10], trials=[200, 10**5])
    assert result.prob_best[0] > 0.999
    assert result.arms.mean()[0] == pytest.approx(3 / 200, rel=0.01)
    mirror = compare(successes=[197, 99_990], trials=[200, 10**5])
    np.testing.assert_allclose(mirror.arms.b, result.arms.a, 1e-6)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("margin", [{"margin": -0.02}, {"margin": 0.05}, {"min_lift": 0.2}])
def test_the_chance_past_a_margin_against_quadrature(margin, lower):
    result = compare(Beta([31, 400], [70, 820]), lower_is_better=lower, **margin)
    sign, arm = -1 if lower else 1, stats.beta(400, 820)

    def passes(x):
        bar = x * (1 + sign * margin.get("min_lift", 0)) + sign * margin.get("margin", 0)
        return stats.beta.pdf(x, 31, 70) * (arm.cdf(bar) if lower else arm.sf(bar))

    expected = integrate.fixed_quad(passes, 0, 0.8, n=400)[0]
    assert result.prob_beats_margin == pytest.approx([0, expected], abs=1e-10)


@pytest.mark.parametrize(
    ("more", "options"),
    [
        (0, {}),
        (3, {"level": 0.76}),
        (400, {}),
        ((90, 300), {"baseline": 1, "lower_is_better": True}),
        (40, {"margin": -0.05}),
        (40, {"min_lift": 0.1, "lower_is_better": True}),
        (150, {"prior": ROBUST}),
    ],
)
def test_the_chance_of_a_verdict_against_enumeration(more, options):
    result = compare(successes=[3, 6], trials=[20, 25], **options)
    assert result.chance_of_verdict(more) == pytest.approx(
        enumerated_chance(result, more), abs=1e-11
    )


@pytest.mark.parametrize("slope", [0.3, 2.5])
def test_interpolated_crossings_are_those_of_every_count(slope):
    def curve(x):
        return slope * x + 2.3 * np.sqrt(x * (1 - x / 50_000)) - 700.25

    found = crossings(lambda x, y: (y - curve(x)) / 40, range(50_001), range(30_000), 40)
    np.testing.assert_array_equal(found, np.clip(np.ceil(curve(np.arange(50_001))), 0, 30_000))


def test_the_trials_needed_are_where_the_chance_crosses_the_power():
    result = compare(successes=[12, 15], trials=100)
    needed = result.trials_needed(0.4)
    assert result.chance_of_verdict(needed - 1) < 0.4 <= result.chance_of_verdict(needed)
    assert compare(successes=[12, 45], trials=100).trials_needed() == 0


def test_a_mixture_updates_by_bayes_rule():
    x, posterior = np.linspace(0.01, 0.6, 9), ROBUST.update(17, 90)
    expected = ROBUST.pdf(x) * stats.binom.pmf(17, 90, x) / ROBUST.evidence(17, 90)
    np.testing.assert_allclose(posterior.pdf(x), expected, 1e-11)
    np.testing.assert_allclose(ROBUST.update(34, 180, weight=0.5).pdf(x), expected, 1e-11)
    assert Beta(2, 3).update(30, 90, weight=[0, 0.1]) == Beta([2, 5], [3, 9])
    with pytest.raises(InputError, match="weight is 2"):
        ROBUST.update(1, 2, weight=2)
    with pytest.raises(InputError, match="The sum of weights"):
        BetaMixture([0, 0], 1, 1)


def test_the_predictive_of_a_mixture():
    law, k = ROBUST.predictive(30), np.arange(31)
    masses = 0.8 * stats.betabinom.pmf(k, 30, 20, 180) + 0.2 / 31
    np.testing.assert_allclose(law.pmf(k), masses, 1e-11)
    np.testing.assert_allclose(law.cdf(k), masses.cumsum(), 1e-11)
    np.testing.assert_array_equal(law.ppf(law.cdf(k)), k)
    assert law.var() == pytest.approx(masses @ (k - law.mean()) ** 2)


def test_mixtures_as_arms_against_a_grid():
    arms = [ROBUST.update(9, 40), BetaMixture([1, 1], [4000, 3], [6000, 30]), Beta(12, 40)]
    x = (np.arange(20_000) + 0.5) / 20_000
    pdfs, cdfs = np.array([[arm.pdf(x), arm.cdf(x)] for arm in arms]).swapaxes(0, 1)
    result = compare(arms)
    best = (pdfs * cdfs.prod(axis=0) / np.maximum(cdfs, 1e-300)).mean(axis=1)
    np.testing.assert_allclose(result.prob_best, best, atol=1e-8)
    losses = (cdfs - cdfs.prod(axis=0)).mean(axis=1)
    np.testing.assert_allclose(result.expected_loss, losses, atol=1e-8)
    assert prob_greater(*arms[:2]) == pytest.approx(np.mean(pdfs[0] * cdfs[1]), abs=1e-8)
    assert expected_loss(*arms[:2]) == pytest.approx(np.mean(cdfs[0] * (1 - cdfs[1])), abs=1e-8)
    for end, p in enumerate([0.025, 0.975]):
        gap, lift = result.difference_interval[end][1], result.lift_interval[end][1]
        below = [np.mean(pdfs[0] * arms[1].cdf(bar)) for bar in (x + gap, x * (1 + lift))]
        assert below == pytest.approx([p, p], abs=1e-7)
    picks = np.bincount(thompson_sample(arms, 20_000, rng=0)) / 20_000
    np.testing.assert_allclose(picks, best, atol=0.02)


@pytest.mark.parametrize("spread", [0, 0.5])
def test_segments_are_shrunk_as_far_as_their_effects_agree(spread):
    rng = np.random.default_rng(0)
    logits = rng.normal(-2, 0.7, (60, 1)) + np.array([0, 0.2]) + rng.normal(0, spread, (60, 2))
    rates, n = special.expit(logits), rng.integers(200, 2000, (60, 2))
    k = rng.binomial(n, rates)
    found = {name: values[:, 1] for name, values in compare_segments(k, n).figures.items()}
    truth, raw = (each[:, 1] / each[:, 0] - 1 for each in (rates, (k + 0.5) / n))
    shrunk, alone = (np.std(np.log1p(each) - np.log1p(truth)) for each in (found["lift"], raw))
    assert shrunk < (1.05 if spread else 0.3) * alone
    assert np.mean((found["lift_low"] < truth) & (truth < found["lift_high"])) > 0.87


def test_totals_that_the_segments_contradict_are_pointed_out():
    k, n = [[900, 90], [10, 100], [0, 0]], [[3000, 300], [300, 3000], [9, 0]]
    result = compare_segments(k, n, segments=["shop", "app", "rare"])
    assert "Trust the segments, not the totals, for B" in repr(result)
    assert result.figures["prob_best"] == pytest.approx(0.5, abs=0.15)
    assert len(result.to_frame()) == 6
