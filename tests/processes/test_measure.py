import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import betabern as bb
from betabern import InputError, Measure
from tests.processes.laws import mean_agrees, points_agree

PLANE = stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]])


def test_a_mixed_measure_of_intervals_and_sets():
    base = Measure(5, stats.norm(), {"red": 0.3, 0.5: 2})
    assert (base.mass, base.atoms, base.total) == (5, {"red": 0.3, 0.5: 2}, 7.3)
    assert base((0, np.inf)) == 4.5
    assert base({"red", 0.25}) == 0.3
    assert base((0.5, 0.5)) == 2
    assert base((10, 11)) == pytest.approx(5 * 7.619661958203076e-24, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "source", [stats.beta(2, 1), bb.Beta(2, 1), stats.make_distribution(stats.powerlaw)(a=2)]
)
def test_every_style_of_distribution_gives_the_same(source):
    measure = Measure(2, source, weight=lambda x: 3 * x)
    assert measure.mass == pytest.approx(4, rel=1e-10)
    assert measure((0, 0.5)) == pytest.approx(0.5, rel=1e-10)
    assert measure.log_density([0.5, 7, "red"]) == pytest.approx([math.log(3), -np.inf, -np.inf])
    assert points_agree(bb.BinomialProcess(2000, measure).sample(rng=0), lambda x: x**3)


@pytest.mark.parametrize(
    ("source", "weight", "mass", "cdf"),
    [
        (stats.norm(), math.exp, math.exp(0.5), stats.norm(1).cdf),
        (stats.norm(1e6, 1e-2), lambda x: 2, 2, stats.norm(1e6, 1e-2).cdf),
        (stats.uniform(), lambda x: 0.3 < x < 0.31, 0.01, stats.uniform(0.3, 0.01).cdf),
        (stats.expon(), lambda x: x * x, 2, stats.gamma(3).cdf),
    ],
)
def test_weights_unbounded_or_with_steps(source, weight, mass, cdf):
    measure = Measure(1, source, weight=weight)
    assert measure.mass == pytest.approx(mass, rel=1e-8)
    assert points_agree(measure.draw_continuous(3000, np.random.default_rng(0)), cdf)


def test_multivariate_boxes():
    quadrant = ((0, 0), (np.inf, np.inf))
    assert Measure(3, PLANE, {(1.0, 2.0): 0.5})(quadrant) == pytest.approx(1.5, abs=1e-4)
    octant = Measure(1, stats.multivariate_normal(np.zeros(3), 0.5 + 0.5 * np.eye(3)))
    box = ((0, 0, 0), (np.inf,) * 3)
    assert octant(box) == octant(box) == pytest.approx(0.25, abs=1e-4)
    simplex = Measure(1, stats.dirichlet([1, 1, 1]))
    assert simplex(((0, 0, 0), (0.5, 1, 1))) == pytest.approx(0.75, abs=0.01)


def test_a_multivariate_weight():
    measure = Measure(2, PLANE, weight=lambda point: point[0] ** 2)
    assert measure.mass == pytest.approx(2, rel=1e-3)
    assert measure(((0, -np.inf), (np.inf, np.inf))) == pytest.approx(1, rel=1e-3)
    points = np.array(measure.draw_continuous(1000, np.random.default_rng(0)).tolist())
    assert mean_agrees(points[:, 0] ** 2, 3)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0, 10), st.floats(0, 10), st.floats(-3, 3), st.floats(0, 3))
def test_measures_are_linear(x, y, low, width):
    first = Measure(2, stats.norm(), {0.0: 0.2, "red": 1})
    second = Measure(1, atoms={0.0: 0.5, 1: 0.1})
    combined = sum([x * first, np.float64(y) * second]) / 2
    for region in [(low, low + width), {0, "red"}, None]:
        assert combined(region) == pytest.approx((x * first(region) + y * second(region)) / 2)


def test_a_measure_is_immutable_and_pickles():
    atoms = {"red": 0.3}
    measure = Measure(1, stats.norm(), atoms, weight=abs)
    atoms["red"] = 1
    with pytest.raises(TypeError):
        measure.atoms["red"] = 1
    assert pickle.loads(pickle.dumps(measure)).total == pytest.approx(0.3 + (2 / np.pi) ** 0.5)


def test_a_measure_prints_its_heaviest_atoms():
    measure = Measure(5, stats.norm(0, scale=2), {"<b>": 0.3, 1: 0.5})
    assert "continuous mass 5 on norm(0, scale=2), and 2 atoms" in repr(measure)
    assert "&lt;b&gt;" in measure._repr_html_()
    assert measure.to_frame()["location"].to_list() == ["1", "<b>"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Measure(-1), "mass is -1, but it must be a finite number, 0 or more"),
        (lambda: Measure(np.nan), "mass is nan"),
        (lambda: Measure([1, 2]), "mass must be one number"),
        (lambda: Measure(atoms={"red": -0.1}), "atom at 'red' is -0.1"),
        (lambda: Measure(atoms=[0.1]), "must map each location"),
        (lambda: Measure(1, stats.poisson(3)), r"poisson\(3\), but it must be continuous"),
        (lambda: Measure(1, "normal"), "one SciPy distribution"),
        (lambda: Measure(1, stats.norm(0, -1)), "valid parameters"),
        (lambda: Measure(1, stats.norm([0, 1])), "one SciPy distribution"),
        (lambda: Measure(1, stats.norm(), weight=lambda x: x), "weight at -7.3"),
        (lambda: Measure(1, weight=lambda x: "x"), "weight function failed at"),
        (lambda: -1 * Measure(1), "factor is -1"),
        (lambda: Measure(1, PLANE)((0, 1)), "1 coordinate, but the points have 2"),
        (lambda: Measure(1)(lambda x: x > 0), "cannot be computed"),
    ],
)
def test_bad_input_names_the_value_and_the_rule(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_locations_keep_their_types_in_plain_values():
    atoms = Measure(atoms={"red": 0.1, 0.5: 0.3, (1, 2): 0.2}).to_dict()["atoms"]
    assert [atom["location"] for atom in atoms] == [0.5, [1, 2], "red"]
