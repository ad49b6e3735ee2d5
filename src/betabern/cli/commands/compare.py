"""`betabern compare`."""

from functools import partial
from typing import Annotated, Any

import typer

from betabern.cli.plotting import Plot, check_plot, save_plot
from betabern.cli.printing import Json
from betabern.cli.reading import Decimal, Encoding, Footer, Header, Separator, Sheet
from betabern.cli.trial_options import Failures, Level, LowerIsBetter, Successes, Trials, column
from betabern.cli.typed_arms import are_arms, parse_arms, parse_prior
from betabern.common.errors import InputError
from betabern.present import plots

_FEW_ARMS = 4
"""Up to so many arms are compared sooner than the compiler loads."""


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def run(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="ARM... | FILE",
            help="Each arm as SUCCESSES/TRIALS or NAME=SUCCESSES/TRIALS; or a table with a row "
            "for each user, or for each day and arm.",
            show_default=False,
        ),
    ],
    baseline: Annotated[
        str | None, _option("NAME", "The arm to measure from. [default: the first, or control]")
    ] = None,
    lower_is_better: LowerIsBetter = False,
    margin: Annotated[
        float | None,
        _option("RATE", "The gain that matters: 0.01 is a point. Below 0 for non-inferiority."),
    ] = None,
    min_lift: Annotated[
        float | None, _option("SHARE", "The same, as a share of the baseline: 0.05 is 5%.")
    ] = None,
    more: Annotated[
        list[float] | None, _option("N", "Give the chance of a verdict after N more trials an arm.")
    ] = None,
    power: Annotated[
        float | None, _option("P", "Give the trials needed for this chance of a verdict.")
    ] = None,
    prior: Annotated[
        list[str] | None,
        _option("A,B", "Two shapes, uniform or jeffreys. For a mixture, repeat as A,B@WEIGHT."),
    ] = None,
    level: Level = 0.95,
    arm: Annotated[str | None, column("In a file, the arm of each row.")] = None,
    successes: Successes = None,
    trials: Trials = None,
    failures: Failures = None,
    by: Annotated[str | None, column("Compare within these segments too.")] = None,
    plot: Plot = None,
    sheet: Sheet = None,
    header: Header = None,
    footer: Footer = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    as_json: Json = False,
) -> None:
    """Say which arm has the best rate, how surely, and by how much.

    \b
    Examples:
      betabern compare 120/1000 150/1000
      betabern compare old=31/980 new=28/1020 --lower-is-better --margin -0.01 --power 0.8
      betabern compare users.csv --by country
    """
    from betabern.common.table import to_json
    from betabern.numerics.kernels import interpreting

    check_plot(plot, sources)
    options: dict[str, Any] = {
        "prior": parse_prior(prior) if prior else None,
        "baseline": baseline,
        "level": level,
        "lower_is_better": lower_is_better,
        "margin": margin,
        "min_lift": min_lift,
    }
    columns = {"arm": arm, "successes": successes, "trials": trials, "failures": failures, "by": by}
    layout: dict[str, Any] = {
        "sheet": sheet,
        "header": header,
        "footer": footer,
        "separator": separator,
    }
    layout |= {"encoding": encoding, "decimal": decimal}
    data = None
    if are_arms(sources):
        if given := [name for name, value in (columns | layout).items() if value is not None]:
            raise InputError(f"--{given[0]} is for a file, not for arms that are typed out.")
        options |= parse_arms(sources)
    else:
        from betabern.readers.experiment import read_experiment
        from betabern.readers.tables import read_table

        data = read_experiment(read_table(sources, **layout), **columns)
        options |= {"names": data.arms, "successes": data.successes, "trials": data.trials}

    n_pairs = len(options["names"]) * len(prior or [0]) ** 2
    with interpreting(n_pairs <= _FEW_ARMS and not (by or more or power or plot)):
        answer = partial(_answer, more=more or [], power=power, plot=plot, as_json=as_json)
        if data and data.segments and data.has_metrics:
            if plot:
                raise InputError("--plot draws one metric. Keep the rows of one.")
            rows = zip(data.segments, data.successes, data.trials, strict=True)
            each = {name: answer(options | {"successes": k, "trials": n}) for name, k, n in rows}
            if as_json:
                found: Any = {"groups": each}
            else:
                found = [part for name, own in each.items() for part in (_words(f"{name}:"), *own)]
        else:
            found = answer(options, segments=data and data.segments)
    if as_json:
        typer.echo(to_json(found | ({"reading_notes": data.notes} if data else {})))
    else:
        tables = [_words(" ".join(data.notes)), *found] if data else found
        typer.echo("\n\n".join(table.to_text() for table in tables))


def _answer(
    options: dict[str, Any],
    more: list[float],
    power: float | None,
    plot: Any,
    as_json: bool,
    segments: Any = None,
) -> Any:
    """One comparison, as plain values for JSON or else as a list of tables."""
    from betabern.rates.comparing.comparison import compare

    result: Any
    if segments:
        from betabern.rates.comparing.segments import compare_segments

        result = compare_segments(segments=segments, **options)
        overall = result.overall
    else:
        result = overall = compare(**options)
    ahead = overall.look_ahead(more, power) if more or power is not None else None
    save_plot(plot, lambda ax: plots.densities(overall, level=overall.level, ax=ax))
    if not as_json:
        return [*result.tables(), *(ahead.tables() if ahead else ())]
    return result.to_dict() | ({**ahead.facts, "ahead": ahead.table().records()} if ahead else {})


def _words(text: str) -> Any:
    from betabern.common.table import Table

    return Table({}, lead=(text,))
