import math
import pickle
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from betabern import BernoulliProcess, BetaProcess, Incidence, InputError, Measure
from tests.processes.laws import agrees, counts_agree, mean_agrees, points_agree


def stepped(location):
    return 0.5 if location == "red" or location < 0.5 else 6


PARAMETERS = [(2, 0), (-0.3, 0.6), (3, -1.5), (stepped, 0.3)]


def pattern_rate(n, y, c, sigma):
    """∫ pʸ (1−p)ⁿ⁻ʸ ν(dp), straight from the intensity."""
    if callable(c):
        return (pattern_rate(n, y, c(0), sigma) + pattern_rate(n, y, c(1), sigma)) / 2
    return special.beta(y - sigma, n - y + c + sigma) / special.beta(1 - sigma, c + sigma)


def patterns(n):
    return [column for column in product([1, 0], repeat=n) if any(column)]


def columns_of(draws):
    return [tuple(column) for column in draws.matrix.toarray().T.astype(int).tolist()]


def follows_the_buffet(sampler, c, sigma, mass=4000, n=3):
    """Each column's number of features is an independent Poisson count, so one big draw will do."""
    columns = columns_of(sampler(BetaProcess(c, Measure(mass), sigma), n))
    rates = {column: mass * pattern_rate(n, sum(column), c, sigma) for column in patterns(n)}
    total = sum(rates.values())
    in_number = abs(len(columns) - total) < 4.5 * total**0.5
    return in_number and agrees(columns, {column: rate / total for column, rate in rates.items()})


def buffet(process, n):
    return process.sample_incidence(n, rng=0)


def hazard_then_units(process, n):
    return BernoulliProcess(process.sample(n_atoms=3000, rng=0)).sample(n, rng=1)


def one_unit_at_a_time(process, n):
    rng, units = np.random.default_rng(0), []
    for _ in range(n):
        units.append(set(process.predictive().sample(rng=rng).features))
        process = process.update(units[-1:])
    return BetaProcess.left_ordered(units)


@pytest.mark.parametrize("sampler", [buffet, hazard_then_units, one_unit_at_a_time])
@pytest.mark.parametrize(("c", "sigma"), PARAMETERS)
def test_every_way_to_draw_has_one_law(sampler, c, sigma):
    assert follows_the_buffet(sampler, c, sigma)


def one_predictive_for_all(process, n):
    return process.predictive().sample(n, rng=0)


def concentration_off_by_a_half(process, n):
    return buffet(BetaProcess(process.concentration + 0.5, process.base), n)


def remainder_dropped(process, n):
    atoms = process.sample(n_atoms=15_000, rng=0).atoms
    return BernoulliProcess(Measure(atoms=atoms)).sample(n, rng=1)


@pytest.mark.parametrize(
    "sampler", [one_predictive_for_all, concentration_off_by_a_half, remainder_dropped]
)
def test_wrong_samplers_fail(sampler):
    assert not follows_the_buffet(sampler, 2, 0)


@pytest.mark.parametrize(("c", "sigma"), PARAMETERS[:3])
def test_left_ordered_classes_by_enumeration(c, sigma):
    process, law = BetaProcess(c, Measure(0.4), sigma), {}
    for size in range(8):
        for columns in combinations_with_replacement(patterns(2), size):
            draws = Incidence.from_matrix(np.array(columns).reshape(size, 2).T)
            law[columns] = math.exp(process.log_probability(draws, "left_ordered"))
            expected = math.prod(
                stats.poisson.pmf(columns.count(h), 0.4 * pattern_rate(2, sum(h), c, sigma))
                for h in patterns(2)
            )
            assert law[columns] == pytest.approx(expected, rel=1e-11)
    assert sum(law.values()) == pytest.approx(1, abs=1e-5)
    rng = np.random.default_rng(0)
    drawn = [process.left_ordered(process.sample_incidence(2, rng)) for _ in range(400)]
    assert agrees([tuple(columns_of(draws)) for draws in drawn], law)


