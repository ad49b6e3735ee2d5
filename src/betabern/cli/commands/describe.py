"""`betabern describe`."""

from betabern.cli.modelling import Level
from betabern.cli.plotting import Plot, check_plot, save_plot
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence
from betabern.present import plots


@reads_incidence
def run(
    source: Source,
    level: Level = 0.95,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Show what was read, the spectrum and the classical estimators.

    These are Chao2, both jackknives, the sample coverage and Hill numbers.

    Example: betabern describe plots.csv --plot spectrum.png
    """
    from betabern.common.checks import as_level
    from betabern.discovery.description import describe

    as_level(level, "--level")
    check_plot(plot, source.paths)
    result = describe(source.read(), level)
    save_plot(plot, lambda ax: plots.spectrum(result.data, ax=ax))
    show(result, as_json)
