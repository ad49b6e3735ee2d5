"""Groups too small to forecast or to compare."""

import numpy as np
import pytest

import betabern as bb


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
    assert "borrowed from the other groups" in repr(result)
    (row,) = result.to_dict()["groups"]["one"]["borrowed"][:1]
    assert row["median"] == result.new_to("one", row["more"]).median() > row["study_median"]


def test_a_thin_group_does_not_spoil_equal_coverage(pool):
    rich = bb.Incidence.from_matrix(np.random.default_rng(0).random((20, 100)) < 0.6)
    groups = {"rich": rich, "pool": pool[1], "thin": bb.Incidence.from_matrix(np.eye(6))}
    rows = [r for r in bb.forecast_groups(groups).comparison.records() if r["equal"] == "coverage"]
    assert [row["group"] for row in rows] == ["rich", "pool"]
    assert rows[0]["coverage"] == pytest.approx(rows[1]["coverage"])
