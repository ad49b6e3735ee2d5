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
        (["holdout=0/200", "main=10/100000"], "holdout leads, but not clearly"),
        (["0/200", "10/100000", "--prior", "uniform"], "A very probably has the higher"),
        (["100/1000", "99/1000", "--margin", "-0.03"], "It is very probable that B comes within 3"),
        (["100/1000", "99/1000", "--min-lift", "0.5"], "It is very unlikely that B beats A by"),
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
        (["1/10", "2/10", "--prior", "1,1@0"], "its weight follows"),
        (["1/10", "2/10", "--by", "x"], "--by is for a file"),
        (["1/10", "2/10", "--margin", "5"], "--margin is 5"),
        (["1/10", "2/10", "--margin", "0.1", "--min-lift", "0.1"], "not both"),
        (["1/10", "2/10", "--more", "1.5"], "--more is 1.5"),
        (["1/10", "2/10", "--more", "1e9"], "the limit is 10,000,000"),
        (["1/10", "2/10", "--power", "80"], "--power is 80"),
        (["1/10", "2/10", "3/10", "--power", "0.8"], "for two arms"),
        (["1/10", "2/10", "--level", "95"], "level is 95"),
        (["1/10", "2/10", "--baseline", "C"], "one of the arms: A, B"),
    ],
)
def test_bad_input(run, arguments, message):
    status, text = run(*arguments)
    assert status == 2
    assert message in text


def test_looking_ahead_with_a_mixture_prior(run):
    options = ["--prior", "20,180@0.8", "--prior", "uniform@0.2", "--more", "50", "--power", "0.3"]
    result = json.loads(run("12/100", "15/100", *options, "--json")[1])
    assert result["prior"] == {"weights": [0.8, 0.2], "a": [20, 1], "b": [180, 1]}
    soon, needed = result["ahead"]
    assert (soon["more"], needed["more"]) == (50, result["trials_needed"])
    assert soon["verdict"] < 0.3 <= needed["verdict"]


COUNTS = {("DE", "new"): (9, 60), ("DE", "control"): (4, 50), ("FR", "control"): (6, 30)}
COUNTS[("FR", "new")] = (8, 25)
USERS = [(*key, int(i < k)) for key, (k, n) in COUNTS.items() for i in range(n)]
BY_USER = "user_id,country,group,visits,converted\n" + "".join(
    f"{i},{country},{arm},{i % 7},{x}\n" for i, (country, arm, x) in enumerate(USERS)
)
BY_DAY = "Date;Variant ID;Variant name;Country;Visitors;Conversions\n" + "".join(
    f"0{day}.05.2024;{len(arm)};{arm};{country};{size};{hits}\n"
    for (country, arm), (k, n) in COUNTS.items()
    for day, hits, size in ((1, k - 1, n - 9), (2, 1, 9))
)


@pytest.fixture
def on_file(run, tmp_path):
    def on_file(text, *options):
        (path := tmp_path / "export.csv").write_text(text, encoding="utf-8")
        status, output = run(str(path), *options, "--json")
        return output if status else json.loads(output)

    return on_file


@pytest.mark.parametrize("text", [BY_USER, BY_DAY], ids=["users", "days"])
def test_an_export_gives_what_its_totals_do(run, on_file, text):
    typed = json.loads(run("control=10/80", "new=17/85", "--json")[1])
    assert on_file(text)["arms"] == typed["arms"]
    result = on_file(text, "--by", "country")
    assert result["arms"] == typed["arms"]
    assert {
        (segment, arm["arm"]): (arm["successes"], arm["trials"])
        for segment, own in result["groups"].items()
        for arm in own["arms"]
    } == COUNTS


def test_days_with_at_most_one_event_are_not_single_trials(on_file):
    result = on_file("day,arm,visitors,orders\n1,b,9,0\n1,a,8,1\n2,a,7,0\n2,b,30,1\n")
    assert [(arm["arm"], arm["trials"]) for arm in result["arms"]] == [("a", 15), ("b", 39)]


def test_metrics_are_never_added_together(run, on_file):
    text = "metric,arm,k,n\nclick,a,50,100\nclick,b,60,100\nbuy,a,5,100\nbuy,b,3,100\n"
    assert "--by metric" in on_file(text)
    expected = json.loads(run("a=5/100", "b=3/100", "--json")[1])
    assert on_file(text, "--by", "metric")["groups"]["buy"] == expected


def test_repeated_users_are_noted(on_file):
    assert "'user_id'" in on_file(BY_USER + "0,DE,new,1,1\n")["reading_notes"][-1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (BY_USER.replace("group", "page"), [], "which column holds the arms. Give --arm"),
        (BY_USER + "900,DE,Control,1,1\n", [], "differ only in letter case"),
        (BY_USER + "900,DE,,1,1\n", [], "line 167, column 'group': a blank"),
        (BY_USER.replace("new", "control"), ["--arm", "group"], "only the arm 'control'"),
        (BY_USER, ["--arm", "group", "--by", "group"], "both arms and segments"),
    ],
    ids=["no arms", "case", "blank", "one arm", "twice"],
)
def test_bad_exports(on_file, text, options, message):
    assert message in on_file(text, *options)


def test_the_guide_shows_what_is_printed(run):
    guide = (Path(__file__).parents[3] / "docs/comparing.md").read_text(encoding="utf-8")
    assert run("120/1000", "150/1000")[1] in " ".join(guide.split())
