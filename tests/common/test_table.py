"""Users' text stays text, JSON is strict, and a failed write changes nothing."""

import json
from dataclasses import replace

import numpy as np
import pytest

from betabern.common.output import replacing
from betabern.common.table import Table, to_json
from betabern.rates.report import Report

LABELS = ["<b>&", "[red]x[/red] :smile:", "a\x1b[2Jb\nc", "樹木"]
TABLE = Table({"label": LABELS, "rate": np.array([0.5, np.nan, np.inf, 1234.5])}, tuple(LABELS))


def test_text_neither_styles_nor_obeys_labels():
    text = TABLE.to_text()
    assert "\x1b" not in text
    assert text.count("[red]x[/red] :smile:") == 2
    assert text.splitlines()[-1] == "樹木" + " " * 18 + "1,234"


def test_html_escapes_labels():
    assert TABLE.to_html().count("&lt;b&gt;&amp;") == 2
    assert "<b>" not in TABLE.to_html()


def test_json_has_no_nan_and_keeps_labels():
    rows = json.loads(to_json(TABLE.records()))
    assert [row["rate"] for row in rows] == [0.5, None, None, 1234.5]
    assert [row["label"] for row in rows] == LABELS


def test_long_tables_are_cut_for_people_only():
    table = Table({"x": np.arange(1000)}, max_rows=3)
    assert table.to_text().endswith("... and 997 more rows.")
    assert len(table.to_frame("pandas")) == len(table.records()) == 1000


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyError), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with pytest.raises(ValueError, match="Cannot write"), replacing(tmp_path / "no" / "out.txt"):
        pass


def test_a_ranking_writes_the_same_json_its_quick_way():
    report = Report(
        replace(TABLE, columns={**TABLE.columns, "x": ["😀", None, '"', "\x9b"]}), {"a": 1}
    )
    assert report.to_json().isascii()
    assert json.loads(report.to_json()) == json.loads(to_json(report.to_dict()))


def test_only_what_people_read_is_sorted():
    table = Table({"who": ["a", "b", "c"], "p": [1, 3, 2]}, largest_first="p", max_rows=2)
    assert table.to_text().split()[2:6] == ["b", "3", "c", "2"]
    assert [row["who"] for row in table.records()] == ["a", "b", "c"]
