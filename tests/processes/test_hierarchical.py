import math
from collections import Counter
from itertools import combinations_with_replacement, product

import mpmath
import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy import special, stats

from betabern import BernoulliProcess, BetaProcess, InputError, Measure
from betabern.processes.hierarchical import HierarchicalBetaProcess
from tests.processes.laws import agrees

LEVELS = {"bog": 0.7, "wood": 5}
SIZES = {"bog": 3, "wood": 2}
PARAMETERS = [(2, 0), (-0.3, 0.6), (3, -1.5), (0.01, 0.999)]


def stepped(location):
    return 0.5 if location == "red" or location < 0.5 else 6


def chance_of(column, sizes):
    """The chance of a column given its shared weight b, from each group's urn: a polynomial."""
    chance, cells = Polynomial([1]), iter(column)
    for group, n in sizes.items():
        c, shown = LEVELS[group], 0
        for unit in range(n):
            present = Polynomial([shown, c]) / (c + unit)
            cell = next(cells)
            chance, shown = chance * (present if cell else 1 - present), shown + cell
    return chance


def column_rate(column, sizes, c, sigma):
    """The mean number of such columns for each unit of mass, from the moments of the intensity."""
    if callable(c):
        return np.mean([column_rate(column, sizes, c(x), sigma) for x in (0, 1)])
    terms = chance_of(column, sizes).coef[1:]
    moments = special.beta(np.arange(1, len(terms) + 1) - sigma, c + sigma)
    return terms @ moments / special.beta(1 - sigma, c + sigma)


def patterns(sizes):
    return [column for column in product([1, 0], repeat=sum(sizes.values())) if any(column)]


def as_draws(columns, sizes):
    units = iter(range(sum(sizes.values())))
    return {
        group: [
            {k for k, column in enumerate(columns) if column[u]}
            for _, u in zip(range(n), units, strict=False)
        ]
        for group, n in sizes.items()
    }


def columns_of(draws):
    features = dict.fromkeys(feature for data in draws.values() for feature in data.features)
    shown = [
        dict(zip(d.features, d.matrix.toarray().T.tolist(), strict=True)) for d in draws.values()
    ]
    sizes = [data.n_units for data in draws.values()]
    return [
        tuple(
            int(cell) for own, n in zip(shown, sizes, strict=True) for cell in own.get(f, [0] * n)
        )
        for f in features
    ]


def hierarchy(c, sigma, base, levels=LEVELS):
    return HierarchicalBetaProcess(BetaProcess(c, base, sigma), concentrations=levels)


def follows_the_law(draws, c, sigma, mass):
    columns = columns_of(draws)
    rates = {column: mass * column_rate(column, SIZES, c, sigma) for column in patterns(SIZES)}
    total = sum(rates.values())
    in_number = abs(len(columns) - total) < 4.5 * total**0.5
    return in_number and agrees(columns, {column: rate / total for column, rate in rates.items()})


@pytest.mark.parametrize(("c", "sigma"), [*PARAMETERS, (stepped, 0.3)])
def test_units_follow_the_law(c, sigma):
    draws = hierarchy(c, sigma, Measure(3000)).sample_incidence(SIZES, rng=0)
    assert follows_the_law(draws, c, sigma, 3000)


@pytest.mark.parametrize(
    ("c", "sigma", "n_atoms"), [(2, 0, None), (3, -1.5, 0), (2, 0.8, 2000), (stepped, 0.3, 100)]
)
def test_hazards_and_then_units_follow_the_law(c, sigma, n_atoms):
    rng = np.random.default_rng(1)
    hazards = hierarchy(c, sigma, Measure(1500)).sample(n_atoms, rng)
    draws = {group: BernoulliProcess(hazards[group]).sample(n, rng) for group, n in SIZES.items()}
    assert follows_the_law(draws, c, sigma, 1500)


def test_groups_share_unlisted_atoms_in_separate_draws_with_one_seed():
    process = hierarchy(2, 0.8, Measure(5), {"bog": 2000, "wood": 2000})
    expected = process.sample_incidence(4000, rng=0).values()
    bog, wood = (
        {feature for seed in (0, 1) for feature in BernoulliProcess(h).sample(2000, seed).features}
        for h in process.sample(10, rng=0).values()
    )
    one, other = (set(data.features) for data in expected)
    for drawn, law in ((bog & wood, one & other), (bog - wood, one - other)):
        assert abs(len(drawn) - len(law)) < 4.5 * (2 * len(law)) ** 0.5


def test_wrong_concentrations_fail():
    draws = hierarchy(2, 0, Measure(3000), {"bog": 1.2, "wood": 5}).sample_incidence(SIZES, rng=0)
    assert not follows_the_law(draws, 2, 0, 3000)


