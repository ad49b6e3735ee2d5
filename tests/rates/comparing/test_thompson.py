import numpy as np
import pytest
from scipy import stats

from betabern import Beta, InputError, compare, thompson_sample

PICKS = 100_000


def picks_fit(picks, arms):
    counts = np.bincount(picks, minlength=len(arms))
    return stats.chisquare(counts, len(picks) * compare(arms).prob_best).pvalue > 1e-6


@pytest.mark.parametrize(
    "arms",
    [
        Beta([0.001] * 3, 10),
        Beta(10, [0.001, 0.002, 0.003]),
        Beta([0.5, 3, 30], [2, 9, 70]),
        Beta([31, 40, 3e7], [70, 62, 5e7]),
    ],
    ids=repr,
)
def test_each_arm_is_picked_with_its_chance_of_being_best(arms):
    assert picks_fit(thompson_sample(arms, PICKS, rng=0), arms)


def test_plain_draws_tie_and_fail_that_test():
    arms = Beta([0.001] * 3, 10)
    assert not picks_fit(arms.sample(PICKS, rng=0).argmax(axis=1), arms)


def test_one_pick_a_batch_and_several_bandits():
    assert thompson_sample([Beta(1, 1e6), Beta(1e6, 1)], rng=0) == 1
    assert np.isscalar(thompson_sample(Beta([1, 1], 1)))
    bandits = Beta([[1, 1e6, 1], [1e6, 1, 1]], 1e3)
    assert thompson_sample(bandits).tolist() == [1, 0]
    assert thompson_sample(bandits, (4, 5)).shape == (4, 5, 2)
    assert thompson_sample(bandits, 0).shape == (0, 2)


def test_the_seed_decides():
    arms = Beta([2, 2, 2], 5)
    assert thompson_sample(arms, 50, rng=3).tolist() == thompson_sample(arms, 50, rng=3).tolist()
    assert thompson_sample(arms, 50, rng=3).tolist() != thompson_sample(arms, 50, rng=4).tolist()


@pytest.mark.parametrize("arms", [Beta(1, 1), [], [0.2, 0.3], None])
def test_bad_arms(arms):
    with pytest.raises(InputError, match="one element an arm"):
        thompson_sample(arms)
