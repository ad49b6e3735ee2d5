"""The Mutation Annotation Format: one row for each mutation of a tumour sample."""

from dataclasses import replace

import polars as pl

from betabern.readers.formats.long import Long
from betabern.readers.formats.records import Records
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells
from betabern.readers.table.lexicon import Labels
from betabern.readers.tables import Table

_SAMPLE, _GENE = "Tumor_Sample_Barcode", "Hugo_Symbol"
_VARIANT = ("Chromosome", "Start_Position", "Reference_Allele", "Tumor_Seq_Allele2")


def recognise(sample: Cells) -> bool:
    """Whether the header is that of a MAF."""
    return bool(sample.find(_SAMPLE) and sample.find(_GENE))


def read(table: Table, options: Options) -> Records:
    """Read a MAF with genes as its features; or variants, or any column that the options name."""
    sample, feature = table.sample, (options.feature or "gene").lower()
    units = list(options.unit) or [sample.column(_SAMPLE, "a MAF")]
    if feature == "variant":
        return _by_variant(table, units, options)
    column = sample.column(_GENE if feature == "gene" else options.feature or "", "--feature")
    records = Long(units, column, options.value, [], []).read(table, options)
    note = (
        f"A MAF: units in {units[0]!r}, features in {column!r}, mutations of every class. "
        "For variants as the features, give --feature variant."
    )
    return replace(records, notes=(note, *records.notes[1:]))


def _by_variant(table: Table, units: list[str], options: Options) -> Records:
    options.allow(table.name, "a MAF", "unit", "feature", "format", "sheet", "header", "by")
    parts = [table.sample.column(name, "--feature variant") for name in _VARIANT]
    first_allele = table.sample.find("Tumor_Seq_Allele1") or parts[-1]
    cells = table.load([*units, *parts, first_allele, options.by or units[0]])
    chromosome, start, reference, allele = (pl.col(part).fill_null("") for part in parts)
    changed = pl.when(allele == reference).then(pl.col(first_allele)).otherwise(allele)
    variants = pl.format("{}:{}:{}>{}", chromosome, start, reference, changed.fill_null(""))
    note = f"A MAF: units in {units[0]!r}, and each variant a feature, of every class."
    return Records(
        cells.name,
        [cells.labels(column) for column in units],
        Labels.from_values(cells.frame.select(variants).to_series()),
        groups=cells.labels(options.by) if options.by else None,
        notes=(note, *cells.notes),
    )