@pytest.mark.parametrize(("c", "sigma"), PARAMETERS)
def test_log_probability_by_enumeration(c, sigma):
    sizes, total = {"bog": 2, "wood": 1}, 0
    process = hierarchy(c, sigma, Measure(0.01))
    means = {column: 0.01 * column_rate(column, sizes, c, sigma) for column in patterns(sizes)}
    for size in range(3):
        for columns in combinations_with_replacement(means, size):
            expected = stats.poisson.pmf(
                [columns.count(h) for h in means], [*means.values()]
            ).prod()
            chance = math.exp(process.log_probability(as_draws(columns, sizes), "left_ordered"))
            assert chance == pytest.approx(expected, rel=1e-9)
            total += chance
    assert total == pytest.approx(1, abs=1e-5)


def test_an_atom_by_enumeration():
    process = hierarchy(4, 0, Measure(atoms={0: 0.3, "yes": 1}))
    law, moments = {}, special.beta(1.2 + np.arange(6), 2.8) / special.beta(1.2, 2.8)
    for column in product([1, 0], repeat=5):
        law[column] = chance_of(column, SIZES).coef @ moments
        draws = as_draws([column], SIZES)
        assert process.log_probability(draws) == -math.inf
        draws = {group: [unit | {"yes"} for unit in units] for group, units in draws.items()}
        assert math.exp(process.log_probability(draws)) == pytest.approx(law[column], rel=1e-9)
    atoms = {**dict.fromkeys(range(4000), 0.3), "yes": 1}
    drawn = Counter(columns_of(hierarchy(4, 0, Measure(atoms=atoms)).sample_incidence(SIZES, 0)))
    drawn.update({(1,) * 5: -1, (0,) * 5: 4001 - drawn.total()})
    assert agrees(list(drawn.elements()), law)


@pytest.mark.parametrize(("c", "sigma"), [(2, 0), (0.3, 0.6), (3, -1.5), (stepped, 0.3)])
def test_the_joint_density_is_the_product_of_predictives(c, sigma):
    process = hierarchy(c, sigma, Measure(3, atoms={"red": 0.3, 2: 1, 3: 0}))
    draws, given, chained = process.sample_incidence(2, rng=0), {}, 0
    for unit, group in product(range(2), LEVELS):
        chained += process.predictive(group, given).log_probability(draws[group].take(unit))[0]
        given[group] = draws[group].take(range(unit + 1))
    assert process.log_probability(draws, "locations") == pytest.approx(chained, rel=1e-8)


def test_a_function_of_location_in_the_matrix_form():
    column = (1, 0, 1, 0, 1)
    rates = {h: 2 * column_rate(h, SIZES, stepped, 0.3) for h in patterns(SIZES)}
    found = hierarchy(stepped, 0.3, Measure(2)).log_probability(as_draws([column], SIZES))
    assert found == pytest.approx(math.log(rates[column]) - sum(rates.values()), rel=1e-8)


def test_many_units_against_mpmath():
    n, shown, levels = 2000, {"bog": 700, "wood": 3}, {"bog": 300, "wood": 4000}

    def density(b):
        chances = (
            mpmath.rf(c * b, shown[g]) * mpmath.rf(c - c * b, n - shown[g]) / mpmath.rf(c, n)
            for g, c in levels.items()
        )
        return b**-1.5 * (1 - b) ** 1.5 * mpmath.fprod(chances)

    grid = [mpmath.exp(-k / 10) for k in range(10, 200)]  # even in ln b, so db is b times the step
    mean = float(np.average(grid, weights=[b * density(b) for b in grid]))
    given = {group: [{0.5}] * y + [set()] * (n - y) for group, y in shown.items()}
    hazard = hierarchy(2, 0.5, Measure(1), levels).predictive("wood", given).hazard
    assert hazard.atoms[0.5] == pytest.approx((4000 * mean + 3) / 6000, rel=1e-9)


def test_groups_that_keep_to_the_shared_hazard_are_one_buffet():
    shared = BetaProcess(2, Measure(5), 0.3)
    draws = shared.sample_incidence(20, rng=0)
    groups = {"bog": draws.take(range(8)), "wood": draws.take(range(8, 20))}
    process = HierarchicalBetaProcess(shared, dict.fromkeys(groups, 1e9))
    assert process.log_probability(groups) == pytest.approx(shared.log_probability(draws), rel=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: HierarchicalBetaProcess(Measure(1), LEVELS), "must be a BetaProcess"),
        (lambda p: HierarchicalBetaProcess(p.process, {}), "each group a number"),
        (lambda p: HierarchicalBetaProcess(p.process, {"bog": 0}), "'bog' is 0"),
        (lambda p: p.sample_incidence({"fen": 3}), "no group 'fen'"),
        (lambda p: p.sample_incidence(10**12), "draws at most"),
        (lambda p: p.predictive("fen"), "no group 'fen'"),
        (lambda p: p.predictive("bog", {"wood": [{"no"}]}), "contradict"),
        (lambda p: p.log_probability([{0.5}]), "by the name of their group"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(hierarchy(2, 0, Measure(1, atoms={"no": 0})))
