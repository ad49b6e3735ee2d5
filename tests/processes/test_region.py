import numpy as np
import pandas as pd
import pytest

from betabern import Incidence, InputError
from betabern.incidence.region import contains

LABELS = [0, 0.5, 2.0, "red", (0.5, 3.0), ("a", "b")]


@pytest.mark.parametrize(
    ("region", "inside"),
    [
        (None, [0, 1, 2, 3, 4, 5]),
        ((0, 0.5), [0, 1]),
        ((1, np.inf), [2]),
        (((0, 0), (1, 3)), [4]),
        (([0, 0], np.array([1, 2])), []),
        ({"red", 2, ("a", "b")}, [2, 3, 5]),
        (["red", [0.5, 3.0]], [3, 4]),
        (range(2), [0]),
        ("red", [3]),
        (0.5, [1]),
        (set(), []),
        (lambda location: isinstance(location, tuple), [4, 5]),
    ],
)
def test_each_way_to_write_a_region(region, inside):
    assert np.flatnonzero(contains(region, LABELS)).tolist() == inside


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ([0, 0.5], r"Write \(0, 0.5\) for one interval or box, or \{0, 0.5\}"),
        ((1, 0), "low must be at most high"),
        ((0, np.nan), "low must be at most high"),
        (("red", "blue"), "Write a set"),
        ((1, 2, 3), "Write a set"),
        (((0, 0), 1), "two corners"),
    ],
)
def test_unclear_regions_are_refused(region, message):
    with pytest.raises(InputError, match=message):
        contains(region, LABELS)


def test_incidence_counts_each_unit_in_a_region():
    data = Incidence.from_matrix([[1, 1, 1], [0, 1, 0], [0, 0, 0]], features=[0.1, "red", 0.9])
    assert data.count().tolist() == [3, 1, 0]
    assert data.count((0, 0.5)).tolist() == [1, 0, 0]
    assert data.count({"red"}).tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("region", "labels", "message"),
    [
        ([(0, 0.2), (0.5, 0.7)], [0.1], "ambiguous"),
        ([(0, 0), (1, 1)], [(0.5, 0.5)], "ambiguous"),
        ([(0, 0.2)], np.array([0.1]), "2 coordinates, but the points have 1"),
        ({(0, 0.2), (0.5, 0.7)}, [0.1, "red"], "2 coordinates, but the points have 1"),
        ((0, 1), [(0.5, 0.5)], "1 coordinate, but the points have 2"),
        ([{0.1}], [0.1], "hashable"),
    ],
)
def test_a_region_that_could_hold_no_point_is_refused(region, labels, message):
    with pytest.raises(InputError, match=message):
        contains(region, labels)


def test_a_pandas_interval_keeps_its_open_end():
    assert contains(pd.Interval(0, 1), [0, 0.5, 1]).tolist() == [False, True, True]
    assert contains(pd.Interval(0, 1, "left"), [0, 0.5, 1]).tolist() == [True, True, False]
