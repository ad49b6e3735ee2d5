"""Plans for a goal and for a budget."""

import numpy as np
import pytest

import betabern as bb


@pytest.mark.parametrize(
    "options", [{}, {"model": "plain"}, {"ordered": True}, {"pool_size": 2500}]
)
def test_a_plan_agrees_with_the_forecast(pool, options):
    fit = bb.forecast(pool[1], **options)
    plan = bb.plan(fit, features=fit.data.n_features + 400)
    for more in (40, 80, 300):
        assert plan.cdf(more) == pytest.approx(fit.new_features(more).sf(399), abs=0.003)


def test_goals_already_met_and_out_of_reach(pool):
    data = pool[1]
    assert bb.plan(data, features=10).interval() == (0, 0)
    assert bb.plan(data, coverage=0.5).median() == 0
    assert bb.plan(bb.forecast(data, pool_size=3000), features=3001).chance_never == 1
    far = bb.plan(data, features=10**6)
    assert far.chance_never > 0.9
    assert "out of reach" in repr(far)
    with pytest.raises(ValueError, match="one goal"):
        bb.plan(data)


def test_a_coverage_plan_holds_the_true_size(pool):
    chances, data = pool
    unseen, more = np.delete(chances, data.features) / 2, np.arange(3000)[:, None]
    truth = np.argmax((unseen * (1 - unseen) ** more).sum(axis=1) <= 0.01 * chances.sum() / 2)
    low, high = bb.plan(data, coverage=0.99).interval(0.9)
    assert low < truth < high < 5 * low


def test_a_budget_matches_the_pool_at_each_depth(pool):
    chances, data = pool
    budget = bb.plan_budget(data, 600, {0.1: 3, 0.5: 6, 1.0: 20}, detection=0.5)
    unseen = np.delete(chances, data.features)[:, None]
    truth = (1 - (1 - unseen * budget.detection) ** budget.more).sum(axis=0)
    assert budget.more.tolist() == [200, 100, 30]
    assert budget.means == pytest.approx(truth, rel=0.12)
    assert budget.best == truth.argmax()
    assert budget.means[1] == pytest.approx(bb.forecast(data).new_features(100).mean())
    with pytest.raises(ValueError, match="detection is 2"):
        bb.plan_budget(data, 600, {0.5: 6}, detection=2)


def test_an_array_of_levels_is_named(pool):
    for function, name in ((bb.richness, "level"), (bb.rarefy, "level"), (bb.plan, "coverage")):
        with pytest.raises(ValueError, match=f"{name} must be one number"):
            function(pool[1], **{name: [0.5, 0.9]})
