"""Files as people save them give the same result as clean ones."""

import bz2
import gzip
import lzma
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betabern import InputError
from betabern.readers.containers import delimited
from betabern.readers.read import read_incidence
from tests.readers.shown import shown

EXPECTED = "A: elm érable; B: érable; C: elm"
TABLES = {
    "long": "site,species\nA,érable\nA,elm\nB,érable\nC,elm\n",
    "unnamed": "pond,newt\nA,érable\nA,elm\nB,érable\nC,elm\n",
    "counted": "site,species,cover\nA,érable,0.5\nA,elm,1.5\nB,érable,2\nB,elm,0.0\nC,elm,1\n",
    "wide": "pond,érable,elm\nA,0.5,1.5\nB,2,0.0\nC,0,1\n",
    "ticked": "pond,érable,elm\nA,x,x\nB,x,\nC,,x\n",
}
MESS = {
    "semicolons": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t").replace(".", ","),
    "bars": lambda t: t.replace(",", "|"),
    "hint": lambda t: "sep=;\n" + t.replace(",", ";"),
    "bom": lambda t: t.encode("utf-8-sig"),
    "cp1252": lambda t: t.encode("cp1252"),
    "utf-16": lambda t: t.encode("utf-16"),
    "utf-16-be": lambda t: t.encode("utf-16-be"),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "unended": lambda t: t.strip(),
    "gzip": lambda t: gzip.compress(t.encode()),
    "bzip2": lambda t: bz2.compress(t.encode(), 1),
    "xz": lambda t: lzma.compress(t.encode()),
    "title": lambda t: "Spring survey\n" + t,
    "title with a comma": lambda t: "Survey of woods, 2024\n\n" + t,
    "padded title": lambda t: "Survey,,\n,,\n" + t,
    "details": lambda t: "Exported:,2024-05-01\nBy,Jo\n\n" + t,
    "comments": lambda t: "# a, b\n# c\n" + t.replace("\nB", "\n# later\nB", 1),
    "blank rows": lambda t: "\n" + t.replace("\nB", "\n\n  \n,\nB", 1) + "\n,\n",
    "footnote": lambda t: t + "Counted by two people\n",
    "footnotes": lambda t: t + "\n* estimated,\nSource: Jo, Al, Bo, and others\n",
    "fence": lambda t: f"```csv\n{t}```\n",
    "spaces": lambda t: t.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quotes": lambda t: '"' + t.strip().replace(",", '", "').replace("\n", '"\n"') + '"\n',
    "last separator": lambda t: t.replace("\n", ",\n"),
    "first separator": lambda t: "," + t.replace("\n", "\n,"),
    "split accent": lambda t: t.replace("é", unicodedata.normalize("NFD", "é"), 1),
}


@pytest.mark.parametrize("mess", MESS)
@pytest.mark.parametrize("table", TABLES)
def test_mess_changes_nothing(read, table, mess):
    content = MESS[mess](TABLES[table])
    assert shown(read(content if isinstance(content, bytes) else content.encode())) == EXPECTED


def test_what_is_left_out_is_said(read):
    notes = " ".join(read("Spring survey\n" + TABLES["long"] + "Source: Jo").notes)
    assert "'Spring survey'" in notes
    assert "'Source: Jo'" in notes


def test_lines_are_counted_as_an_editor_does(read):
    text = 'Title /  / site,species,n / A,"two / lines",1 /  / A,elm,-1'
    with pytest.raises(InputError, match="line 7, column 'n'"):
        read(text)


@pytest.mark.parametrize("text", ['A,"oak / B,elm / C,ash', 'A,oak / ",elm / ",ash / B,oak'])
def test_a_stray_quote_does_not_swallow_rows(read, text):
    with pytest.raises(InputError, match=r"line [23]: a quotation mark"):
        read("site,species / " + text)


def outcome(path):
    try:
        return shown(read_incidence(path, unit="unit", feature="feature"))
    except InputError as error:
        return str(error)


CELLS = st.sampled_from(["a", "b", " a", "é", "", "7", '"a,b"', '5" pot', '"x\ny"', ' "a"', "# c"])


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    rows=st.lists(st.lists(CELLS, max_size=5), max_size=4),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_the_fast_parser_agrees_with_the_careful_one(tmp_path_factory, rows, end):
    path = tmp_path_factory.getbasetemp() / "both.csv"
    lines = ["Title", "", "unit,feature,notes", "u,f,", *map(",".join, rows), "v,g,h", ""]
    path.write_bytes(end.join(lines).encode())
    careful = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_POLARS_BYTES", 0)
        assert outcome(path) == careful


WORDS = [
    "site",
    "species",
    "count",
    "date",
    "pH",
    "Total",
    "",
    "A",
    "oak",
    "x",
    "NA",
    "0",
    "1",
    "7",
]
OPTIONS = [
    {},
    {"format": "wide"},
    {"unit": "site"},
    {"period": "day"},
    {"n_units": 9},
    {"header": 0},
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    rows=st.lists(st.lists(st.sampled_from([*WORDS, "2024-01-02"]), max_size=4), max_size=6),
    options=st.sampled_from(OPTIONS),
)
def test_any_table_gives_sound_data_or_a_message(tmp_path_factory, rows, options):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        data = read_incidence(path, **options)
    except InputError as error:
        assert "any.csv" in str(error) or "--" in str(error)
    else:
        assert len(set(data.units)) == data.n_units > 0
        assert None not in data.features
