"""The option --abundance, and reading a command's input as one data set or as groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from betabern.cli.reading import Source

if TYPE_CHECKING:
    from betabern.incidence.abundance import Abundance
    from betabern.incidence.data import Incidence

AbundanceFlag = Annotated[
    bool,
    typer.Option(
        "--abundance",
        help="Count individuals or reads, not units. Each sample of a table stands by itself, "
        "unless --by COLUMN or --by all pools them.",
    ),
]


def read_samples(source: Source, by: str | None = None) -> Abundance | dict[str, Abundance]:
    """The one sample of individuals, or several by name."""
    from betabern.readers import abundance

    return abundance.read_samples(source.paths, by, **source.options)


def read_data(
    source: Source, by: str | None = None, abundance: bool = False
) -> Incidence | Abundance | dict[str, Incidence] | dict[str, Abundance]:
    """One data set, or several by name: groups, a table's samples, or iNEXT's assemblages."""
    if abundance:
        return read_samples(source, by)
    if by is not None:
        return source.read_groups(by)
    options = source.options
    if str(options.get("format")).lower() != "inext" or {"value", "n_units"} & options.keys():
        return source.read()
    from betabern.readers.abundance import read_inext

    groups = read_inext(source.paths, **options)
    return groups if len(groups) > 1 else source.read()
