"""`betabern describe`."""

from typing import Annotated

import typer

from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence


@reads_incidence
def run(
    source: Source,
    level: Annotated[float, typer.Option(metavar="P", help="The level of the intervals.")] = 0.95,
    as_json: Json = False,
) -> None:
    """Show what was read, the spectrum and the classical estimators.

    These are Chao2, both jackknives, the sample coverage and Hill numbers.

    Example: betabern describe plots.csv
    """
    from betabern.common.checks import as_level
    from betabern.discovery.description import describe

    as_level(level, "--level")
    show(describe(source.read(), level), as_json)
