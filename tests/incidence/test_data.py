import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betabern.common.errors import InputError
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import count_classes


@given(st.integers(1, 45), st.integers(0, 12), st.integers(0, 99))
@settings(derandomize=True, deadline=None, max_examples=40)
def test_summaries_follow_their_definitions(n_units, n_features, seed):
    rng = np.random.default_rng(seed)
    cells = rng.random((n_units, n_features)) < rng.random(n_features)
    data, edges = Incidence.from_matrix(cells), count_classes(n_units)
    counts, so_far = cells.sum(axis=0), cells.cumsum(axis=0)
    for at, (low, high) in enumerate(zip(edges, [*edges[1:], np.inf], strict=True)):
        in_class = cells[:, (counts >= low) & (counts < high)]
        assert data.by_count.toarray()[:, at].tolist() == in_class.sum(axis=1).tolist()
        assert (
            data.by_rank.toarray()[:, at].tolist() == (cells & (so_far == low)).sum(axis=1).tolist()
        )
    assert [data.spectrum.seen(r) for r in (1, 2)] == [(counts == r).sum() for r in (1, 2)]


def test_take_keeps_labels_and_drops_features_that_are_gone():
    days = ["2024-01-01", "2024-01-02", "2024-01-03"]
    data = Incidence.from_pairs(zip(days, "xyx", strict=True))
    part = data.take([2, 0])
    assert (part.units, part.features, part.dated) == ([days[2], days[0]], ["x"], False)
    assert data.take([0, 2]).dated
    with pytest.raises(InputError, match="below n_units, 3"):
        data.take([3])


@pytest.mark.parametrize("counts", [{"a": 2, "b": 0, "c": 1}, pd.Series([2, 0, 1], list("abc"))])
def test_counts_keep_their_labels(counts):
    data = Incidence.from_counts(counts, 3)
    assert (data.features, data.counts.tolist()) == (["a", "c"], [2, 1])


def test_small_integer_types_do_not_overflow():
    data = Incidence.from_counts(np.full(50_000, 60_000, dtype=np.int32), np.int32(60_000))
    assert data.n_presences == 3_000_000_000


def test_a_spectrum_takes_no_room_for_its_features():
    data = Incidence.from_spectrum({2: 5, 1: 10**12, 3: 0}, 4)
    assert (data.n_features, data.n_presences) == (10**12 + 5, 10**12 + 10)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"oak": 5}, "'oak' has the count 5, but there are only 4 units.* raise n_units"),
        ([1, -1], "Feature 1 has the count -1"),
        ([1.5], "whole number"),
        ([np.nan], "count nan"),
        (np.ma.masked_equal([1, 3], 3), "Feature 1 has the count nan"),
        (pd.Series([1, 2], ["a", "a"]), "'a' stands 2 times"),
        ([[1, 2]], "from_matrix"),
        (pd.DataFrame({"a": [1, 2]}), "from_matrix"),
    ],
)
def test_bad_counts_name_the_feature_and_the_remedy(counts, message):
    with pytest.raises(InputError, match=message):
        Incidence.from_counts(counts, 4)


def test_counts_say_what_they_cannot_give():
    with pytest.raises(InputError, match=r"only a count for each feature.* the matrix"):
        Incidence.from_counts([1], 2).matrix  # noqa: B018


def test_values_are_kept_and_repeats_add_up():
    rows = [("b", "x", 2**31 - 1), ("a", "y", 0), ("b", "x", 2), ("a", "z", 1)]
    data = Incidence.from_pairs(rows, value="n")
    assert data.values.toarray().tolist() == [[2**31 + 1, 0], [0, 1]]
    assert (data.matrix.dtype, data.by_count.sum()) == (bool, 2)
    assert Incidence.from_matrix([[0.1, 0], [3, 4]]).take([0]).values.toarray().tolist() == [[0.1]]
    assert Incidence.from_pairs([(1, 2)]).values is Incidence.from_matrix([[True]]).values is None


def test_rows_of_a_matrix_run_by_number_and_merge_into_periods():
    assert Incidence.from_matrix([[3], [1], [2]], units=[3, 1, 2]).values.data.tolist() == [1, 2, 3]
    shuffled = pd.DataFrame({"oak": [3, 1, 2]}, index=[2, 0, 1])
    assert Incidence.from_matrix(shuffled).values.data.tolist() == [3, 1, 2]
    days = ["2024-03-09", "2024-01-01", "2024-03-02"]
    months = Incidence.from_matrix([[3], [1], [2]], units=days, period="month")
    assert months.values.toarray().tolist() == [[1], [0], [5]]


def test_counts_of_new_features():
    days = ["2024-01-04", "2024-01-01", "2024-01-02"]
    data = Incidence.from_new_counts([3, 7, 2], units=days, period="day")
    assert data.by_rank.toarray()[:, 0].tolist() == [7, 2, 0, 3]
    assert (data.n_features, data.take([0, 1]).n_features, data.period) == (12, 9, "day")
    with pytest.raises(InputError, match="only the number of new features"):
        data.matrix  # noqa: B018
