import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betabern.common.errors import InputError
from betabern.incidence.data import Incidence
from betabern.incidence.sparse import matrix_of


@pytest.fixture(params=[pl.DataFrame, pd.DataFrame, pa.table, dict])
def frame(request):
    return request.param


def shown(data):
    """The features of each unit, in order."""
    rows = zip(data.units, data.matrix.toarray(), strict=True)
    return [(unit, {data.features[at] for at in np.flatnonzero(row)}) for unit, row in rows]


def with_units(frame, units, /, **options):
    return Incidence.from_pairs(frame({"unit": units, "feature": ["x"] * len(units)}), **options)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", "NA", "", "é"]),
            st.sampled_from([-(2**63), -1, 0, 5, 70_000, 2**63 - 1]),
            st.integers(0, 2),
        ),
        min_size=1,
    ),
    st.sampled_from([pl.DataFrame, pd.DataFrame, pa.table, None]),
)
@settings(derandomize=True, deadline=None, max_examples=80)
def test_pairs_agree_with_a_dictionary_of_sets(rows, frame):
    expected = {unit: {f for u, f, n in rows if u == unit and n} for unit, _, _ in rows}
    columns = dict(zip(["unit", "feature", "n"], map(list, zip(*rows, strict=True)), strict=True))
    data = Incidence.from_pairs(frame(columns) if frame else iter(rows), value="n")
    assert shown(data) == list(expected.items())
    assert data.n_presences == sum(map(len, expected.values()))


@pytest.mark.parametrize(
    ("units", "ordered", "dated"),
    [
        (["b", "c", "a"], ["b", "c", "a"], False),
        ([10, -9, 2], [-9, 2, 10], False),
        ([2.5, 1.0], [1.0, 2.5], False),
        (["10", "9", "007", "7", "1.5"], ["1.5", "007", "7", "9", "10"], False),
        ([str(2**60 + 1), str(2**60)], [str(2**60), str(2**60 + 1)], False),
        (["2", "nan", "1"], ["2", "nan", "1"], False),
        (["2024-02-01", "2023-12-31"], ["2023-12-31", "2024-02-01"], True),
        (["2024-02-31", "2023-12-31"], ["2024-02-31", "2023-12-31"], False),
        (["2024-02-01", "2023-13-45"], ["2024-02-01", "2023-13-45"], False),
        (["2024-01-01 10:00", "2024-01-01 09:00"], ["2024-01-01 09:00", "2024-01-01 10:00"], True),
        (["2024-01-02T10:00:00", "2024-01-01"], ["2024-01-01", "2024-01-02T10:00:00"], True),
    ],
)
def test_units_run_by_date_else_by_number_else_by_first_appearance(frame, units, ordered, dated):
    data = with_units(frame, units)
    assert (data.units, data.dated) == (ordered, dated)


@pytest.mark.parametrize("kind", [datetime.date, datetime.datetime])
def test_dates_set_dated(frame, kind):
    days = [kind(2024, 1, day) for day in (9, 2, 5)]
    data = with_units(frame, days)
    assert (data.units, data.dated) == (sorted(days), True)
    assert with_units(frame, days, units=sorted(days)).dated
    assert not with_units(frame, days, units=days).dated


def test_several_columns_make_a_key(frame):
    columns = {"site": list("baab"), "year": [2021, 2021, 2020, 2021], "feature": list("wxyz")}
    data = Incidence.from_pairs(frame(columns), unit=["site", "year"])
    assert shown(data) == [(("a", 2020), {"y"}), (("b", 2021), {"w", "z"}), (("a", 2021), {"x"})]


@pytest.mark.parametrize(
    ("units", "labels", "filled"),
    [
        ([2, 0], [0, 1, 2, 3], [1, 0, 1, 0]),
        ([4, 2], [1, 2, 3, 4], [0, 1, 0, 1]),
        (["03", "1"], ["1", "2", "03", "4"], [1, 0, 1, 0]),
        ([0, 4], [None, 0, None, 4], [0, 1, 0, 1]),
        (["01", "1"], [None, "01", None, "1"], [0, 1, 0, 1]),
        (["b", "a"], [None, "b", None, "a"], [0, 1, 0, 1]),
    ],
)
def test_n_units_adds_the_empty_units(frame, units, labels, filled):
    data = with_units(frame, units, n_units=4)
    assert (data.units, data.matrix.sum(axis=1).tolist()) == (labels, filled)


def test_listed_units_give_the_order_and_the_empty_ones(frame):
    data = with_units(frame, [1, 3], units=np.array([3, 2, 1]))
    assert shown(data) == [(3, {"x"}), (2, set()), (1, {"x"})]


