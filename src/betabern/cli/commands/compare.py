"""`betabern compare`."""

from dataclasses import replace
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

_FEW_ARMS = 12
"""Up to so many arms, the interpreter is done before the compiler has loaded."""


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
    cumulative: Annotated[
        bool, typer.Option("--cumulative", help="The file's counts are running totals.")
    ] = False,
    add_rows: Annotated[
        bool, typer.Option("--add-rows", help="Add up every row, even those that seem to overlap.")
    ] = False,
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

    check_plot(plot, sources)
    options: dict[str, Any] = {
        "prior": parse_prior(prior) if prior else None,
        "baseline": baseline,
        "level": level,
        "lower_is_better": lower_is_better,
        "margin": margin,
        "min_lift": min_lift,
    }
    columns: dict[str, Any] = {"arm": arm, "successes": successes, "trials": trials, "by": by}
    columns |= {"failures": failures, "cumulative": cumulative, "add_rows": add_rows}
    layout: dict[str, Any] = {"sheet": sheet, "header": header, "footer": footer}
    layout |= {"separator": separator, "encoding": encoding, "decimal": decimal}
    answer = partial(_answer, options, more=more or [], power=power, plot=plot, as_json=as_json)
    if are_arms(sources):
        for name, value in (columns | layout).items():
            if value is not None and value is not False:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is for a file, not for arms that are typed out.")
        found = answer(parse_arms(sources))
    else:
        from betabern.readers.experiment import read_experiment
        from betabern.readers.tables import read_table

        data = read_experiment(read_table(sources, **layout), **columns)
        if not isinstance(data, dict):
            found = answer(vars(data))
        elif plot:
            raise InputError("--plot draws one comparison. Keep the rows of one.")
        elif as_json:
            found = {"groups": {name: answer(vars(own)) for name, own in data.items()}}
        else:
            found = []
            for name, own in data.items():
                found += [_words(f"{name}:"), *answer(vars(own))]
    typer.echo(to_json(found) if as_json else "\n\n".join(table.to_text() for table in found))


def _answer(
    options: dict[str, Any],
    counts: dict[str, Any],
    more: list[float],
    power: float | None,
    plot: Any,
    as_json: bool,
) -> Any:
    """One comparison of `counts`, the fields of an `Experiment`: as JSON's values, or as tables."""
    from betabern.numerics.kernels import interpreting
    from betabern.rates.comparing.comparison import compare

    options = options | {name: counts[name] for name in ("names", "successes", "trials")}
    segments, notes = counts.get("segments"), counts.get("notes")
    with interpreting(_is_small(options, len(segments or [0]), bool(more or power))):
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
            lead = [_words(" ".join(notes))] if notes else []
            own = counts.get("headings", {})
            tables = [replace(each, headings={**each.headings, **own}) for each in result.tables()]
            return [*lead, *tables, *(ahead.tables() if ahead else ())]
        found = result.to_dict() | ({"reading_notes": notes} if notes else {})
    return found | ({**ahead.facts, "ahead": ahead.table().records()} if ahead else {})


def _is_small(options: dict[str, Any], n_segments: int, looks_ahead: bool) -> bool:
    n_pairs = len(getattr(options["prior"], "weights", [1])) ** 2  # of a mixture's components
    if looks_ahead and (options["margin"] or options["min_lift"] or n_pairs > 1):
        return False
    return n_pairs * n_segments * len(options["names"]) <= _FEW_ARMS


def _words(text: str) -> Any:
    from betabern.common.table import Table

    return Table({}, lead=(text,))
