"""gene_presence_absence.csv of Roary and Panaroo, whose cells name a gene's locus in a genome."""

from dataclasses import replace

import numpy as np
import polars as pl

from betabern.readers.formats import wide
from betabern.readers.formats.records import Records
from betabern.readers.guess import names
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells

_ANNOTATIONS = (
    *("Non-unique Gene name", "Annotation", "No. isolates", "No. sequences"),
    *("Avg sequences per isolate", "Genome Fragment", "Order within Fragment"),
    *("Accessory Fragment", "Accessory Order with Fragment", "QC", "Inference"),
    *("Min group size nuc", "Max group size nuc", "Avg group size nuc"),
)


def recognise(sample: Cells) -> bool:
    """Whether the header is Roary's or Panaroo's."""
    return all(map(sample.find, ("Gene", *_ANNOTATIONS[:2])))


def read(cells: Cells, options: Options) -> Records:
    """Read it as a wide table in which any locus is a presence."""
    annotations = [column for name in _ANNOTATIONS if (column := cells.find(name))]
    gene = cells.column("Gene", "Roary's table")
    # The texts become a blank, "0" for no locus, "1" for any, and then the genes.
    codes = (cells.codes != 0).astype(np.uint32) + 1
    genes = cells.labels(gene)
    codes[cells.positions[gene]] = genes.codes + 3
    texts = pl.concat([pl.Series([None, "0", "1"]), genes.values])
    note = f"A Roary or Panaroo table. Left out its annotations: {names.listed(annotations, 3)}."
    table = replace(cells, codes=codes, texts=texts, notes=(note, *cells.notes))
    options = replace(options, feature=gene, ignore=[*options.ignore, *annotations])
    return wide.read(table, options)
