import math
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import stats

from betabern import BinomialProcess, InputError, Measure
from tests.processes.laws import agrees, counts_agree

CASES = [
    (stats.norm(), (0, np.inf), 0.5),
    (stats.Normal(), (-np.inf, 0), 0.5),
    (stats.binom(2, 0.5), (1, 2), 0.75),
    (stats.binom(2, 0.5), {0, 2, "red"}, 0.5),
    (stats.multivariate_normal([0, 0]), ((0, 0), (np.inf, np.inf)), 0.25),
    (Measure(2, atoms={"red": 1, 0.25: 1}), (0, 0.5), 0.5),
    (Measure(atoms={"red": 3, "blue": 1}), "red", 0.75),
]


@pytest.mark.parametrize(("distribution", "region", "chance"), CASES)
def test_counts_are_binomial(distribution, region, chance):
    process = BinomialProcess(6, distribution)
    law = process.count_distribution(region)
    assert law.pmf(range(7)) == pytest.approx(stats.binom.pmf(range(7), 6, chance), rel=1e-3)
    assert counts_agree(process.sample(3000, rng=0).count(region), law)


@pytest.mark.parametrize("distribution", [stats.binom(2, 0.3), Measure(atoms={0: 1, 1: 2, 2: 4})])
def test_multisets_by_enumeration(distribution):
    process = BinomialProcess(3, distribution)
    law = {
        points: math.exp(process.log_probability(points))
        for points in combinations_with_replacement(range(3), 3)
    }
    assert sum(law.values()) == pytest.approx(1, rel=1e-12)
    draws = process.sample(3000, rng=0)
    outcomes = [tuple(sorted(draw)) for draw in draws]
    assert agrees(outcomes, law)
    assert np.exp(process.log_probability(draws)) == pytest.approx([law[o] for o in outcomes])


def test_the_density_of_continuous_points():
    process = BinomialProcess(2, stats.multivariate_normal([0, 0]))
    assert process.log_probability([(0, 0), (1, 0)]) == pytest.approx(
        math.log(2 / (2 * math.pi) ** 2) - 0.5
    )


@pytest.mark.parametrize("n", [0, 1, 4])
def test_points_as_arrays(n):
    assert np.asarray(BinomialProcess(n).sample(3, rng=0)).shape == (3, n)
    points = BinomialProcess(n, stats.multivariate_normal([0, 0])).sample(rng=0)
    assert (len(points), np.asarray(points).size, points.count()) == (n, 2 * n, n)


def test_points_keep_their_multiplicity():
    points = BinomialProcess(5, Measure(atoms={"red": 1})).sample(rng=0)
    assert points.to_measure().atoms == {"red": 5}
    assert points[0] == "red"


def test_bad_input():
    with pytest.raises(InputError, match=r"n is 2\.5"):
        BinomialProcess(2.5)
    with pytest.raises(InputError, match="total of the distribution is 0"):
        BinomialProcess(2, Measure())
    with pytest.raises(InputError, match="has 1 points, but it must have n, 2"):
        BinomialProcess(2).log_probability([0.5])
