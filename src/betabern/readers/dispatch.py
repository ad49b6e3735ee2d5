"""Tell the format of some files, and hand over to its reader."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

import polars as pl

from betabern.common.errors import InputError
from betabern.incidence.data import Incidence
from betabern.readers.containers.delimited import Delimited
from betabern.readers.containers.files import File, Paths, find_files
from betabern.readers.containers.part import Part
from betabern.readers.containers.text import Text
from betabern.readers.formats import baskets, counts, maf, roary, wide
from betabern.readers.formats.long import Long
from betabern.readers.formats.records import Records
from betabern.readers.guess import roles as layout
from betabern.readers.options import Options
from betabern.readers.table.cells import Cells
from betabern.readers.table.lexicon import Labels
from betabern.readers.tables import Table, open_part


def read_records(path: Paths, options: Options) -> tuple[Records | Incidence, Options]:
    """The data, and the options with their columns spelled as the file has them."""
    files = find_files(path)
    first = files[0]
    if first.kind in ("VCF", "Matrix Market"):
        return _read_alone(files, options), options
    parts: list[Part]
    if all(file.kind == "text" for file in files) and options.sheet is None:
        texts = [Text(file) for file in files]
        is_open = not (options.format or options.unit or options.feature) and options.header is None
        if options.format == "baskets" or (is_open and baskets.recognise(texts[0])):
            return baskets.read(texts, options), options
        parts = [Delimited(text, options.header) for text in texts]
    elif options.format == "baskets":
        raise InputError(f"{first.name} is not text, as baskets are. Save it as CSV.")
    else:
        parts = [open_part(file, options.sheet, options.header) for file in files]
    table = Table(files, parts, options.progress)
    is_maf = maf.recognise(table.sample)
    options = _spelled(options, table.sample, is_maf)
    with ThreadPoolExecutor() as pool:
        pool.submit(import_module, "scipy.sparse")  # slow, and needed next: load it meanwhile
        return maf.read(table, options) if is_maf else _read_table(table, options), options


def _read_table(table: Table, options: Options) -> Records | Incidence:
    if roary.recognise(table.sample):
        return roary.read(table.load(), options)
    found = layout.choose(table.sample, options)
    if isinstance(found, Long):
        return found.read(table, options)
    if found == "wide":
        return wide.read(table.load(), options)
    return counts.read(table.load(), found, options)


def _spelled(options: Options, sample: Cells, is_maf: bool) -> Options:
    """The options with each column as the file spells it. `by`, `ignore` and `keep` may be rows."""
    feature = options.feature
    return replace(
        options,
        unit=[sample.column(name, "--unit") for name in options.unit],
        feature=feature if is_maf else feature and sample.column(feature, "--feature"),
        value=options.value and sample.column(options.value, "--value"),
        ignore=[sample.find(name) or name for name in options.ignore],
        keep=[sample.find(name) or name for name in options.keep],
        by=options.by and (sample.find(options.by) or options.by),
    )


def _read_alone(files: list[File], options: Options) -> Records | Incidence:
    file, *others = files
    if others:
        raise InputError(
            f"{file.name} is a {file.kind} file, which is read on its own. Give one file "
            "(bcftools concat joins VCFs)."
        )
    if file.kind == "Matrix Market":
        from betabern.readers.formats import matrix_market

        return matrix_market.read(file, options)
    from betabern.readers.formats.vcf import read_vcf

    options.allow(file.name, "a VCF", "pass_only")
    report = options.progress
    progress = (lambda done: report(done, None)) if report else None
    data = read_vcf(file.path, pass_only=options.pass_only, progress=progress)
    if not options.n_units:
        return data
    owners, columns = data.matrix.nonzero()
    samples = Labels.from_values(pl.Series(data.units))
    alleles = Labels(columns, pl.Series(data.features, dtype=pl.String))
    return Records(file.name, [samples], alleles, owners, notes=data.notes)
