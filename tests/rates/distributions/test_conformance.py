"""One contract, checked for every distribution."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betabern import Beta, BetaBinomial, InputError
from betabern.rates.distributions.beta_mixture import BetaMixture

SHAPES = [(1, 1), (0.5, 0.5), (0.3, 0.6), (0.5, 10.5), (20.5, 0.5), (1, 7), (2, 3), (30.5, 270.5)]
LAWS = [
    *(Beta(a, b) for a, b in SHAPES),
    *(BetaBinomial(n, a, b) for n in (1, 12, 300) for a, b in SHAPES),
    BetaMixture([0.8, 0.2], [20, 1], [180, 1]),
    BetaMixture([3, 1, 2], [0.5, 40, 9], [12, 5, 9]),
]
ARRAYS = [
    Beta([[0.5], [1], [4]], [0.7, 1, 9, 30]),
    BetaBinomial([[0], [5], [40]], [0.5, 1, 3, 9], 2),
    BetaMixture([0.3, 0.7], [[[0.5, 2]], [[1, 5]], [[4, 30]]], [[0.7], [1], [9], [30]]),
]
SUMMARIES = ["mean", "var", "std", "median", "mode", "skewness", "kurtosis", "entropy"]
FALSE_ALARM = 1e-6 / len(LAWS)

every_law = pytest.mark.parametrize("law", LAWS, ids=repr)
every_kind = pytest.mark.parametrize("laws", ARRAYS, ids=["Beta", "BetaBinomial", "BetaMixture"])


def density_name(law):
    return "pmf" if isinstance(law, BetaBinomial) else "pdf"


def functions(law):
    name = density_name(law)
    return [name, f"log{name}", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"]


def grid(law):
    return np.arange(law.n + 1) if isinstance(law, BetaBinomial) else np.linspace(0, 1, 41)


@every_law
def test_agrees_with_scipy_where_that_is_right(law):
    peer, x, name = law.to_scipy(), grid(law), density_name(law)
    np.testing.assert_allclose(getattr(law, name)(x), getattr(peer, name)(x), 1e-10, 1e-300)
    np.testing.assert_allclose(law.cdf(x), peer.cdf(x), 1e-10, 1e-300)
    np.testing.assert_allclose(law.sf(x), peer.sf(x), 0, 1e-10)
    q = [0.0123, 0.3123, 0.9123]
    np.testing.assert_allclose(law.ppf(q), peer.ppf(q), 1e-11)
    np.testing.assert_allclose(law.isf(q), peer.isf(q), 1e-11)
    ours = law.mean(), law.var(), law.skewness(), law.kurtosis(), law.entropy()
    np.testing.assert_allclose(ours, (*peer.stats("mvsk"), peer.entropy()), 1e-9, 1e-12)
    assert [law.moment(r) for r in range(5)] == pytest.approx([peer.moment(r) for r in range(5)])


@every_law
def test_tails_add_to_one_and_are_monotone(law):
    x = grid(law)
    np.testing.assert_allclose(law.cdf(x) + law.sf(x), 1, 1e-15)
    assert np.all(np.diff(law.cdf(x)) >= 0)
    assert np.all(np.diff(law.sf(x)) <= 0)


@every_law
def test_outside_the_support(law):
    top = grid(law)[-1]
    x = [-np.inf, -0.5, top + 0.5, np.inf, np.nan]
    np.testing.assert_array_equal(getattr(law, density_name(law))(x), [0, 0, 0, 0, np.nan])
    np.testing.assert_array_equal(law.cdf(x), [0, 0, 1, 1, np.nan])
    np.testing.assert_array_equal(law.logsf(x), [0, 0, -np.inf, -np.inf, np.nan])
    assert law.ppf([0, 1]).tolist() == law.isf([1, 0]).tolist() == [0, top]


@every_law
def test_quantiles_invert_the_tails(law):
    x = grid(law)
    x = x[(law.cdf(x) > 1e-300) & (law.sf(x) > 1e-300)]
    low, high = x[law.cdf(x) < 0.99], x[law.sf(x) < 0.99]
    np.testing.assert_allclose(law.ppf(law.cdf(low)), low, 1e-12)
    np.testing.assert_allclose(law.isf(law.sf(high)), high, 1e-12)


@every_law
@pytest.mark.parametrize("level", [0.2, 0.95])
def test_intervals_hold_their_level_and_the_hdi_is_the_shortest(law, level):
    step = int(isinstance(law, BetaBinomial))
    low, high = law.hdi(level)
    for start, end in (law.interval(level), (low, high)):
        held = law.cdf(end) - law.cdf(start - step)
        assert held > level - 1e-12
        assert step or held < level + 1e-12
    left_out = np.linspace(0, 1 - level, 101)
    rivals = law.ppf(np.minimum(left_out + level, 1)) - law.ppf(left_out)
    assert high - low <= rivals.min() + 1e-12


@every_law
def test_the_mode_has_the_greatest_density(law):
    density = getattr(law, density_name(law))
    assert density(law.mode()) >= density(grid(law)).max() * (1 - 1e-12)


def draws_fit(draws, law):
    """By the Dvoretzky–Kiefer–Wolfowitz bound, which holds for counts too."""
    x = law.ppf(np.linspace(0.02, 0.98, 25))
    gap = np.abs((draws[:, None] <= x).mean(axis=0) - law.cdf(x)).max()
    return gap < np.sqrt(np.log(2 / FALSE_ALARM) / (2 * len(draws)))


@every_law
def test_draws_follow_the_cdf(law):
    assert draws_fit(law.sample(20_000, rng=0), law)


def test_wrong_draws_do_not():
    assert not draws_fit(Beta(2.2, 3).sample(20_000, rng=0), Beta(2, 3))
    one_probability = np.random.default_rng(0).binomial(12, 0.4, 20_000)
    assert not draws_fit(one_probability, BetaBinomial(12, 2, 3))


@every_kind
def test_arrays_equal_their_elements_and_scalars_give_scalars(laws):
    calls = [(name, ()) for name in SUMMARIES] + [("moment", (3,))]
    calls += [(name, (0.25,)) for name in [*functions(laws), "interval", "hdi"]]
    for name, arguments in calls:
        whole = np.array(getattr(laws, name)(*arguments))
        assert whole.shape[-2:] == laws.shape == (3, 4)
        for index in np.ndindex(laws.shape):
            one = getattr(laws[index], name)(*arguments)
            assert all(map(np.isscalar, one if isinstance(one, tuple) else [one])), name
            np.testing.assert_allclose(whole[(..., *index)], one, 1e-14)


@every_kind
def test_arguments_broadcast(laws):
    for name in [*functions(laws), "interval", "hdi"]:
        assert np.shape(getattr(laws, name)(np.full((5, 1, 1), 0.5)))[-3:] == (5, 3, 4)
        assert np.size(getattr(laws[:0], name)(0.5)) == 0
        with pytest.raises(InputError, match=r"shape \(3, 4\), \w+ has shape \(2,\)"):
            getattr(laws, name)([0.5, 0.5])


@every_kind
def test_draws_have_their_own_axes_first_and_follow_the_seed(laws):
    assert laws.sample().shape == (3, 4)
    assert laws.sample((2, 5)).shape == (2, 5, 3, 4)
    assert np.isscalar(laws[1, 1].sample())
    np.testing.assert_array_equal(
        laws.sample(6, rng=1), laws.sample(6, rng=np.random.default_rng(1))
    )
    with pytest.raises(InputError, match="size is -1"):
        laws.sample(-1)


@every_kind
def test_a_distribution_is_a_value(laws):
    copy = pickle.loads(pickle.dumps(laws))
    assert copy == laws != laws[::-1]
    assert hash(copy) == hash(laws)
    assert list(laws) == [laws[0], laws[1], laws[2]]
    with pytest.raises(ValueError, match="read-only"):
        laws.a[0] = 5
    with pytest.raises(TypeError, match="no length"):
        len(laws[0, 0])


@every_kind
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ppf", 1.5, "q is 1.5, but it must be a probability"),
        ("isf", np.nan, "q is nan"),
        ("interval", 95, "level is 95, but it must be between 0 and 1"),
        ("hdi", 0, "level is 0"),
        ("cdf", "half", "must be numeric"),
        ("moment", 1.5, "order is 1.5"),
        ("moment", 10**9, "at most 1,000"),
    ],
)
def test_bad_arguments(laws, name, value, message):
    with pytest.raises(InputError, match=message):
        getattr(laws, name)(value)


@pytest.mark.parametrize("build", [Beta, lambda a, b: BetaBinomial(3, a, b)])
@pytest.mark.parametrize("shape", [0, -1, np.nan, np.inf, 1e-200, 1e200])
def test_bad_shapes(build, shape):
    with pytest.raises(InputError) as caught:
        build(1, [2, shape])
    assert str(caught.value).startswith(f"b[1] is {shape:g}, but it must be")


shapes = st.floats(-30, 40).map(np.exp)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(shapes, shapes, st.integers(1, 10**12), st.floats(0, 1))
def test_swapping_the_shapes_mirrors_the_distribution(a, b, n, share):
    k, x = int(share * n), 1 - (1 - share)
    same = {"rel": 1e-11, "abs": 1e-300}
    assert Beta(a, b).cdf(x) == pytest.approx(Beta(b, a).sf(1 - x), **same)
    law, mirror = BetaBinomial(n, a, b), BetaBinomial(n, b, a)
    assert law.pmf(k) == pytest.approx(mirror.pmf(n - k), **same)
    assert law.cdf(k) == pytest.approx(mirror.sf(n - k - 1), **same)


def test_building_and_drawing_load_no_compiler():
    program = (
        "import sys, betabern as bb;"
        "bb.Beta(1, 1).update(3, 9).predictive(5).sample(2); bb.Beta(2, 3).var();"
        "assert not {'numba', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
