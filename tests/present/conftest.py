import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import betabern as bb
from betabern.cli.main import main


@pytest.fixture(scope="session")
def bci_path():
    return Path(__file__).parents[2] / "examples" / "bci.csv"


@pytest.fixture(scope="session")
def bci(bci_path):
    return bb.read_incidence(bci_path)


@pytest.fixture(scope="session")
def fit(bci):
    return bb.forecast(bci)


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command line in an empty folder. Gives its status, and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["betabern", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
