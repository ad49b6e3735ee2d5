"""Any file as a matrix: a table of measurements as it stands, and anything else as presences."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.readers.containers.files import File, Paths, find_files
from betabern.readers.containers.text import Text
from betabern.readers.formats import baskets, maf, roary
from betabern.readers.guess import names
from betabern.readers.guess import roles as layout
from betabern.readers.guess.names import Role
from betabern.readers.options import Options, choice
from betabern.readers.read import read_incidence
from betabern.readers.table.cells import Cells
from betabern.readers.tables import Table, open_part

_PRESENCE_OPTIONS = ("feature", "value", "n_units", "period", "blank", "date_order", "pass_only")
_LARGEST = 1e150


@dataclass(frozen=True)
class Matrix:
    """Rows × columns of numbers, with their names.

    Attributes:
        values: Dense with NaN for a missing value, or sparse.
        labels: One or more columns that name the rows.
        is_binary: Whether every observed value is 0 or 1.
        notes: Sentences on what was read, and how.
    """

    values: Any
    labels: pl.DataFrame
    columns: list[str]
    is_binary: bool
    notes: tuple[str, ...]


def read_matrix(
    path: Paths, *, as_presences: bool = False, decimal: str | None = None, **options: Any
) -> Matrix:
    """Read a matrix, with the options of `read_incidence`.

    A wide table keeps its numbers, unless `as_presences`; a blank or NA in it is a missing value.
    Columns of text, identifiers and row numbers name the rows. Units are rows in the result, so a
    table that has them in its columns is turned.
    """
    files, given = find_files(path), Options(**options)
    cells = _wide_table(files, given)
    if cells is not None:
        matrix = _measurements(replace(cells, decimal=choice("decimal", decimal)), given)
        if matrix and _stands_as_it_is(matrix, as_presences):
            return matrix
    # Standard input can be read only once, so the files that were found are passed on.
    data = read_incidence([file.path for file in files], **options)
    return Matrix(
        data.matrix,
        pl.DataFrame({"unit": [_text(label) for label in data.units]}),
        [_text(label) for label in data.features],
        True,
        (f"Read {data.summary()}.", *data.notes),
    )


def _wide_table(files: list[File], options: Options) -> Cells | None:
    """The cells of a wide table, or None if the files or the options speak of presences."""
    first = files[0]
    if first.kind in ("VCF", "Matrix Market") or options.format not in (None, "wide"):
        return None
    if any(getattr(options, name) for name in _PRESENCE_OPTIONS):
        return None
    if first.kind == "text" and not options.format and baskets.recognise(Text(first)):
        return None
    table = Table(files, [open_part(file, options.sheet, options.header) for file in files])
    sample = table.sample
    if maf.recognise(sample) or roary.recognise(sample):
        return None
    # A long table has one column of abundances; coordinates aside, two with fractions rule it out.
    values = np.nan_to_num(sample.amounts.values[sample.codes], posinf=0, neginf=0)
    fractional = np.compress((values % 1).any(axis=1), sample.columns)
    if sum(not names.is_measure(column) for column in fractional) < min(2, len(sample.columns)):
        spelled = replace(options, unit=[sample.column(name, "--unit") for name in options.unit])
        if layout.choose(sample, spelled) != "wide":
            return None
    return table.load().without_totals()


def _stands_as_it_is(matrix: Matrix, as_presences: bool) -> bool:
    """Whether to keep a table from the reader of presences, which knows no missing values.

    Ones among blanks are presences, not ones among missing values.
    """
    if not matrix.is_binary:
        return not as_presences
    return bool(np.isnan(matrix.values).any() and (matrix.values == 0).any())


def _measurements(cells: Cells, options: Options) -> Matrix | None:
    """The table's numbers, or None if it has no column of them."""
    units, ignored, kept = (
        [cells.column(name, f"--{option}") for name in getattr(options, option)]
        for option in ("unit", "ignore", "keep")
    )
    free = [column for column in cells.columns if column not in ignored]
    totals = [column for column in free if names.is_total(column) and column not in kept]
    labels = [c for c in free if c in units or (c not in kept and _is_label(cells, c))]
    columns = [column for column in free if column not in {*labels, *totals}]
    if not columns:
        return None
    values = np.column_stack([_numbers(cells, column) for column in columns])
    notes = list(cells.notes)
    if labels:
        notes.append(f"Took {names.listed(labels)} as labels, not as measurements.")
    if totals:
        notes.append(f"Left out {names.listed(totals)}, as a total; --keep puts it back.")
    frame = pl.DataFrame({column: cells.texts.gather(cells[column]) for column in labels})
    if not labels:
        frame = pl.DataFrame({"row": np.arange(1, len(cells) + 1)})
    if options.units_in == "columns" or _lists_features(frame, values, options):
        row_ids, columns = columns, [_text(label) for label in _row_names(frame)]
        values, frame = values.T, pl.DataFrame({"unit": row_ids})
        remedy = "" if options.units_in else " To keep it as it stands, give --units-in rows."
        notes.append(f"Turned the table, so that its rows are {names.listed(row_ids, 3)}.{remedy}")
    missing = np.isnan(values)
    size = f"Read {counted(len(values), 'row')} and {counted(len(columns), 'column')} of numbers"
    gaps = f", with {counted(missing.sum(), 'missing value')}" if missing.any() else ""
    is_binary = bool((missing | (values == 0) | (values == 1)).all())
    if not is_binary and (values == 0).mean() > 0.5 and not (values < 0).any():
        notes.append("Most cells are 0; --model boolean would look only at what is present.")
    return Matrix(values, frame, columns, is_binary, (f"{size}{gaps}.", *notes))


