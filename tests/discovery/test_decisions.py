"""Plans, budgets, backtests and groups."""

import numpy as np
import pytest

import betabern as bb
from betabern.discovery.scoring import ordered_splits, random_splits


@pytest.fixture(scope="module")
def pool():
    rng = np.random.default_rng(7)
    chances = -np.expm1(-rng.lognormal(-4, 1.5, 3000))
    return chances, bb.Incidence.from_matrix(rng.random((80, 3000)) < chances / 2)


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
    assert low < truth < high < 4 * low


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


def test_splits_count_what_the_other_units_hold(pool):
    data = pool[1]
    dense, rng = data.matrix.toarray(), np.random.default_rng(0)
    splits = list(random_splits(data))
    assert [pilot.n_units for pilot, _, _ in splits] == [16] * 6 + [40] * 6
    for pilot, more, truth in splits:
        first, rest = np.split(dense[rng.permutation(80)], [pilot.n_units])
        assert (more, truth) == (len(rest), (rest.any(axis=0) & ~first.any(axis=0)).sum())
    for _, n, truth in ordered_splits(data):
        assert truth == (dense[n : 2 * n].any(axis=0) & ~dense[:n].any(axis=0)).sum()


def test_a_backtest_scores_every_method(pool):
    result = bb.backtest(pool[1])
    assert result.to_frame().height == 12
    assert result.coverage >= 0.75
    assert result.errors["betabern"] < result.errors["chao2"]
    assert bb.backtest(pool[1], ordered=True).n_units.tolist() == [8, 16, 24, 32, 40]
    with pytest.raises(ValueError, match="needs 6"):
        bb.backtest(pool[1].take(range(5)))
    with pytest.raises(ValueError, match="only a count"):
        bb.backtest(bb.Incidence.from_counts([1, 2, 3], 30))


def test_tiny_and_empty_groups_stop_no_other(pool):
    data = pool[1]
    groups = {
        "large": data.take(range(60)),
        "small": data.take(range(60, 75)),
        "pair": data.take([76, 77]),
        "one": data.take([78]),
        "empty": bb.Incidence.from_matrix(np.zeros((6, 3))),
    }
    result = bb.forecast_groups(groups, [10])
    assert set(result.problems) == {"one", "empty"}
    assert result.to_frame()["group"].to_list() == ["large", "small", "pair"]
    large, small, *by_coverage = result.comparison.records()
    assert (large["units"], small["features"]) == (15, groups["small"].n_features)
    assert large["features"] == pytest.approx(small["features"], rel=0.1)
    assert by_coverage[0]["coverage"] == pytest.approx(by_coverage[1]["coverage"])
    assert "No forecast" in repr(result)


def test_a_thin_group_does_not_spoil_equal_coverage(pool):
    rich = bb.Incidence.from_matrix(np.random.default_rng(0).random((20, 100)) < 0.6)
    groups = {"rich": rich, "pool": pool[1], "thin": bb.Incidence.from_matrix(np.eye(6))}
    rows = [r for r in bb.forecast_groups(groups).comparison.records() if r["equal"] == "coverage"]
    assert [row["group"] for row in rows] == ["rich", "pool"]
    assert rows[0]["coverage"] == pytest.approx(rows[1]["coverage"])


def test_an_array_of_levels_is_named(pool):
    for function, name in ((bb.richness, "level"), (bb.rarefy, "level"), (bb.plan, "coverage")):
        with pytest.raises(ValueError, match=f"{name} must be one number"):
            function(pool[1], **{name: [0.5, 0.9]})
