"""The options of the commands that fit a forecast."""

from typing import Annotated, Literal

import typer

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
MinCount = Annotated[
    int, typer.Option(metavar="R", help="Fit only the features seen in at least R units.")
]
PoolSize = Annotated[
    int | None,
    typer.Option(metavar="K", help="How many features exist at most.", show_default=False),
]
