"""`betabern describe`."""

from dataclasses import replace
from typing import Annotated

import typer

from betabern.cli.modelling import Level
from betabern.cli.plotting import Plot, check_plot, save_plot
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence
from betabern.present import plots


@reads_incidence
def run(
    source: Source,
    size: Annotated[
        list[float] | None,
        typer.Option(metavar="T", help="Rarefy or extrapolate to T units. Repeat for several."),
    ] = None,
    coverage: Annotated[
        list[float] | None, typer.Option(metavar="C", help="The same to a coverage, such as 0.95.")
    ] = None,
    level: Level = 0.95,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show what was read, the spectrum and the classical estimators.

    These are Chao2, both jackknives, the sample coverage and Hill numbers.

    Example: betabern describe plots.csv --size 20 --coverage 0.95 --plot spectrum.png
    """
    from betabern.common.checks import as_level
    from betabern.discovery.classical.diversity import rarefy
    from betabern.discovery.description import describe

    as_level(level, "--level")
    check_plot(plot, source.paths)
    result = describe(source.read(), level)
    curves = {}
    for basis, sizes, shares in (("size", size, None), ("coverage", None, coverage)):
        if sizes or shares:
            curve = rarefy(result.data, sizes, coverage=shares, orders=[0, 1, 2], level=level)
            curves[f"by_{basis}"] = replace(curve.table(), lead=(f"Hill numbers by {basis}:",))
    save_plot(plot, lambda ax: plots.spectrum(result.data, ax=ax))
    show(result, as_json, **curves)