@pytest.mark.parametrize(("c", "sigma"), PARAMETERS)
def test_the_matrix_with_its_columns_in_random_order(c, sigma):
    draws = Incidence.from_matrix([[1, 1, 0], [1, 0, 0], [0, 0, 1]])
    rates = [2 * pattern_rate(3, y, c, sigma) for y in (1, 2, 3)]
    expected = math.exp(-np.dot([3, 3, 1], rates)) * rates[0] ** 2 * rates[1] / 6
    process = BetaProcess(c, Measure(2), sigma)
    assert process.log_probability(draws) == pytest.approx(math.log(expected), rel=1e-10)


@pytest.mark.parametrize(("c", "sigma"), [(2, 0), (0.3, 0.6), (3, -1.5), (stepped, 0.3)])
def test_the_joint_density_is_the_product_of_predictives(c, sigma):
    prior = BetaProcess(c, Measure(3, stats.norm(), {"red": 0.3, 2: 1, 3: 0}), sigma)
    draws, process, chained = prior.sample_incidence(5, rng=0), prior, 0
    for unit in range(5):
        chained += process.predictive().log_probability(draws.take(unit))[0]
        process = process.update(draws.take(unit))
    assert prior.log_probability(draws, "locations") == pytest.approx(chained, rel=1e-9)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(-3, 0.95), st.floats(0.01, 50), st.integers(0, 8), st.booleans())
def test_updating_in_batches_equals_updating_at_once(sigma, above, cut, varies):
    c = max(-sigma, 0) + above
    prior = BetaProcess((lambda x: c + x) if varies else c, Measure(4, atoms={2: 0.3}), sigma)
    draws = prior.sample_incidence(8, rng=cut)
    whole = prior.update(draws)
    parts = prior.update(draws.take(range(cut))).update(draws.take(range(cut, 8)))
    assert dict(parts.base.atoms) == pytest.approx(dict(whole.base.atoms), rel=1e-12)
    assert parts.base((0, 0.3)) == pytest.approx(whole.base((0, 0.3)), rel=1e-12)
    assert (parts.concentration(0.5) - 0.5 if varies else parts.concentration) == pytest.approx(
        c + 8
    )


def test_the_conjugate_update():
    prior = BetaProcess(2, Measure(5, atoms={"red": 0.3, "blue": 0.5, "no": 0, "yes": 1}), 0.5)
    posterior = prior.update(Incidence.from_counts({"red": 2, "oak": 1, "yes": 2}, n_units=2))
    assert posterior.concentration == 4
    assert posterior.base.mass == pytest.approx(5 * 2.5 * 3.5 / (3 * 4))
    weights = {"red": 2.6 / 4, "blue": 1 / 4, "no": 0, "yes": 1, "oak": 0.5 / 4}
    assert dict(posterior.base.atoms) == pytest.approx(weights)


def test_a_function_of_location_reweights_the_posterior():
    posterior = BetaProcess(lambda x: 1 + 9 * x, Measure(500)).update([set()] * 4)

    def share(high):
        return integrate.quad(lambda x: (1 + 9 * x) / (5 + 9 * x), 0, high)[0]

    assert posterior.base.mass == pytest.approx(500 * share(1), rel=1e-10)
    points = posterior.predictive().sample(4, rng=0).features
    assert points_agree(points, np.vectorize(lambda x: share(x) / share(1)))


def test_atoms_of_the_base_get_beta_weights():
    atoms = {**dict.fromkeys(range(3000), 0.3), "no": 0, "yes": 1}
    process = BetaProcess(4, Measure(atoms=atoms))
    hazard = process.sample(rng=0)
    assert (hazard.mass, hazard.atoms["no"], hazard.atoms["yes"]) == (0, 0, 1)
    assert points_agree(hazard.weights[:3000], stats.beta(1.2, 2.8).cdf)
    draws = process.sample_incidence(6, rng=0)
    counts = dict(zip(draws.features, draws.counts, strict=True))
    assert counts_agree([counts.get(k, 0) for k in range(3000)], stats.betabinom(6, 1.2, 2.8))
    assert (counts["yes"], "no" in counts) == (6, False)


