"""Matrix Market, as SciPy, R's Matrix and 10x Genomics write it."""

import numpy as np
import polars as pl
from scipy.io import mminfo, mmread
from scipy.sparse import coo_array

from betabern.common.errors import InputError
from betabern.readers.containers import limits
from betabern.readers.containers.files import File
from betabern.readers.containers.text import Text
from betabern.readers.formats.records import Records, numbered
from betabern.readers.options import Options
from betabern.readers.table.lexicon import Labels


def read(file: File, options: Options) -> Records:
    """Read a matrix. If a barcodes.tsv beside it fits its columns, they are the units."""
    options.allow(file.name, "Matrix Market", "units_in")
    matrix = _load(file.unpacked())
    labels = [numbered(size) for size in matrix.shape]
    barcodes = _beside(file, "barcodes", matrix.shape[1])
    if barcodes:
        genes = _beside(file, "features", matrix.shape[0]) or _beside(
            file, "genes", matrix.shape[0]
        )
        labels = [genes or labels[0], barcodes]
    units_in = options.units_in or ("columns" if barcodes else "rows")
    unit_axis, other = (0, "columns") if units_in == "rows" else (1, "rows")
    note = f"Units are the matrix's {units_in} and features its {other}."
    if barcodes:
        note += " Their labels come from the files beside it."
    elif not options.units_in:
        note += f" If it is the other way round, as in 10x files, give --units-in {other}."
    positions = [axis[matrix.data > 0] for axis in matrix.coords]
    features = labels[1 - unit_axis].at(positions[1 - unit_axis])
    units = [labels[unit_axis]]
    return Records(file.name, units, features, positions[unit_axis], None, (note,), units_in)


def _load(file: File) -> coo_array:
    try:
        n_rows, n_columns, n_entries, _, field, _ = mminfo(file.path)
    except (ValueError, OverflowError) as error:
        raise _malformed(file, error) from None
    remedy = "Save its entries as a long table."
    limits.check(file.name, max(n_rows, n_columns), limits.UNLISTED, "rows or columns", remedy)
    if n_entries > file.path.stat().st_size:
        raise _malformed(file, f"it is too short for its {n_entries:,} entries")
    if field == "complex":
        raise InputError(f"{file.name} holds complex numbers. Give abundances, or a pattern.")
    try:
        matrix = coo_array(mmread(file.path, spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise _malformed(file, error) from None
    if (faulty := ~(matrix.data >= 0)).any():
        at = np.argmax(faulty)
        raise InputError(
            f"{file.name}, row {matrix.row[at] + 1}, column {matrix.col[at] + 1} is "
            f"{matrix.data[at]:g}, but an abundance is 0 or more. Correct the entry."
        )
    return matrix


def _malformed(file: File, cause: object) -> InputError:
    cause = str(cause).rstrip(".")
    return InputError(f"{file.name} is not valid Matrix Market ({cause}). Copy or write it again.")


def _beside(file: File, kind: str, count: int) -> Labels | None:
    """The labels in a 10x file of this kind beside the matrix, if there are `count` of them."""
    prefix = file.path.name.partition("matrix.mtx")[0]
    for path in (file.path.with_name(f"{prefix}{kind}.tsv{end}") for end in ("", ".gz")):
        if path.is_file():
            lines = filter(str.strip, Text(File(str(path), path)).lines())
            texts = pl.Series([line.split("\t")[0].strip() for line in lines])
            return Labels.from_values(texts) if len(texts) == texts.n_unique() == count else None
    return None
