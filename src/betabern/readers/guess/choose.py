"""From a table and the options to its `Layout`."""

from dataclasses import replace

from betabern.readers.guess import conventions
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.counts import check_not_inext, counts_layout
from betabern.readers.guess.long import Load, long_layout, standard_layout
from betabern.readers.guess.totals import check_one_rank, total_row
from betabern.readers.guess.wide import wide_layout
from betabern.readers.layout import Layout
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells


def choose_layout(sample: Cells, load: Load, options: Options) -> tuple[Cells, Layout]:
    """Every row of the columns that matter, and how to read them."""
    columns = Columns.of(sample, options)
    if layout := counts_layout(columns):
        cells = load(None)
        return cells, replace(layout, left_out=(total_row(cells),))
    if not (options.format or options.value):
        check_one_rank(sample)
    if not is_wide(columns):
        if convention := conventions.find_convention(sample):
            return standard_layout(columns, load, convention)
        return long_layout(columns, load)
    cells = load(None)
    if layout := conventions.gene_layout(cells, options):
        return cells, layout
    if not (options.format or options.units_in or options.unit or options.feature):
        check_not_inext(cells)
    return cells, wide_layout(cells, options)


def is_wide(columns: Columns) -> bool:
    """Whether the table is wide rather than long. The options decide, else its first rows."""
    sample, options = columns.sample, columns.options
    if options.format or options.value or (options.unit and options.feature):
        return options.format == "wide"
    if conventions.find_convention(sample) and not options.units_in:
        return False
    return bool(conventions.gene_layout(sample, options)) or columns.look_wide()
