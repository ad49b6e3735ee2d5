"""`betabern backtest`."""

from betabern.cli.modelling import Level, MinCount, Model, Ordered, PoolSize
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence


@reads_incidence
def run(
    source: Source,
    level: Level = 0.9,
    ordered: Ordered = None,
    model: Model = "bending",
    min_count: MinCount = 1,
    pool_size: PoolSize = None,
    as_json: Json = False,
) -> None:
    """Check on your own data how past forecasts would have done.

    Example: betabern backtest plots.csv
    """
    from betabern.common.checks import as_level
    from betabern.discovery.backtesting import backtest

    as_level(level, "--level")
    result = backtest(
        source.read(),
        ordered=ordered,
        level=level,
        model=model,
        min_count=min_count,
        pool_size=pool_size,
    )
    show(result, as_json)
