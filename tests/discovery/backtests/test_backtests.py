"""Splits and their scores."""

import numpy as np
import pytest

import betabern as bb
from betabern.discovery.backtests.scoring import ordered_splits, random_splits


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
