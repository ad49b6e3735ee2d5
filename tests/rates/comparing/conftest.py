import pytest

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
