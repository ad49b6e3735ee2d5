import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from betabern.common.errors import InputError
from betabern.incidence import matrices
from betabern.incidence.data import Incidence

CELLS = np.array([[2, 0, 0, 1], [0, 0, 0, 0], [5, 0, 1, 0]])
PRESENT = [[True, False, True], [False, False, False], [True, True, False]]
FRAMES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]
FORMATS = ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"]


@pytest.mark.parametrize(
    "matrix",
    [
        CELLS,
        CELLS.tolist(),
        CELLS > 0,
        CELLS / 1e300,
        CELLS.astype(object),
        CELLS.astype(np.float16),
        np.asfortranarray(CELLS),
        np.ma.masked_less(CELLS, 0),
        sparse.csr_matrix(CELLS),
        sparse.csr_matrix(CELLS).todense(),
        *(sparse.coo_array(CELLS).asformat(name) for name in FORMATS),
        pd.DataFrame(CELLS),
        pd.DataFrame(CELLS).astype({0: "Int64", 1: "float32", 2: "boolean", 3: object}),
        pd.DataFrame(CELLS).astype(pd.SparseDtype(int, 0)),
    ],
    ids=lambda matrix: type(matrix).__name__,
)
def test_every_kind_of_matrix_gives_the_same(matrix):
    data = Incidence.from_matrix(matrix)
    assert data.matrix.toarray().tolist() == PRESENT
    assert (data.units, data.features, data.counts.tolist()) == ([0, 1, 2], [0, 2, 3], [2, 1, 1])


def test_a_dense_matrix_is_read_in_blocks(monkeypatch):
    monkeypatch.setattr(matrices, "_BLOCK_CELLS", 5)
    assert Incidence.from_matrix(CELLS).matrix.toarray().tolist() == PRESENT
    with pytest.raises(InputError, match="unit 2 and feature 0 is -5"):
        Incidence.from_matrix(np.where(CELLS == 5, -5, CELLS))


def test_stored_zeros_are_absences_and_repeats_count_once():
    values = np.array([128, 128, 0, 7], dtype=np.uint8)  # the first two add up to 0
    matrix = sparse.csr_array((values, [1, 1, 0, 1], [0, 3, 4]), shape=(2, 2))
    data = Incidence.from_matrix(matrix)
    assert (data.features, data.counts.tolist()) == ([1], [2])
    assert matrix.data.tolist() == [128, 128, 0, 7]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("labels", [{"name": ["x", "y"]}, {"Site_ID": [7, 9]}])
def test_a_label_column_names_the_units(frame, labels):
    data = Incidence.from_matrix(frame({**labels, "oak": [1.5, 0], "elm": [True, True]}))
    assert [data.units] == list(labels.values())
    assert (data.features, data.counts.tolist()) == (["oak", "elm"], [1, 2])


def test_a_pandas_index_names_the_units():
    frame = pd.DataFrame({"plot": [1, 0], ("a", 1): [1, 1]}, index=["x", "y"])
    data = Incidence.from_matrix(frame)
    assert (data.units, data.features) == (["x", "y"], ["plot", ("a", 1)])
    assert Incidence.from_matrix(frame, units=["p", "q"]).units == ["p", "q"]
    assert Incidence.from_matrix(pd.concat([pd.DataFrame(CELLS)] * 2)).units == list(range(6))


@pytest.mark.parametrize(
    "labels",
    [
        pd.to_datetime(["2024-03-01", "2024-01-01", "2024-02-01"]),
        pd.PeriodIndex(["2024-03", "2024-01", "2024-02"], freq="M"),
        np.array(["2024-03", "2024-01", "2024-02"], dtype="datetime64[ns]"),
        [datetime.date(2024, month, 1) for month in (3, 1, 2)],
        ["2024-03-01", "2024-01-01", "2024-02-01"],
    ],
)
def test_rows_labelled_by_dates_are_put_in_order(labels):
    data = Incidence.from_matrix(CELLS, units=labels)
    assert data.dated
    assert data.matrix.sum(axis=1).tolist() == [0, 2, 2]
    assert [str(unit)[:7] for unit in data.units] == ["2024-01", "2024-02", "2024-03"]


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (2, 2)])
def test_an_empty_matrix(shape):
    for matrix in (np.zeros(shape), sparse.csr_array(shape), pd.DataFrame(np.zeros(shape))):
        data = Incidence.from_matrix(matrix)
        assert (data.n_units, data.n_features, data.by_count.sum()) == (shape[0], 0, 0)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0], [np.nan, 1]], "unit 1 and feature 0 is missing .* Fill in 0"),
        ([[1, None]], "unit 0 and feature 1 is missing"),
        ([[1, -1]], "unit 0 and feature 1 is -1, .* Correct it"),
        ([[1, np.inf]], "is inf"),
        ([[1, "many"]], "feature 1 is 'many'"),
        ([[1j]], "is 1j"),
        (np.ma.masked_equal([[1, 9]], 9), "feature 1 is missing"),
        (sparse.csc_array([[0, 1], [-2, 0]]), "unit 1 and feature 0 is -2"),
        (sparse.coo_array(([1, -1], ([0, 0], [0, 0]))), "is -1"),
        (sparse.csr_array([[0, np.nan]]), "feature 1 is missing"),
        (pd.DataFrame({"oak": [1, None]}, index=["x", "y"]), "'y' and feature 'oak' is missing"),
        (pd.DataFrame({"oak": [1, None]}, dtype="Int8"), "feature 'oak' is missing"),
        (pd.DataFrame({"oak": [True, None, False]}), "feature 'oak' is missing"),
        (
            pd.DataFrame({"soil": ["clay"]}, index=["x"]),
            "'soil' holds labels",
        ),
        (pd.DataFrame([[1, 1]], columns=["a", "a"]), "'a' stands 2 times among the features"),
        (pl.DataFrame({"id": ["x", "y"], "oak": [True, None]}), "'y' and feature 'oak' is missing"),
        (pl.DataFrame({"a": ["x"], "b": ["y"]}), "'b' holds labels.*from_pairs"),
        (pl.DataFrame({"n": [1, 2], "name": ["x", "x"]}), "'name' was taken to name the units"),
        ([1, 0, 1], r"shape \(3,\).*from_counts"),
        ([[1, 0], [1]], "differ in length"),
        ("plots.csv", "read_incidence"),
    ],
)
def test_bad_matrices_name_the_cell_and_the_remedy(matrix, message):
    with pytest.raises(InputError, match=message):
        Incidence.from_matrix(matrix)


def test_labels_must_fit():
    with pytest.raises(InputError, match="2 labels, but the matrix has 4 columns"):
        Incidence.from_matrix(CELLS, features=["a", "b"])
    with pytest.raises(InputError, match="'a' stands 2 times among the units"):
        Incidence.from_matrix(CELLS, units=["a", "b", "a"])