@pytest.mark.parametrize(("c", "sigma"), PARAMETERS[:3])
@pytest.mark.parametrize("n_atoms", [0, 3])
def test_a_truncated_hazard_keeps_its_expected_size(c, sigma, n_atoms):
    process, rng = BetaProcess(c, Measure(4), sigma), np.random.default_rng(0)
    hazards = [process.sample(n_atoms, rng) for _ in range(400 if n_atoms else 1)]
    assert max(len(hazard.atoms) for hazard in hazards) == n_atoms
    totals = [hazard.total for hazard in hazards]
    assert mean_agrees(totals, 4) if n_atoms else totals == [pytest.approx(4)]


def has_the_spectrum_of_the_buffet(draws, c, sigma, mass):
    """The numbers of features seen r times are independent Poisson counts."""
    n = draws.n_units
    rates = {r: mass * special.comb(n, r) * pattern_rate(n, r, c, sigma) for r in range(1, n + 1)}
    total = sum(rates.values())
    in_number = abs(draws.n_features - total) < 4.5 * total**0.5
    return in_number and agrees(draws.counts.tolist(), {r: q / total for r, q in rates.items()})


@pytest.mark.parametrize(
    ("c", "sigma"), [(10, 0), (10, 0.5), (-0.3, 0.9), (30, -1), (stepped, 0.3)]
)
@pytest.mark.parametrize("n_atoms", [None, 0, 75, 1000])
def test_a_sampled_hazard_gives_the_buffet_however_few_atoms_it_lists(c, sigma, n_atoms):
    hazard = BetaProcess(c, Measure(50), sigma).sample(n_atoms, rng=0)
    draws = BernoulliProcess(hazard).sample(1000, rng=0)
    assert has_the_spectrum_of_the_buffet(draws, c, sigma, 50)


def test_a_remainder_that_units_cannot_share_fails():
    hazard = BetaProcess(10, Measure(50)).sample(1000, rng=0)
    draws = BernoulliProcess(Measure(hazard.mass, atoms=hazard.atoms)).sample(1000, rng=0)
    assert not has_the_spectrum_of_the_buffet(draws, 10, 0, 50)


@pytest.mark.parametrize(("c", "sigma", "n_atoms"), [(10, 0, 0), (2, 0.8, 300), (30, -1, 5)])
def test_separate_draws_from_a_hazard_share_its_unlisted_atoms(c, sigma, n_atoms):
    process = BernoulliProcess(BetaProcess(c, Measure(50), sigma).sample(n_atoms, rng=0))
    parts = [process.sample(100, seed) for seed in range(10)]
    units = [{part.features[k] for k in row} for part in parts for row in part.matrix.tolil().rows]
    assert has_the_spectrum_of_the_buffet(BetaProcess.left_ordered(units), c, sigma, 50)


def test_a_seed_repeats_its_draw_from_a_hazard():
    process = BernoulliProcess(BetaProcess(2, Measure(5), 0.5).sample(3, rng=0))
    _, first, other, again = (process.sample(20, seed) for seed in (0, 1, 2, 1))
    assert first.features == again.features != other.features
    assert (first.matrix != again.matrix).nnz == 0


def test_scaling_a_hazard_thins_its_unlisted_atoms():
    hazard = 0.5 * BetaProcess(2, Measure(4000)).sample(0, rng=0)
    columns = columns_of(BernoulliProcess(hazard).sample(2, rng=1))
    both = 4000 / 4 * pattern_rate(2, 2, 2, 0)
    for column, mean in {(1, 1): both, (1, 0): 2000 - both, (0, 1): 2000 - both}.items():
        assert abs(columns.count(column) - mean) < 4.5 * mean**0.5


