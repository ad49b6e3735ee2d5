import json
import subprocess
import sys

import pytest

from tests.present.reading import svg_texts


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("forecast --level 0.8", "80% interval"),
        ("plan --features 240", "chance of 240 species"),
        ("backtest", "Chao2"),
        ("describe", "seen in this many plots"),
    ],
)
def test_a_command_draws_its_picture_and_still_prints(command, words, run, bci_path, tmp_path):
    status, output = run(*command.split(), bci_path, "--plot", "out.SVG", "--json")
    assert (status, json.loads(output)["n_features"]) == (0, 225)
    assert words in svg_texts((tmp_path / "out.SVG").read_bytes())


def test_compare_writes_a_png(run, tmp_path):
    assert run("compare", "$a$=12/100", "_b=20/100", "--plot", "out.png")[0] == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_factorize_names_its_columns(run, tmp_path):
    rows = [f"r{at},{at % 2},{at % 2},{at % 2},{at % 3 // 2},{at % 3 // 2}" for at in range(60)]
    (tmp_path / "data.csv").write_text("\n".join(["site,$a$,_b,c,d,e", *rows]))
    assert run("factorize", "data.csv", "--units-in", "rows", "--plot", "out.svg")[0] == 0
    assert {"$a$", "_b"} <= set(svg_texts((tmp_path / "out.svg").read_bytes()))


def test_rates_names_its_rows(run, tmp_path):
    (tmp_path / "ads.csv").write_text("ad,successes,trials\n$1 & $2,3,40\n_b,30,100\nc,9,90\n")
    assert run("rates", "ads.csv", "--plot", "out.svg", "--out", "out.csv")[0] == 0
    assert {"$1 & $2", "_b", "shrunk"} <= set(svg_texts((tmp_path / "out.svg").read_bytes()))
    assert (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("option", "name", "words"),
    [
        ("--plot", "out.jpg", "must end in .png, .svg or .pdf"),
        ("--report", "out.csv", "must end in .html"),
        ("--plot", "nowhere/out.png", "no folder"),
        ("--plot", "folder.png", "not an ordinary file"),
    ],
)
def test_a_bad_destination_is_refused_before_reading(option, name, words, run, tmp_path):
    (tmp_path / "folder.png").mkdir()
    status, output = run("forecast", "absent.csv", option, name)
    assert status == 2
    assert words in output


@pytest.mark.parametrize(("option", "name"), [("--plot", "a.svg"), ("--report", "a.html")])
def test_the_input_is_never_replaced(option, name, run, tmp_path):
    (tmp_path / "data.csv").write_text("unit,feature\n1,a\n2,b\n")
    (tmp_path / name).symlink_to("data.csv")
    assert "it is the input" in run("forecast", "data.csv", option, name)[1]
    assert (tmp_path / "data.csv").read_text() == "unit,feature\n1,a\n2,b\n"


def test_a_failed_report_leaves_the_old_picture(run, bci_path, tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr("betabern.present.report.page.write_report", fail)
    (tmp_path / "out.svg").write_text("old")
    assert run("forecast", bci_path, "--plot", "out.svg", "--report", "out.html")[0] == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_command_that_draws_nothing_does_not_load_matplotlib(bci_path):
    script = (
        "import sys; from betabern import plots; from betabern.cli.app import app\n"
        "for name in ('forecast', 'describe'): app([name, sys.argv[1]], standalone_mode=False)\n"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, bci_path], check=False).returncode == 0
