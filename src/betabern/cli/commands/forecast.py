"""`betabern forecast`."""

from typing import Annotated, Any

import typer

from betabern.cli.modelling import Level, MinCount, Model, Ordered, PoolSize
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence


@reads_incidence
def run(
    source: Source,
    more: Annotated[
        list[int] | None,
        typer.Option(
            metavar="M",
            help="How many more units. Repeat for several. [default: 1, n/2, n, 2n, 5n]",
            show_default=False,
        ),
    ] = None,
    level: Level = 0.9,
    ordered: Ordered = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Forecast each group, and compare them."),
    ] = None,
    model: Model = "bending",
    min_count: MinCount = 1,
    pool_size: PoolSize = None,
    as_json: Json = False,
) -> None:
    """Forecast how many new features the next units will bring.

    Example: betabern forecast plots.csv --more 20 --more 100
    """
    from betabern.common.checks import as_count, as_level
    from betabern.discovery.forecasting import forecast

    as_level(level, "--level")
    horizons = [as_count(horizon, "--more") for horizon in more] if more else None
    options: dict[str, Any] = {
        "ordered": ordered,
        "model": model,
        "min_count": min_count,
        "pool_size": pool_size,
    }
    if by is None:
        show(forecast(source.read(), **options).outlook(horizons, level), as_json)
    else:
        from betabern.discovery.groups import forecast_groups

        show(forecast_groups(source.read_groups(by), horizons, level=level, **options), as_json)
