"""`betabern describe`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from betabern.cli.modelling import Level
from betabern.cli.plotting import Plot, check_plot, saving_plot
from betabern.cli.printing import Json, show
from betabern.cli.reading import Source, reads_incidence
from betabern.cli.samples import AbundanceFlag, read_data
from betabern.common.errors import InputError


@reads_incidence
def run(
    source: Source,
    abundance: AbundanceFlag = False,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare the groups of this column.")
    ] = None,
    size: Annotated[
        list[float] | None,
        typer.Option(metavar="T", help="Rarefy or extrapolate to T units. Repeat for several."),
    ] = None,
    coverage: Annotated[
        list[float] | None, typer.Option(metavar="C", help="The same to a coverage, such as 0.95.")
    ] = None,
    pangenome: Annotated[
        bool | None,
        typer.Option(
            help="Add core, shell and cloud, Heaps' exponent, and the pan and core curves.  "
            "[default: if the units are genomes]",
            show_default=False,
        ),
    ] = None,
    level: Level = 0.95,
    plot: Plot = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="size|coverage",
            help="Plot Hill numbers against this.  [default: size for groups, else the spectrum]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.csv", help="Write the table of diversity, as CSV, TSV or Parquet."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what was read, the spectrum and the classical estimators.

    These are Chao1 or Chao2, ACE, both jackknives, the sample coverage and Hill numbers.

    Example: betabern describe plots.csv --size 20 --coverage 0.95 --plot spectrum.png

    Example: betabern describe otus.tsv --abundance --metadata samples.tsv --by soil --plot hill.pdf
    """
    from betabern.common.checks import as_level
    from betabern.discovery.descriptions.description import describe

    as_level(level, "--level")
    if against and (not plot or against.lower() not in ("size", "coverage")):
        raise InputError("--against takes size or coverage, and is for the picture of --plot.")
    inputs = [*source.paths, *filter(None, [source.options.get("metadata")])]
    check_plot(plot, inputs)
    if out:
        from betabern.present import export

        export.check_destination(out, inputs)
    data: Any = read_data(source, by, abundance)
    asked = size or coverage or plot or out or pangenome
    if not (asked or abundance or isinstance(data, dict) or data.store.has_repeats):
        return show(data, as_json)
    result = describe(data, level, sizes=size, coverage=coverage, pangenome=pangenome)

    def draw(ax: Any) -> object:
        from betabern.present.plots import frequencies, genes, hill

        if against or isinstance(data, dict):
            basis: Any = (against or "size").lower()
            return hill.diversity(data, basis, level=level, ax=ax)
        if result.pangenome:
            return genes.pangenome(result.pangenome, ax=ax)
        return frequencies.spectrum(data, ax=ax)

    with saving_plot(plot, draw):
        if out:
            export.write_table(
                (result if isinstance(data, dict) else result.diversity).to_frame(), out
            )
    return show(result, as_json)