def test_unused_categories_are_not_units():
    units = pd.Categorical(["b", "a"], categories=["a", "b", "c"])
    assert with_units(pd.DataFrame, units).units == ["b", "a"]
    assert with_units(pl.DataFrame, pl.Series(["b", "a"], dtype=pl.Enum(list("abc")))).units == [
        "b",
        "a",
    ]


def test_labels_are_any_hashable_values():
    pairs = [("a", (0.5, 1.5)), (1, "007"), (1, "7"), (1, 7), ("a", (0.5, 1.5))]
    expected = [("a", {(0.5, 1.5)}), (1, {"007", "7", 7})]
    assert shown(Incidence.from_pairs(pairs)) == expected
    assert shown(Incidence.from_pairs(pd.DataFrame(pairs), unit=0, feature=1)) == expected
    points = pl.DataFrame({"unit": [1, 2], "feature": [[0.5, 1.5]] * 2})
    assert Incidence.from_pairs(points).features == [(0.5, 1.5)]


def test_arrays_and_records():
    expected = [(1, {8}), (2, {7})]
    assert shown(Incidence.from_pairs(np.array([[2, 7], [1, 8]]))) == expected
    records = [{"feature": 7, "unit": 2}, {"feature": 8, "unit": 1}]
    assert shown(Incidence.from_pairs(records)) == expected


def test_no_rows(frame):
    assert with_units(frame, []).summary() == "0 units, 0 features, 0 presences"
    assert with_units(frame, [], n_units=3).summary() == "3 units, 0 features, 0 presences"


def test_cells_past_32_bits():
    numbers = np.arange(70_000)
    data = Incidence.from_pairs({"unit": numbers[::-1], "feature": numbers})
    np.testing.assert_array_equal(data.matrix.indices, numbers[::-1])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"unit": ["a", None]}, {}, "Row 1 .* column 'unit'"),
        ({"feature": [np.nan, 1.0]}, {}, "Row 0 .* column 'feature'"),
        ({"n": [1, -3]}, {"value": "n"}, "unit 'b' and feature 'y' is -3"),
        ({"n": [None, 1]}, {"value": "n"}, "unit 'a' and feature 'x' is missing"),
        ({"n": [True, None]}, {"value": "n"}, "unit 'b' and feature 'y' is missing"),
        ({"n": ["1", "many"]}, {"value": "n"}, "'n' must be numeric"),
        ({}, {"unit": "site"}, "no column 'site'; it has 'unit', 'feature'"),
        ({}, {"unit": "feature"}, "a column of its own"),
        ({}, {"units": ["a", "c"]}, "'b' has a row, but is not in units"),
        ({}, {"units": ["a", "b", "a"]}, "'a' stands 2 times"),
        ({}, {"units": 5}, "list of labels"),
        ({}, {"units": ["a", "b"], "n_units": 3}, "lists 2 units, but n_units is 3"),
        ({}, {"n_units": 1}, "has 2 units, but --n-units is 1"),
        ({}, {"n_units": 2.5}, "whole number"),
        ({}, {"n_units": 10**12}, "the limit is 5,000,000"),
    ],
)
def test_bad_tables_name_the_fault(frame, columns, options, message):
    with pytest.raises(InputError, match=message):
        Incidence.from_pairs(
            frame({"unit": ["a", "b"], "feature": ["x", "y"], **columns}), **options
        )


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("plots.csv", "read_incidence"),
        (None, "NoneType"),
        (["ab"], "Row 0 .* is 'ab'"),
        ([(1, 2), (1, 2, 3)], r"Row 1 .* must be \(unit, feature\)"),
        ([(1, ["x", "y"])], "a row of its own"),
        ([(pd.NaT, "x")], "no value in the column 'unit'"),
        ({"unit": [1], "feature": []}, "equally long"),
        (pd.DataFrame([[1, 2, 3]], columns=["unit", "unit", "feature"]), "a name of its own"),
    ],
)
def test_what_is_not_pairs_is_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        Incidence.from_pairs(pairs)


@pytest.mark.parametrize("size", [7, 70_000])
@pytest.mark.parametrize("by_row", [True, False])
def test_a_matrix_holds_each_cell_once_however_the_cells_come(size, by_row):
    rows, columns = np.random.default_rng(0).choice([0, 1, size - 2, size - 1], (2, 40))
    rows = np.sort(rows) if by_row else rows
    found = matrix_of(rows, columns, (size, size)).tocoo()
    assert list(zip(found.col, found.row, strict=True)) == sorted(
        set(zip(columns, rows, strict=True))
    )
