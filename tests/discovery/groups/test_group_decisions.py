import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import betabern as bb
from betabern.discovery.groups.classification import _PRIOR_SD, fit_weights


@pytest.fixture(scope="module")
def two(world):
    return bb.forecast_groups({name: world.groups[name] for name in ("wood", "cave")})


@pytest.mark.parametrize("cost", [1, 2.5, 3.5, 12])
def test_a_split_is_nearly_the_best_that_the_budget_buys(world, two, cost):
    plan = two.allocate(600, costs={"wood": cost})
    assert 600 - 1 < plan.units["wood"] * cost + plan.units["cave"] <= 600
    others = [{"wood": m, "cave": int(600 - m * cost)} for m in range(0, int(600 / cost) + 1, 5)]
    assert world.new_to_study(plan.units) > 0.95 * max(map(world.new_to_study, others))
    gain = plan.figures()["gain"]
    assert (
        gain["low"]
        <= world.new_to_study(plan.units) - world.new_to_study(plan.even)
        <= gain["high"]
    )


def test_a_budget_is_not_staked_on_one_of_many_alike_groups(world):
    units = np.random.default_rng(0).random((300, 400)) < world.chances["wood"][:400] / 4
    data = bb.Incidence.from_matrix(units)
    joint = bb.forecast_groups({at: data.take(range(at, 300, 60)) for at in range(60)})
    assert max(joint.allocate(30).units.values()) <= 11


def test_budgets_at_the_edges(two):
    assert two.allocate(0).units == {"wood": 0, "cave": 0}
    assert two.allocate(3, {"wood": 4, "cave": 5}).units == {"wood": 0, "cave": 0}
    assert sum(two.allocate(0.3, {"wood": 0.1, "cave": 0.1}).units.values()) == 3
    assert sum(two.allocate(10**9).units.values()) == 10**9
    for budget, costs, words in (
        (-1, None, "0 or more"),
        (5, {"wood": 0}, "positive"),
        (5, {"bog": 1}, "no group"),
    ):
        with pytest.raises(bb.InputError, match=words):
            two.allocate(budget, costs)


def test_classes_are_sure_only_where_groups_differ(world):
    land, cave = (world.joint.classify(world.draw(name, 100)) for name in ("wood", "cave"))
    assert land.shape == (100, 5)
    assert land.sum(axis=1) == pytest.approx(1)
    assert cave[:, 4].mean() > 0.95
    assert land[:, 4].max() < 0.05
    # The wood and the copse are one population, so nothing beats their shares of the units.
    share = land[:, 0] / land[:, :2].sum(axis=1)
    assert -np.mean(5 / 8 * np.log(share) + 3 / 8 * np.log1p(-share)) < 0.662 + 0.1


def test_units_may_be_empty_or_wholly_new(two):
    for unit in ([], ["never seen"], bb.Incidence.from_matrix(np.zeros((1, 3)))):
        assert two.classify(unit).sum() == pytest.approx(1)
    with pytest.raises(bb.InputError, match="list of labels"):
        two.classify("oak")


def test_numbered_columns_are_not_taken_for_new_features():
    counts = {"bog": {"sedge": 9, "moss": 1}, "wood": {"oak": 8, "moss": 2}}
    joint = bb.forecast_groups({k: bb.Incidence.from_counts(v, 10) for k, v in counts.items()})
    assert joint.classify(["oak"])[0, 1] > 0.9
    for units in (np.eye(3), [[1, 0, 1]]):
        with pytest.raises(bb.InputError, match="Label them alike"):
            joint.classify(units)


def test_the_weights_are_those_of_a_logistic_regression():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(300, 2, len(_PRIOR_SD)))
    groups = (scores[..., 0] + rng.gumbel(size=(300, 2))).argmax(axis=1)
    peer = LogisticRegression(fit_intercept=False, tol=1e-9)
    peer.fit((scores[:, 1] - scores[:, 0]) * _PRIOR_SD, groups)
    found = fit_weights(scores, groups, np.zeros(len(_PRIOR_SD)))
    assert found == pytest.approx(peer.coef_[0] * _PRIOR_SD, abs=0.005)
