"""The options of the commands that fit a forecast."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

from betabern.cli.reading import Source, whole_number


def count_option(metavar: str, text: str) -> Any:
    """An option that takes a whole number, such as 500, 10,000 or 1e7."""
    return typer.Option(metavar=metavar, help=text, parser=whole_number, show_default=False)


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
    typer.Option(
        metavar="bending|plain",
        help="plain is the three-parameter beta process, which is often too sure.",
    ),
]
MinCount = Annotated[int, count_option("R", "Fit only the features seen at least R times.")]
PoolSize = Annotated[int | None, count_option("K", "How many features exist at most.")]
Effort = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Each unit's area, hours or depth.")
]
FutureEffort = Annotated[
    float | None,
    typer.Option(metavar="E", help="Each further unit's effort. [default: the mix so far]"),
]


def with_effort_column(source: Source, effort: str | None) -> Source:
    """`source`, read so that a column of efforts in the file itself is taken for no feature."""
    return Source(source.paths, source.options | {"covariates": [effort]}) if effort else source


def at_effort(fit: Any, future_effort: float | None) -> Any:
    """The forecast of one data set or of groups, for further units of the stated effort."""
    from betabern.discovery.forecasting import Forecast

    if future_effort is None:
        return fit
    if isinstance(fit, Forecast):
        return fit.at_effort(future_effort)
    return replace(fit, fits={name: one.at_effort(future_effort) for name, one in fit.fits.items()})
