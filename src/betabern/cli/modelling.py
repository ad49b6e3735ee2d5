"""The options of the commands that fit a forecast."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from betabern.cli.reading import Source
from betabern.common.errors import InputError

if TYPE_CHECKING:
    from betabern.discovery.forecasting import Forecast


def count_option(metavar: str, text: str) -> Any:
    """An option that takes a whole number, such as 500, 10,000 or 1e7."""
    return typer.Option(metavar=metavar, help=text, parser=_count, show_default=False)


def _count(text: str) -> int:
    digits = str(text).replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", str(text)) else text
    try:
        if (value := float(digits)).is_integer():
            return int(value)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a whole number, such as 500 or 1e7.")


Level = Annotated[float, typer.Option(metavar="P", help="The level of the intervals.")]
Ordered = Annotated[
    bool | None,
    typer.Option(
        "--ordered/--no-ordered",
        help="Forecast what comes next in time. The default where units are dates.",
        show_default=False,
    ),
]
Model = Annotated[
    Literal["bending", "plain"],
    typer.Option(help="plain is the three-parameter beta process, which is often too sure."),
]
MinCount = Annotated[int, count_option("R", "Fit only the features seen at least R times.")]
PoolSize = Annotated[int | None, count_option("K", "How many features exist at most.")]
Effort = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Each unit's area, hours or depth.")
]
FutureEffort = Annotated[
    float | None,
    typer.Option(metavar="E", help="That of each further unit. [default: the same mix as so far]"),
]


def with_effort_column(source: Source, effort: str | None) -> Source:
    """`source`, read so that a column of efforts in the file itself is taken for no feature."""
    return Source(source.paths, source.options | {"covariates": [effort]}) if effort else source


def fit_one(data: Any, future_effort: float | None, **settings: Any) -> Forecast:
    """The forecast of one data set, for further units of the stated effort."""
    from betabern.discovery.forecasting import forecast

    fit = forecast(data, **settings)
    return fit if future_effort is None else fit.at_effort(future_effort)


def refuse_with_groups(**given: object) -> None:
    """Refuse whichever of these options was given, since it is for one data set."""
    for name, value in given.items():
        if value is not None:
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{flag} is for one data set, but here there are several groups.")
