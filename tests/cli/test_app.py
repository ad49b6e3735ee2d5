"""What every command shares: help, pipes and interruption."""

import os
import subprocess
import sys

import pytest

import betabern as bb
from betabern.cli.app import COMMANDS

COMMAND = [sys.executable, "-m", "betabern"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(betabern, name):
    status, out, _ = betabern(name, "--help")
    assert status == 0
    assert f"betabern {name} " in out.partition("Example")[2]
    assert "--json" in out


def test_version(betabern):
    assert betabern("--version")[:2] == (0, f"betabern {bb.__version__}\n")


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    words = ["describe", "-", "--format", "baskets"]
    done = subprocess.run(
        [*COMMAND, *words], input=b"a b\nb c\n", stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_terminal_without_unicode_gives_no_traceback():
    words, text = ["describe", "-"], "plot,Ωmega,b\np1,1,0\np2,1,1\np3,0,2\n".encode()
    env = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, *words], input=text, capture_output=True, env=env)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_interruption_gives_no_traceback(betabern, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("betabern.cli.reading.Source.read", interrupt)
    status, _, error = betabern("forecast", "any.csv")
    assert (status, error.strip()) == (130, "")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_in_sections_with_few_options_first(betabern, name):
    first, _, rest = betabern(name, "--help")[1].partition("\nOutput:\n")
    assert "--json" in rest
    assert first.count("\n  --") <= 12
