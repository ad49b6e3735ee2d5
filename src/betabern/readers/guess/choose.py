"""From a table and the options to its `Layout`."""

from betabern.readers.guess import conventions
from betabern.readers.guess.columns import Columns
from betabern.readers.guess.counts import check_not_inext, counts_format, counts_layout
from betabern.readers.guess.long import Load, long_layout, standard_layout
from betabern.readers.guess.wide import wide_layout
from betabern.readers.layout import Layout
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells


def choose_format(columns: Columns) -> str:
    """The format, which the first rows decide."""
    sample, options = columns.sample, columns.options
    if options.format:
        return options.format
    if options.value or (options.unit and options.feature):
        return "long"
    if conventions.is_roary(sample):
        return "wide"
    if conventions.find_convention(sample) and not options.units_in:
        return "long"
    is_open = not (options.unit or options.feature or options.units_in or options.by)
    return (is_open and counts_format(columns)) or ("wide" if columns.is_wide() else "long")


def choose_layout(sample: Cells, load: Load, options: Options) -> tuple[Cells, Layout]:
    """Every row of the columns that matter, and how to read them."""
    columns = Columns.of(sample, options)
    kind = choose_format(columns)
    if kind == "long":
        convention = conventions.find_convention(sample)
        return (
            standard_layout(columns, load, convention) if convention else long_layout(columns, load)
        )
    cells = load(None)
    if kind != "wide":
        return cells, counts_layout(cells, kind, options)
    if conventions.is_roary(sample):
        return cells, conventions.roary_layout(cells, options)
    layout = wide_layout(cells, options)
    if not (options.format or options.units_in or options.unit or options.feature):
        check_not_inext(cells, layout)
    return cells, layout
