import json
from pathlib import Path

import pytest

from betabern import Beta, prob_greater
from betabern.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Run `betabern compare`, and give its status and what it printed, unwrapped."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["betabern", "compare", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, " ".join((printed.err if stop.value.code else printed.out).split())

    return run


def test_answers_in_words(run):
    status, text = run("120/1000", "150/1000")
    assert status == 0
    assert text.startswith("B very probably has the higher rate: the chance is 97.5%.")
    assert "the difference is +2.99 points (95% interval +0.00 to +5.99)" in text
    assert "Prior: the uniform Beta(1, 1)" in text


@pytest.mark.parametrize(
    ("arguments", "opening"),
    [
        (["12/100", "15/100"], "B leads, but not clearly"),
        (["0/0", "0/0"], "No arm leads"),
        (["1/1000", "900/1000"], "B very probably has the higher rate: the chance is over 99.9%"),
        (["old=90/980", "new=18/1020", "--lower-is-better"], "new very probably has the lower"),
        (["\x1b[31m=9/10", "1/10"], r"\x1b[31m very probably"),
    ],
)
def test_the_verdict(run, arguments, opening):
    assert run(*arguments)[1].startswith(opening)


def test_json(run):
    options = ["--prior", "Jeffreys", "--baseline", "x", "--level", "0.9", "--json"]
    result = json.loads(run("120/1000", "x=150/1000", *options)[1])
    assert result["prior"] == {"a": 0.5, "b": 0.5}
    assert (result["best"], result["baseline"], result["level"]) == ("x", "x", 0.9)
    first = result["arms"][0]
    assert (first["arm"], first["successes"], first["trials"]) == ("A", 120, 1000)
    assert first["prob_best"] == prob_greater(Beta(120.5, 880.5), Beta(150.5, 850.5))
    assert first["difference_low"] < first["difference"] < first["difference_high"] < 0


@pytest.mark.parametrize("arm", ["1,200/10,000", "1200/1e4", " 1 200 / 10_000 ", "A:1200/10000"])
def test_spellings_of_an_arm(run, arm):
    assert run(arm, "13/100") == run("1200/10000", "13/100")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1/10"], "two or more arms"),
        (["11/10", "1/10"], "'11/10' has more successes than trials"),
        (["1.000/10.000", "1/10"], "'1.000/10.000' must be two whole numbers"),
        (["1,5/10", "1/10"], "'1,5/10' must be two whole numbers"),
        (["x=-1/10", "1/10"], "0 or more"),
        (["12%", "15%"], "SUCCESSES/TRIALS"),
        (["1/1e30", "1/10"], "at most"),
        (["1/10", "2/10", "--prior", "0,1"], "--prior is '0,1'"),
        (["1/10", "2/10", "--prior", "flat-ish"], "uniform, or jeffreys"),
        (["1/10", "2/10", "--level", "95"], "level is 95"),
        (["1/10", "2/10", "--baseline", "C"], "one of the arms: A, B"),
    ],
)
def test_bad_input(run, arguments, message):
    status, text = run(*arguments)
    assert status == 2
    assert message in text


def test_the_guide_shows_what_is_printed(run):
    guide = (Path(__file__).parents[3] / "docs/comparing.md").read_text(encoding="utf-8")
    assert run("120/1000", "150/1000")[1] in " ".join(guide.split())
