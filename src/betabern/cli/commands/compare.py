"""`betabern compare`."""

import math
import re
from typing import Annotated

import typer

from betabern.cli.plotting import Plot, check_plot, save_plot
from betabern.cli.printing import Json, show
from betabern.common.errors import InputError
from betabern.present import plots

_COUNT = r"\s*([0-9]+|[0-9]{1,3}(?:[,_' ][0-9]{3})+|[0-9]{1,3}[eE]\+?[0-9]{1,2})\s*"
_ARM = re.compile(rf"(?:(.*)[=:])?{_COUNT}/{_COUNT}", re.DOTALL)
_PRIORS = {"uniform": "1,1", "jeffreys": "0.5,0.5"}


def run(
    arms: Annotated[
        list[str],
        typer.Argument(
            metavar="ARM", help="Each arm as SUCCESSES/TRIALS, or NAME=SUCCESSES/TRIALS."
        ),
    ],
    prior: Annotated[
        str,
        typer.Option(metavar="A,B", help="Every arm's prior: two shapes, uniform or jeffreys."),
    ] = "uniform",
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The arm to measure from. By default the first."),
    ] = None,
    level: Annotated[float, typer.Option(help="The probability that an interval holds.")] = 0.95,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="For rates of errors, churn or harm.")
    ] = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Say which arm has the best rate, how surely, and by how much.

    \b
    Examples:
      betabern compare 120/1000 150/1000
      betabern compare old=31/980 new=18/1020 --lower-is-better --prior jeffreys
    """
    from betabern.rates.comparing.arms import default_names
    from betabern.rates.comparing.comparison import compare
    from betabern.rates.distributions.beta import Beta

    if len(arms) < 2:
        raise InputError("Give two or more arms, such as: betabern compare 120/1000 150/1000")
    check_plot(plot)
    names, successes, trials = zip(*map(_parse_arm, arms), strict=True)
    result = compare(
        successes=successes,
        trials=trials,
        prior=Beta(*_parse_prior(prior)),
        names=[
            name or letter for name, letter in zip(names, default_names(len(arms)), strict=True)
        ],
        baseline=baseline,
        level=level,
        lower_is_better=lower_is_better,
    )
    save_plot(plot, lambda ax: plots.densities(result, level=level, ax=ax))
    show(result, as_json)


def _parse_arm(text: str) -> tuple[str, float, float]:
    """The name, which may be empty, the successes and the trials."""
    match = _ARM.fullmatch(text)
    if not match:
        raise InputError(
            f"The arm {text!r} must be two whole numbers, 0 or more, written SUCCESSES/TRIALS, "
            "such as 120/1000 or control=120/1000."
        )
    successes, trials = (float(re.sub("[,_' ]", "", count)) for count in match.groups()[1:])
    if successes > trials:
        raise InputError(
            f"The arm {text!r} has more successes than trials. Write it as SUCCESSES/TRIALS."
        )
    return (match[1] or "").strip(), successes, trials


def _parse_prior(text: str) -> tuple[float, float]:
    shapes = _PRIORS.get(text.lower(), text.lower()).removeprefix("beta").strip("() ")
    try:
        a, b = map(float, shapes.split(","))
    except ValueError:
        a = b = 0.0
    if not (0 < a < math.inf and 0 < b < math.inf):
        raise InputError(
            f"--prior is {text!r}, but it must be two shapes above 0, such as 2,50, "
            "or uniform, or jeffreys."
        )
    return a, b
