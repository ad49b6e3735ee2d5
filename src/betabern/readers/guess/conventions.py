"""Tables whose columns are named by a standard or by the program that wrote them."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile

from betabern.readers.guess import names
from betabern.readers.layout import Layout
from betabern.readers.options import Options
from betabern.readers.table.amounts import NUMBER, TEXT
from betabern.readers.table.cells import Cells


@dataclass(frozen=True)
class Convention:
    """The names in a standard long table. Of each list, the first that the file fills is taken.

    Attributes:
        name: The standard.
        signs: Columns of which one must be there.
        units: Keys of a unit, each with its columns parted by "+".
        features: Columns of features.
        times: Columns of dates, for `--period`.
        values: Columns of abundances. A blank in one is a presence that was not counted.
        statuses: Columns that tell presences from absences.
    """

    name: str
    signs: str
    units: str
    features: str
    times: str
    values: str = ""
    statuses: str = ""


_CONVENTIONS = (
    # Its counts are given for each event and again for each image, so they are not read.
    Convention(
        "Camtrap DP", "observationType", "deploymentID", "scientificName", "eventStart timestamp"
    ),
    Convention(
        "eBird",
        "samplingEventIdentifier submissionID subId",
        "checklistId samplingEventIdentifier submissionID subId",
        "scientificName sciName commonName",
        "observationDate date obsDt",
        "observationCount count howMany",
        "speciesObserved",
    ),
    Convention(
        "Darwin Core",
        "eventID occurrenceID basisOfRecord occurrenceStatus eventDate decimalLatitude",
        "eventID locationID+eventDate decimalLatitude+decimalLongitude+eventDate "
        "locality+eventDate locationID decimalLatitude+decimalLongitude locality eventDate",
        "scientificName",
        "eventDate",
        "individualCount organismQuantity",
        "occurrenceStatus",
    ),
)
_ROARY = re.compile(
    r"(?i)gene|non-unique.*|annotation|no\. \w+|avg .*|.* fragment|qc|inference|.* size nuc"
)


def find_convention(sample: Cells) -> Convention | None:
    """The standard that a long table follows."""
    for convention in _CONVENTIONS:
        needed = convention.signs, convention.features
        if all(present(sample, choices) for choices in needed) and keys(sample, convention.units):
            return convention
    return None


def keys(cells: Cells, choices: str) -> list[list[str]]:
    """Those of the choices that the table has, as it spells them."""
    found = [[cells.find(c, f"dwc:{c}") or "" for c in key.split("+")] for key in choices.split()]
    return [key for key in found if all(key)]


def present(cells: Cells, choices: str) -> list[str]:
    """Those of these columns that the table has, as it spells them."""
    return [column for key in keys(cells, choices) for column in key]


def gene_layout(cells: Cells, options: Options) -> Layout | None:
    """The layout of a table with a row for each gene and a column of loci for each genome.

    Roary and Panaroo are known by their headings. In the tables of PIRATE, OrthoFinder and the
    like, the genomes are the last columns, whose cells are names that never recur.
    """
    first, is_roary = cells.columns[0], all(map(cells.find, ("Non-unique Gene name", "Annotation")))
    if is_roary:
        others = list(filter(_ROARY.fullmatch, cells.columns))
    elif names.role(first) is names.Role.FEATURE:
        others = list(dropwhile(partial(_holds_loci, cells), cells.columns[:0:-1]))[::-1]
        if len(cells.columns) - len(others) < 4 or options.format == "long" or len(cells) < 3:
            return None
    else:
        return None
    gene = options.feature or first
    named = {
        "labels": [gene],
        "annotations": [column for column in dict.fromkeys([first, *others]) if column != gene],
        "ignored": [cells.column(name, "--ignore") for name in options.ignore],
    }
    left_out = tuple(cells.left_out(holding, columns) for holding, columns in named.items())
    layout = Layout("wide", "Roary" if is_roary else "loci", left_out=left_out)
    is_label = is_roary or not (cells.is_numeric(gene) and cells.labels(gene).repeats)
    if options.units_in == "rows":
        return replace(layout, units_in="rows", unit=(gene,))
    return replace(layout, units_in="columns", feature=(gene,) * is_label)


def _holds_loci(cells: Cells, column: str) -> bool:
    codes = cells[column][:200]
    loci = cells.texts.gather(codes[cells.amounts.kinds[codes] == TEXT])
    are_names = loci.is_unique().all() and loci.str.contains(r"\pL.*\d").all()
    return are_names and NUMBER not in cells.amounts.kinds[codes] and len(loci) > 0
