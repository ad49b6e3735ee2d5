import sys

import pytest

from betabern.cli.main import main


@pytest.fixture
def betabern(monkeypatch, capsys):
    """Run the command line, and give its exit status, standard output and standard error."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["betabern", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
