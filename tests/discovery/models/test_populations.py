from itertools import combinations

import numpy as np
import pytest
from scipy import integrate, stats

import betabern as bb
from betabern.discovery.models.populations import elsewhere
from betabern.discovery.models.populations.counts import GroupCounts
from betabern.discovery.models.populations.shrinkage import shrink
from betabern.discovery.models.populations.strata import TOP, Strata


def counts_of(rows, n_units):
    return GroupCounts.of([bb.Incidence.from_counts(row, n_units) for row in rows])


@pytest.mark.parametrize("n", [0, 1, 2, 3, 40, 10**6])
@pytest.mark.parametrize(("a", "b"), [(0.01, 2.0), (3.0, 0.4), (0.7, 3e5)])
def test_the_classes_of_counts_are_beta_binomial(a, b, n):
    exact = stats.betabinom.pmf(np.arange(TOP), n, a, b)
    shapes = np.array([a]), np.array([b])
    found = elsewhere._class_chances(*shapes, np.array([float(n)]))[0]
    assert found == pytest.approx([*exact, 1 - exact.sum()], rel=1e-4, abs=1e-8)
    assert elsewhere.chance_in(*shapes, n)[0] == pytest.approx(1 - exact[0], rel=1e-4, abs=1e-8)


@pytest.mark.parametrize("n_groups", [2, 4, 30])
def test_the_table_counts_each_feature_seen_elsewhere_once(n_groups):
    rng = np.random.default_rng(n_groups)
    rows = rng.binomial(9, rng.beta(0.3, 6, 200), (n_groups, 200))
    strata = Strata.of(counts_of(rows, 9))
    table = strata.table()[0].reshape(n_groups, len(strata.edges), -1, TOP + 1).sum(axis=2)
    for row, found in zip(rows, table, strict=True):
        bins = [*strata.edges[1:], np.inf], [*range(TOP + 1), np.inf]
        assert (found[1:] == np.histogram2d(rows.sum(axis=0) - row, row, bins)[0]).all()


def test_the_regression_finds_the_concentration_of_a_hierarchical_beta_process():
    rng = np.random.default_rng(0)
    weights = np.exp(rng.uniform(-5, -2, 4000))
    own = rng.binomial(50, rng.beta(20 * weights, 20 * (1 - weights)))
    counts = GroupCounts.of(
        [
            bb.Incidence.from_counts(own, 50),
            bb.Incidence.from_counts(rng.binomial(5000, weights), 5000),
        ]
    )
    fit = elsewhere.fit_elsewhere(counts)
    strata = fit.strata.sorted_for(0)
    a, b = fit.a[0, strata], fit.b[0, strata]
    assert np.median(a + b) == pytest.approx(20, rel=0.3)
    assert np.median(a / (a + b) / weights[counts.features]) == pytest.approx(1, rel=0.1)


def test_shrinkage_matches_integration():
    estimates, variances = np.array([0.0, 0.9, -0.4]), np.array([0.02, 0.3, 0.1])

    def moments(log_spread):
        between, centres = np.exp(2 * log_spread), np.linspace(-15, 15, 3001)[:, None]
        weight = stats.norm.pdf(estimates, centres, np.sqrt(variances + between)).prod(axis=1)
        weight *= stats.norm.pdf(log_spread, np.log(0.3), 0.8)
        means = (estimates * between + centres * variances) / (variances + between)
        squares = means**2 + between * variances / (variances + between)
        return np.array([weight.sum(), *weight @ means, *weight @ squares])

    total, *sums = integrate.trapezoid([moments(x) for x in np.linspace(-5, 2, 50)], axis=0)
    mean, square = np.reshape(sums, (2, 3)) / total
    found = shrink(estimates, variances, 0.3)
    assert found[0] == pytest.approx(mean, abs=0.003)
    assert found[1] == pytest.approx(square - mean**2, rel=0.02)


def test_alike_groups_are_the_pooled_units_however_they_are_named():
    rng = np.random.default_rng(1)
    matrix = rng.random((120, 3000)) < 0.5 / np.arange(1, 3001) ** 0.9
    data = bb.Incidence.from_matrix(matrix)
    joint = bb.forecast_groups({at: data.take(range(at, 120, 3)) for at in range(3)})
    pooled = bb.forecast(data).new_features(300).median()
    for pair in combinations(range(3), 2):
        assert joint.new_features(dict.fromkeys(pair, 150)).median() == pytest.approx(
            pooled, rel=0.1
        )
