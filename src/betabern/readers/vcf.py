"""VCF and BCF: each sample is a unit, and each ALT allele of each record a feature."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csc_array

from betabern.common.errors import InputError
from betabern.common.text import counted
from betabern.incidence.data import Incidence
from betabern.incidence.sparse import SparseStore, matrix_of
from betabern.readers.vcf_file import open_vcf

_BATCH_CALLS = 2**16
"""Genotypes go through NumPy this many at a time: few enough to stay in the cache."""
_MISSING, _NO_ALLELE = -1, -2


def read_vcf(
    path: str | PathLike[str],
    *,
    pass_only: bool = False,
    progress: Callable[[int], object] | None = None,
) -> Incidence:
    """Read a local VCF, plain or compressed, or a BCF.

    A sample shows an ALT allele if its genotype holds it at least once, and a missing call is an
    absence. Features are labelled CHROM:POS:REF>ALT.

    Args:
        path: The file.
        pass_only: Leave out records whose FILTER is neither PASS nor ".".
        progress: Called now and then with the number of records read so far.
    """
    tally = _Tally(str(path), pass_only)
    with closing(open_vcf(path)) as reader:
        samples = reader.samples
        if not samples:
            raise InputError(
                f"{path} has no sample columns, so it does not say who carries which allele. "
                "Use a file with genotypes."
            )
        for batch in tally.batches(reader, max(_BATCH_CALLS // len(samples), 16)):
            tally.add(batch, samples)
            if progress:
                progress(tally.n_records)
    return Incidence(tally.store(samples), notes=tally.notes())


@dataclass
class _Batch:
    """Consecutive records: for each its genotypes, its CHROM:POS:REF and its ALT alleles."""

    genotypes: list[NDArray[np.int16]] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)
    alleles: list[str] = field(default_factory=list)
    n_alleles: list[int] = field(default_factory=list)

    def calls(self) -> NDArray[np.int16]:
        """One row a record and sample: its alleles, then a column that says if it is phased."""
        widths = {calls.shape[1] for calls in self.genotypes}
        if len(widths) == 1:
            return np.concatenate(self.genotypes)
        n_samples = len(self.genotypes[0])
        padded = np.full((len(self.genotypes), n_samples, max(widths)), _NO_ALLELE, np.int16)
        for row, calls in zip(padded, self.genotypes, strict=True):
            row[:, : calls.shape[1] - 1] = calls[:, :-1]
        return padded.reshape(-1, max(widths))


@dataclass
class _Tally:
    """What has been read so far: for each allele its label and its carriers."""

    name: str
    pass_only: bool
    n_records: int = 0
    n_failed: int = 0
    n_calls: int = 0
    n_missing: int = 0
    carriers: list[NDArray[np.int32]] = field(default_factory=lambda: [np.zeros(0, np.int32)])
    counts: list[NDArray[np.intp]] = field(default_factory=lambda: [np.zeros(1, np.intp)])
    labels: list[pl.Series] = field(default_factory=lambda: [pl.Series(dtype=pl.String)])

    def batches(self, reader: Any, size: int) -> Iterator[_Batch]:
        """The records to be used, `size` at a time."""
        batch = _Batch()
        try:
            for record in reader:
                chromosome = record.CHROM
                if not chromosome or chromosome.isspace():  # a blank line
                    continue
                failed = record.FILTER is not None
                if not (failed and self.pass_only):
                    batch.genotypes.append(record.genotype.array())
                    batch.sites.append(f"{chromosome}:{record.POS}:{record.REF}")
                    alleles = record.ALT
                    batch.alleles += alleles
                    batch.n_alleles.append(len(alleles))
                self.n_failed += failed
                self.n_records += 1
                if len(batch.sites) == size:
                    yield batch
                    batch = _Batch()
        except Exception as error:  # cyvcf2 raises nothing narrower
            raise self._unreadable(error) from error
        if batch.sites:
            yield batch

    def add(self, batch: _Batch, samples: list[str]) -> None:
        """Take in the carriers of each allele of these records."""
        calls, n_alleles = batch.calls(), np.array(batch.n_alleles)
        width, n_samples = calls.shape[1], len(samples)
        calls[:, -1] = 0
        self.n_calls += len(calls)
        self.n_missing += np.count_nonzero(np.diff(_where(calls == _MISSING) // width, prepend=-1))
        found = _where(calls > 0)
        alleles, rows = calls.ravel()[found], found // width
        records = rows // n_samples
        unlisted = alleles > n_alleles[records]
        if unlisted.any():
            at = np.argmax(unlisted)
            raise InputError(
                f"{self.name}: sample {samples[rows[at] % n_samples]!r} has allele {alleles[at]} "
                f"at {batch.sites[records[at]]}, but that record lists "
                f"{counted(n_alleles[records[at]], 'ALT allele')}. Correct or remove the record."
            )
        features = (n_alleles.cumsum() - n_alleles - 1)[records] + alleles
        cells = rows + (features - records) * n_samples
        by_allele = matrix_of(cells, (len(batch.alleles), n_samples))
        self.carriers.append(by_allele.indices)
        self.counts.append(np.diff(by_allele.indptr))
        sites = np.array(batch.sites, dtype=object).repeat(n_alleles)
        labels = list(map(">".join, zip(sites, batch.alleles, strict=True)))
        self.labels.append(pl.Series(labels, dtype=pl.String))

    def store(self, samples: list[str]) -> SparseStore:
        """Samples × alleles."""
        carriers, bounds = np.concatenate(self.carriers), np.concatenate(self.counts).cumsum()
        bounds = bounds.astype(np.int32 if len(carriers) < 2**31 else np.int64)
        labels = _numbered_repeats(pl.concat(self.labels, rechunk=True))
        entries = (np.ones(len(carriers), dtype=bool), carriers, bounds)
        return SparseStore(csc_array(entries, (len(samples), len(labels))).tocsr(), samples, labels)

    def notes(self) -> tuple[str, ...]:
        """How missing calls and FILTER were treated."""
        missing = "No call is missing."
        if self.n_missing:
            missing = (
                f"Missing calls count as absences: {self.n_missing:,} of {self.n_calls:,} "
                f"({self.n_missing / self.n_calls:.1%})."
            )
        filtered = "No record failed a FILTER."
        if self.n_failed:
            fate = "left out" if self.pass_only else "kept; --pass-only leaves such records out"
            filtered = f"{counted(self.n_failed, 'record')} failed a FILTER: {fate}."
        records = counted(self.n_records, "record")
        return (
            f"Units are samples, and features the ALT alleles of {records}. {missing} {filtered}",
        )

    def _unreadable(self, error: Exception) -> InputError:
        where = f"{self.name}, record {self.n_records + 1:,}"
        if "genotypes" in str(error):
            return InputError(
                f"{where} has no GT field, so it does not say who carries its alleles. "
                "Call genotypes, or remove that line."
            )
        return InputError(
            f"{where} is malformed, or the file is damaged or cut short there. Check that it has "
            "a tab-separated column for each sample, or copy the file again."
        )


def _where(holds: NDArray[np.bool_]) -> NDArray[np.intp]:
    return holds.ravel().nonzero()[0]


def _numbered_repeats(labels: pl.Series) -> pl.Series:
    """Records can agree in all four fields, as deletions of different lengths do."""
    if labels.n_unique() == len(labels):
        return labels
    label, turn = pl.first(), pl.first().cum_count().over(pl.first())
    numbered = pl.when(turn > 1).then(pl.format("{}#{}", label, turn)).otherwise(label)
    return labels.to_frame().select(numbered).to_series()
