"""`betabern forecast`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from betabern.cli.modelling import Level, MinCount, Model, Ordered, PoolSize
from betabern.cli.plotting import Plot, check_plot, saving_plot
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence
from betabern.common.errors import InputError
from betabern.present import plots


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
    times: Annotated[
        int | None,
        typer.Option(metavar="R", help="Also forecast the new features seen exactly R times."),
    ] = None,
    known: Annotated[
        int | None,
        typer.Option(metavar="M", help="Also give each known feature's chance in M more units."),
    ] = None,
    score: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also rank this file's units by surprise.")
    ] = None,
    plot: Plot = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="OUT.html", help="Write the whole answer as one page, to send on."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Forecast how many new features the next units will bring.

    Example: betabern forecast plots.csv --more 20 --more 100

    Example: betabern forecast plots.csv --plot curve.png --report forecast.html
    """
    from betabern.cli import details
    from betabern.common.checks import as_count
    from betabern.discovery.forecasting import forecast
    from betabern.discovery.models.prediction import interval_level
    from betabern.present.destination import check_output

    interval_level(level, "--level")
    horizons = [as_count(horizon, "--more") for horizon in more] if more else None
    if by is not None and (times, known, score) != (None, None, None):
        raise InputError("--times, --known and --score are for one data set. Leave out --by.")
    inputs = [*source.paths, score] if score else source.paths
    check_plot(plot, inputs)
    if report:
        check_output(report, (".html", ".htm"), inputs)
    options: dict[str, Any] = {
        "ordered": ordered,
        "model": model,
        "min_count": min_count,
        "pool_size": pool_size,
    }
    fit: Any
    result: Any
    if by is None:
        fit = forecast(source.read(), **options)
        result = fit.outlook(horizons, level)
    else:
        from betabern.discovery.groups.forecasting import forecast_groups

        fit = result = forecast_groups(source.read_groups(by), horizons, level=level, **options)
    extras = {}
    if times is not None:
        extras["seen_times"] = details.seen_times(fit, result, times)
    if known is not None:
        extras["known_features"] = fit.known_features(known).table()
    if score is not None:
        extras["scores"] = details.scores(fit, source, score)
    with saving_plot(plot, lambda ax: plots.discovery(fit, horizons, level=level, ax=ax)):
        if report:
            from betabern.present.report.page import write_report

            first, *others = source.paths
            title = "Standard input" if first == "-" else Path(first).name
            title += f" and {len(others):,} more" if others else ""
            command = shlex.join(["betabern", *sys.argv[1:]])
            write_report(fit, report, horizons, level=level, title=title, command=command)
    show(result, as_json, **extras)
