import pytest

from betabern import InputError, read_groups, read_incidence

OTUS = "#OTU ID\tS1\tS2\tS3 / o1\t4\t0\t1 / o2\t0\t2\t0"
SHEET = "sample-id;dose;area;code / #q2:types;a;b;c / S3;1.50;2,5;07 / S1;1.50;1;08 / S2;2;;09"


def test_a_sheet_is_read_like_any_table(write):
    data = read_incidence(write(OTUS), metadata=write(SHEET, "sheet.csv"))
    rows = data.metadata.select("unit", "area", "code").rows()
    assert rows == [("S1", 1.0, "08"), ("S2", None, "09"), ("S3", 2.5, "07")]


def test_groups_come_from_the_sheet_under_their_own_spelling(write):
    path, sheet = write(OTUS), write(SHEET, "sheet.csv")
    groups = read_groups(path, "dose", metadata=sheet)
    assert {name: group.units for name, group in groups.items()} == {
        "1.50": ["S1", "S3"],
        "2": ["S2"],
    }
    with pytest.raises(InputError, match=r"Neither the data nor .*sheet.csv has a column 'soil'"):
        read_groups(path, "soil", metadata=sheet)


def test_groups_come_from_the_file_beside_a_sheet(write):
    path = write("wood,site,species / N,A,oak / S,B,elm")
    groups = read_groups(path, "wood", unit="site", metadata={"site": ["B", "A"], "area": [2, 1]})
    assert groups["S"].metadata["area"].to_list() == [2]


def test_each_file_can_be_a_group(write):
    paths = (
        write("plot,oak,elm / a,1,0 / b,1,1", "bog.csv"),
        write("plot,ash,yew / a,2,0", "fen.csv"),
    )
    groups = read_groups(paths, "file")
    assert {name: group.features for name, group in groups.items()} == {
        "bog": ["oak", "elm"],
        "fen": ["ash"],
    }


def test_a_column_called_file_comes_before_the_names_of_files(write):
    paths = [write(f"file,site,species / x,{site},oak / y,C,elm", f"{site}.csv") for site in "AB"]
    assert list(read_groups(paths, "file", unit="site", feature="species")) == ["x", "y"]
