"""Tables whose columns are named by a standard or by the program that wrote them."""

from dataclasses import dataclass

from betabern.readers.layout import Layout
from betabern.readers.options import Options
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
_ROARY = (
    *("Non-unique Gene name", "Annotation", "No. isolates", "No. sequences"),
    *("Avg sequences per isolate", "Genome Fragment", "Order within Fragment"),
    *("Accessory Fragment", "Accessory Order with Fragment", "QC", "Inference"),
    *("Min group size nuc", "Max group size nuc", "Avg group size nuc"),
)


def find_convention(sample: Cells) -> Convention | None:
    """The standard that a long table follows."""
    for convention in _CONVENTIONS:
        needed = convention.signs, convention.features
        if all(present(sample, names) for names in needed) and keys(sample, convention.units):
            return convention
    return None


def keys(cells: Cells, choices: str) -> list[list[str]]:
    """Those of the choices that the table has, as it spells them."""
    found = [[cells.find(name) or "" for name in key.split("+")] for key in choices.split()]
    return [key for key in found if all(key)]


def present(cells: Cells, choices: str) -> list[str]:
    """Those of these columns that the table has, as it spells them."""
    return [column for key in keys(cells, choices) for column in key]


def is_roary(sample: Cells) -> bool:
    """Whether this is gene_presence_absence.csv of Roary or Panaroo, whose cells name loci."""
    return all(map(sample.find, ("Gene", *_ROARY[:2])))


def roary_layout(cells: Cells, options: Options) -> Layout:
    """The layout of that table."""
    gene = options.feature or cells.column("Gene", "Roary's table")
    named = {
        "labels": [gene],
        "annotations": [c for c in map(cells.find, ("Gene", *_ROARY)) if c and c != gene],
        "ignored": [cells.column(name, "--ignore") for name in options.ignore],
    }
    left_out = tuple(cells.left_out(holding, columns) for holding, columns in named.items())
    if options.units_in == "rows":
        return Layout("wide", "Roary", units_in="rows", unit=(gene,), left_out=left_out)
    return Layout("wide", "Roary", units_in="columns", feature=(gene,), left_out=left_out)
