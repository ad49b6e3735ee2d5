"""Python names keywords, and the command line names flags."""

import subprocess
import sys

import pytest

import betabern as bb
from betabern.common.spelling import spelled


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give --value 'my count'.", "Give value='my count'."),
        ("Name it with --unit, or --no-dates.", "Name it with unit=, or dates=False."),
        ("Try --through 2024-03-01 or --period day.", "Try through='2024-03-01' or period='day'."),
        (
            "The label 'a --b c' isn't in --metadata FILE.",
            "The label 'a --b c' isn't in metadata=FILE.",
        ),
        ("plots--north.csv", "plots--north.csv"),
    ],
)
def test_flags_become_keywords_but_labels_stay(message, expected):
    assert spelled(message) == expected


def test_one_error_in_both_spellings():
    with pytest.raises(ValueError, match=r"^pool_size is 9"):
        bb.forecast(bb.read_incidence("examples/bci.csv"), pool_size=9)
    command = [sys.executable, "-m", "betabern", "forecast", "examples/bci.csv", "--pool-size", "9"]
    assert "--pool-size is 9" in subprocess.run(command, capture_output=True, text=True).stderr


def test_printed_results_name_keywords():
    assert "units_in='columns'" in repr(bb.read_incidence("examples/bci.csv"))
