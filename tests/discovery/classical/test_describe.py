import json

import pytest
from typer.testing import CliRunner

from betabern.cli.app import app
from betabern.discovery.description import describe
from betabern.incidence.data import Incidence

PLOTS = "plot,oak,elm,ash,fir,yew\np,1,1,1,0,0\nq,1,1,0,0,0\nr,1,0,0,1,0\ns,1,0,0,0,1\n"


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        (tmp_path / "plots.csv").write_text(content)
        arguments = ["describe", str(tmp_path / "plots.csv"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def test_text_says_what_was_read_first_and_concludes_last(run):
    text = " ".join(run(PLOTS, "--level", "0.9").split())
    assert text.startswith("4 units in rows, 5 features, 9 presences")
    assert "90% low 90% high observed 5.0 - - Chao2 8.4" in text
    assert text.endswith(
        "3 more, and it tends to be low. About 27% of what the next unit shows will be new."
    )


def test_json(run):
    found = json.loads(run(PLOTS, "--json"))
    assert (found["n_units"], found["n_features"], found["n_presences"]) == (4, 5, 9)
    assert found["spectrum"][0] == {"times": 1, "features": 3}
    assert found["richness"]["chao2"] == found["diversity"][0]["estimate"] == 8.375


def test_one_unit_gets_strict_json_and_a_reason(run):
    content = "unit,feature\np,oak\np,elm\n"
    found = json.loads(run(content, "--json"), parse_constant=pytest.fail)
    assert found["richness"]["chao2_interval"] == [2, None]
    assert "takes two or more" in run(content)


def test_no_feature():
    assert "No feature was seen" in describe(Incidence.from_counts([], 5))._repr_html_()
