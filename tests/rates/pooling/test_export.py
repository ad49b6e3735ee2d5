import csv

import polars as pl
import pytest

from betabern import InputError
from betabern.present.export import check_destination, write_table

LABELS = ["=A1", "+SUM(1)", "-2+3", "@x", "\tx", " =1", "-3.5", "+1e5", "a=b", "007", 'a,"b"\n']


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("OUT.TSV", "\t")])
@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(LABELS)])
def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path, name, separator, kind):
    frame = pl.DataFrame({"=name": pl.Series(LABELS, dtype=kind), "^x.*$": -1.5, "*": "-"})
    write_table(frame, tmp_path / name)
    with (tmp_path / name).open(newline="") as file:
        header, *rows = csv.reader(file, delimiter=separator)
    assert header == ["'=name", "^x.*$", "*"]
    assert [row[0] for row in rows] == [f"'{label}" for label in LABELS[:6]] + LABELS[6:]
    assert {row[1] for row in rows} == {"-1.5"}


def test_parquet_keeps_labels_as_they_are(tmp_path):
    frame = pl.DataFrame({"=name": LABELS})
    write_table(frame, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(frame)


def test_a_refused_table_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match="'a' holds lists"):
        write_table(pl.DataFrame({"a": [[1]]}), path)
    assert path.read_text() == "old"


def test_bad_destinations_are_named(tmp_path):
    (source := tmp_path / "in.csv").write_text("k,n")
    with pytest.raises(InputError, match="it is the input"):
        check_destination(tmp_path / "." / "in.csv", source)
    with pytest.raises(InputError, match=r"must end in \.csv"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "out.xls")
    with pytest.raises(InputError, match="Cannot write"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "missing" / "out.csv")
