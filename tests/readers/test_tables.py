import numpy as np
import pytest

from betabern import InputError
from betabern.readers.guess.totals import without_total_row
from betabern.readers.tables import read_table


def test_cells_are_clean_text(write):
    cells = read_table(write("Title / ,Name ,n,n / 1, 007 ,NA,2 /  / 2,,3,4 / Total,,3,6"))
    assert cells.columns == ["column 1", "Name", "n", "n (column 4)"]
    assert without_total_row(cells).frame.rows() == [("1", "007", "NA", "2"), ("2", None, "3", "4")]
    assert cells.has_labels
    assert cells.find("label", "NAME") == "Name"
    assert cells.where(1, "n").endswith("data.csv, line 5, column 'n'")
    with pytest.raises(InputError, match="several columns named 'n'"):
        cells.column("n", "--trials")


@pytest.mark.parametrize(
    ("separator", "texts", "expected"),
    [
        (";", "1,5|1.234,5|1.234|−2", [1.5, 1234.5, 1234, -2]),
        (";", "1.5|1,234.5|1,234|1.234", [1.5, 1234.5, 1234, 1.234]),
        (";", "1\u00a0234,5|1'234|１２|1,5E+2|0,125", [1234.5, 1234, 12, 150, 0.125]),
        (",", '"1,234"|12|TRUE|no|50%', [1234, 12, 1, 0, 0.5]),
        (",", "1.234|2", [1.234, 2]),
        ("\t", "1.234|2", [1.234, 2]),
    ],
)
def test_numbers(write, separator, texts, expected):
    lines = [f"name{separator}x1", *(f"a{separator}{text}" for text in texts.split("|"))]
    cells = read_table(write(" / ".join(lines)))
    assert cells.numbers("x1").tolist() == expected


def test_an_open_decimal_mark_needs_the_option(write):
    path = write("name;trials / oak;12 / elm;1.234")
    with pytest.raises(InputError, match=r"line 3, column 'trials'.*1.234 or 1234.*--decimal"):
        read_table(path).numbers("trials")
    assert read_table(path, decimal="comma").numbers("trials").tolist() == [12, 1234]
    assert read_table(path, decimal="point").numbers("trials").tolist() == [12, 1.234]


def test_missing_numbers(write):
    cells = read_table(write("name,u,v / oak,1,2 / elm,,many / ash,NA,3"))
    np.testing.assert_equal(cells.numbers("u", missing=True), [1, np.nan, np.nan])
    assert [cells.is_numeric(column) for column in cells.columns] == [False, True, True]
    with pytest.raises(InputError, match="line 3, column 'u': a blank is not a number"):
        cells.numbers("u")
    with pytest.raises(InputError, match="line 3, column 'v': 'many' is not a number"):
        cells.numbers("v", missing=True)
