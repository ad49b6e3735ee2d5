"""`betabern backtest`."""

from typing import Annotated

import typer

from betabern.cli.modelling import Level, Model, Ordered, PoolSize
from betabern.cli.plotting import Plot, check_plot, save_plot
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence
from betabern.present import plots


@reads_incidence
def run(
    source: Source,
    more: Annotated[
        int | None, typer.Option(metavar="M", help="Hold back this many units in each trial.")
    ] = None,
    level: Level = 0.9,
    ordered: Ordered = None,
    model: Model = "bending",
    pool_size: PoolSize = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Check on your own data how past forecasts would have done.

    Example: betabern backtest plots.csv --plot backtest.png
    """
    from betabern.discovery.backtesting import backtest
    from betabern.discovery.models.prediction import interval_level

    interval_level(level, "--level")
    check_plot(plot, source.paths)
    result = backtest(
        source.read(),
        more=more,
        ordered=ordered,
        level=level,
        model=model,
        pool_size=pool_size,
    )
    save_plot(plot, lambda ax: plots.backtest(result, ax=ax))
    show(result, as_json)