def test_a_negative_discount_has_finitely_many_atoms():
    hazard = BetaProcess(3, Measure(1000), -1.5).sample(10**6, rng=0)
    assert abs(len(hazard.atoms) - 2000) < 4.5 * 2000**0.5
    assert points_agree(hazard.weights, stats.beta(1.5, 1.5).cdf)
    assert hazard.mass == 0


@pytest.mark.parametrize(
    ("c", "mass", "sigma"),
    [*product([1e-9, 1, 1e9], [1e-9, 1, 1e9], [0, 0.999]), (60, 5, -50), (1, 5, -1e-9)],
)
def test_extreme_parameters_give_a_hazard(c, mass, sigma):
    hazard = BetaProcess(c, Measure(mass), sigma).sample(100, rng=0)
    assert len(hazard.atoms) <= 100
    assert 0 <= hazard.mass <= mass * (1 + 1e-12)
    assert np.all((hazard.weights >= 0) & (hazard.weights <= 1))


def test_a_concentration_with_a_huge_peak_still_stops():
    hazard = BetaProcess(lambda x: x**-2, Measure(1)).sample(20, rng=0)
    assert 0 < len(hazard.atoms) <= 20
    assert 0 < hazard.mass < 1


@pytest.mark.parametrize("source", [stats.uniform(), stats.multivariate_normal([0, 0])])
def test_one_seed_used_twice_merges_no_features(source):
    prior = BetaProcess(2, Measure(50, source))
    posterior = prior.update(prior.sample_incidence(1, rng=0))
    assert len(posterior.sample(200, rng=0).atoms) == len(posterior.base.atoms) + 200
    later = posterior.sample_incidence(5, rng=0)
    assert len(set(later.features)) == later.n_features


def test_the_left_ordered_form_keeps_labels():
    matrix = [[0, 1, 1, 0], [1, 0, 1, 0], [0, 1, 0, 1]]
    ordered = BetaProcess.left_ordered(Incidence.from_matrix(matrix, features=list("abcd")))
    assert ordered.features == list("cbad")
    assert columns_of(ordered) == [(1, 1, 0), (1, 0, 1), (0, 1, 0), (0, 0, 1)]


def test_a_posterior_pickles():
    posterior = BetaProcess(stepped, Measure(3)).update([{0.2}])
    assert pickle.loads(pickle.dumps(posterior)).base.total == posterior.base.total


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BetaProcess(0, Measure(1)), "concentration is 0, but .* minus the discount, 0"),
        (lambda: BetaProcess(1, Measure(1), -2), "concentration is 1, but .* discount, 2"),
        (lambda: BetaProcess(np.nan, Measure(1)), "concentration is nan"),
        (lambda: BetaProcess(1, Measure(1), 1), "discount is 1, but .* below 1"),
        (lambda: BetaProcess(1, Measure(atoms={"red": 1.5})), "'red' is 1.5"),
        (lambda: BetaProcess(-0.1, Measure(atoms={"red": 0.5}), 0.5), "above 0 at an atom"),
        (lambda: BetaProcess(lambda x: x - 0.5, Measure(1)), "concentration at 1e-13 is -0.49"),
        (lambda: BetaProcess(lambda x: x + 1, Measure(atoms={"red": 1})), "failed at 'red'"),
        (lambda: BetaProcess(1, Measure(atoms={"red": 0})).update([{"red"}]), "contradict"),
        (lambda: BetaProcess(1, Measure()).update([{"red"}]), "no atom there"),
        (lambda: BetaProcess(1, Measure(1)).sample_incidence(10**12), "draws at most"),
        (lambda: BetaProcess(1, Measure(1)).log_probability([], "lof"), "form is 'lof'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
