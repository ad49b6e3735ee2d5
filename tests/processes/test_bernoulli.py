import math
import pickle
from itertools import compress, product

import mpmath
import numpy as np
import pytest
from scipy import stats

from betabern import BernoulliProcess, InputError, Measure
from tests.processes.laws import agrees, counts_agree, points_agree

ATOMS = {"red": 0.3, 0.25: 0.9, (1, 2): 0.01, "never": 0, "always": 1}


def subsets():
    """Each set of atoms, with its probability."""
    return {
        frozenset(compress(ATOMS, shown)): math.prod(
            p if present else 1 - p for p, present in zip(ATOMS.values(), shown, strict=True)
        )
        for shown in product([False, True], repeat=len(ATOMS))
    }


def test_a_discrete_hazard_by_enumeration():
    process, law = BernoulliProcess(Measure(atoms=ATOMS)), subsets()
    assert np.exp(process.log_probability(law)) == pytest.approx(list(law.values()), abs=1e-15)
    sizes = np.bincount([len(shown) for shown in law], list(law.values()))
    assert process.count_distribution().pmf(range(6)) == pytest.approx(sizes, abs=1e-15)
    draws = process.sample(20_000, rng=0)
    assert agrees([frozenset(compress(draws.features, row)) for row in draws.matrix.toarray()], law)


def test_units_are_independent_to_the_last():
    process = BernoulliProcess(Measure(atoms=dict.fromkeys(range(20_000), 0.3)))
    columns = process.sample(5, rng=0).matrix.toarray().T
    law = {c: 0.3 ** sum(c) * 0.7 ** (5 - sum(c)) / (1 - 0.7**5) for c in product([0, 1], repeat=5)}
    del law[0, 0, 0, 0, 0]
    assert agrees(list(map(tuple, columns)), law)


@pytest.mark.parametrize("region", [None, (0, 0.5), {"red", "always"}])
@pytest.mark.parametrize("atoms", [{}, ATOMS])
def test_counts_follow_their_law(region, atoms):
    process = BernoulliProcess(Measure(3, stats.norm(), atoms))
    law = process.count_distribution(region)
    assert law.mean() == pytest.approx(process.hazard(region))
    assert counts_agree(process.sample(4000, rng=1).count(region), law)


def test_continuous_points_never_come_again():
    draws = BernoulliProcess(Measure(3, stats.expon())).sample(1000, rng=0)
    assert draws.n_features == draws.n_presences
    assert points_agree(draws.features, stats.expon.cdf)


def test_points_that_round_to_one_double_stay_apart():
    draws = BernoulliProcess(Measure(500, stats.beta(0.001, 0.001))).sample(2, rng=0)
    assert len(set(draws.features)) == draws.n_presences
    assert 0 <= min(draws.features) <= max(draws.features) <= 1


def test_far_tails_of_a_mixed_count_keep_their_digits():
    law = BernoulliProcess(Measure(2, atoms=dict.fromkeys(range(200), 0.25))).count_distribution()

    def exact(k):
        terms = (
            mpmath.binomial(200, j) * mpmath.mpf(3) ** (200 - j) * 2 ** (k - j) / mpmath.fac(k - j)
            for j in range(min(k, 200) + 1)
        )
        return float(mpmath.fsum(terms) / mpmath.mpf(4) ** 200 / mpmath.e**2)

    for k in (0, 52, 210):
        assert law.pmf(k) == pytest.approx(exact(k), rel=1e-11, abs=0)
    assert law.sf(190) == pytest.approx(sum(map(exact, range(191, 215))), rel=1e-9, abs=0)
    assert law.cdf(1.5) == pytest.approx(exact(0) + exact(1), rel=1e-11, abs=0)
    assert law.var() == pytest.approx(2 + 200 * 0.25 * 0.75)
    assert law.cdf(law.median() - 1) < 0.5 <= law.cdf(law.median())


def test_the_density_of_a_mixed_unit():
    process = BernoulliProcess(Measure(3, stats.uniform(0, 2), {"red": 0.3}))
    expected = [math.exp(-3) * value for value in (0.7, 0.3 * 1.5**2, 0, 0)]
    units = [set(), {"red", 0.5, 1.5}, {2.5}, {"blue"}]
    assert np.exp(process.log_probability(units)) == pytest.approx(expected)


def test_nothing_to_draw():
    assert BernoulliProcess(Measure()).sample(3, rng=0).count().tolist() == [0, 0, 0]
    assert BernoulliProcess(Measure(2, atoms=ATOMS)).sample(0, rng=0).n_units == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BernoulliProcess(Measure(atoms={"red": 1.5})), "'red' is 1.5, but .* at most 1"),
        (lambda: BernoulliProcess({"red": 0.5}), "must be a Measure"),
        (lambda: BernoulliProcess(Measure(1)).sample(-1), "n_units is -1"),
        (lambda: BernoulliProcess(Measure(1e9)).sample(10), "draws at most 200,000,000"),
        (lambda: BernoulliProcess(Measure(1)).log_probability([[0, 1]]), "Incidence.from_matrix"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_count_law_takes_arguments_as_a_frozen_scipy_distribution_does():
    law = BernoulliProcess(Measure(atoms=dict.fromkeys(range(80), 0.2))).count_distribution()
    law, same = pickle.loads(pickle.dumps(law)), stats.binom(80, 0.2)
    assert law.rvs(3, random_state=0).shape == (3,)
    np.testing.assert_allclose(law.stats("mvsk"), same.stats("mvsk"), rtol=1e-10)
    far = law.isf(1e-20)
    assert same.sf(far) <= 1e-20 < same.sf(far - 1)
