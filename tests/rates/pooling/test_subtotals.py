import pytest

from betabern import InputError
from betabern.readers.tables import read_table
from betabern.readers.trials import read_trials


@pytest.fixture
def read(tmp_path):
    """The trials of each row that is read from these lines."""

    def trials(lines, header="region,ad,clicks,views", **options):
        (path := tmp_path / "in.csv").write_text("\n".join([header, *lines.split("|")]))
        return read_trials(read_table(path), **options).trials.tolist()

    return trials


@pytest.mark.parametrize("options", [{}, {"by": "region"}])
@pytest.mark.parametrize(
    "lines",
    [
        "N,a,1,10|N,b,2,30|N Total,,3,40|S,a,5,20|S Total,,5,20|Grand Total,,8,60",
        "N,a,1,10|N,b,2,30|N,,3,40|S,a,5,20|S,,5,20|,,8,60",
        "N,All,3,40|N,a,1,10|N,b,2,30|S,All,5,20|S,a,5,20|,Total,8,60",
        "All,All,8,60|N,All,3,40|All,a,6,30|N,a,1,10|N,b,2,30|All,b,2,30|S,a,5,20|S,All,5,20",
        "N,a,1,10|N,b,2,30|N,Sub-total,4,45|S,a,5,20",
        "N,a,1,10|N,b,2,30|S,a,5,20|Total,,8,60|Average,,3,20",
        "N,a,1,10|N,b,2,30|S,a,5,20|Total,,,60",
        "Total,,9,75|N,a,1,10|N,b,2,30|S,a,5,20",
        "N,a,1,10|N,b,2,30|S,a,5,20|Total: Search,,7,50|Total: Account,,9,75",
    ],
)
def test_sums_are_left_out(read, lines, options):
    assert read(lines, **options) == [10, 30, 20]


@pytest.mark.parametrize(
    "lines",
    [
        "N,a,1,10|N,Total Recall,1,10|N,b,2,30|S,All,3,9",
        "N,a,1,10|,b,1,10|,c,2,20|S,d,1,10|,e,4,30",
        "N,a,1,10|N,b,2,30|N,c,3,40|N,Average,9,90",
    ],
)
def test_rows_that_only_resemble_sums_stay(read, lines):
    assert read(lines) == [int(line.rpartition(",")[2]) for line in lines.split("|")]


def test_rows_without_labels_stay(read):
    assert read("1,10|2,30|3,40", "clicks,views") == [10, 30, 40]


def test_a_total_of_single_trials_is_left_out(read):
    assert read("a,1|a,0|b,0|b,0|Total,1", "ad,clicked") == [2, 2]


def test_subtotals_named_like_any_row_are_refused(read):
    with pytest.raises(InputError, match="line 7: the other rows add up to 2 times this total"):
        read("North,3,40|a,1,10|b,2,30|South,5,20|c,5,20|Grand Total,8,60", "ad,clicks,views")