def _lists_features(labels: pl.DataFrame, values: Floats, options: Options) -> bool:
    """Whether these are abundances with a row for each OTU, gene or the like, as in QIIME.

    A heading such as "species" is not enough, since it also labels the rows of a table of traits.
    """
    roles = {names.role(column) for column in labels.columns}
    if options.units_in or options.unit or roles & {Role.UNIT, Role.TIME} or (values < 0).any():
        return False
    row_names = _row_names(labels)
    is_named = names.role(row_names.name) is Role.FEATURE or names.taxonomy(labels.columns)
    are_abundances = (values == 0).mean() > 0.1 or not (np.nan_to_num(values) % 1).any()
    is_qiime = row_names.name.startswith("#")
    return bool(is_named and row_names.is_unique().all() and (is_qiime or are_abundances))


def _row_names(labels: pl.DataFrame) -> pl.Series:
    """The first column of labels that tells the rows apart, or else the first."""
    return max(labels.iter_columns(), key=lambda column: column.is_unique().all())


def _is_label(cells: Cells, column: str) -> bool:
    """Whether the column holds text, identifiers, or the numbers of the rows."""
    is_first = column == cells.columns[0]
    if not cells.is_numeric(column) or (is_first and cells.has_labels):
        return True
    values = cells.amounts.values[cells[column]]
    if (values % 1 != 0).any() or np.isin(values, (0, 1)).all():
        return False
    heading = cells.headings[column]
    if names.words(heading)[-1:] == ("id",):
        return True
    names_rows = names.role(heading) in (Role.ID, Role.UNIT, Role.TIME, Role.PERSON)
    return is_first and (names_rows or bool((np.diff(values) == 1).all()))


def _numbers(cells: Cells, column: str) -> Floats:
    values = cells.numbers(column, missing=True)
    if (huge := np.abs(values) > _LARGEST).any():
        row = int(huge.argmax())
        raise InputError(
            f"{cells.where(row, column)}: {cells.text(row, column)!r} is too large to use. "
            "Correct it, or leave it blank."
        )
    return values


def _text(label: object) -> str:
    return "" if label is None else str(label)
