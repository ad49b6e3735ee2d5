"""Reading a VCF beside bare genotype loops of cyvcf2: python -m benchmarks.vcf [DATA_FOLDER]"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import cyvcf2
import numpy as np

from benchmarks.timing import best_time
from betabern.readers.formats.vcf import read_vcf

SHAPES = [(20, 50_000), (2_500, 2_000)]
HEADER = """##fileformat=VCFv4.2
##contig=<ID=1>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"""


def simulate(path, n_samples, n_records, depths):
    """Allele frequencies have a density near 1/p, as in a population of constant size."""
    rng = np.random.default_rng(0)
    calls = np.array([call + ":31" * depths for call in ("0|0", "0|1", "1|1")], dtype=object)
    with path.open("w") as file:
        print(HEADER + "\t".join(f"s{i}" for i in range(n_samples)), file=file)
        for position, frequency in enumerate((2.0 * n_samples) ** -rng.random(n_records), 1):
            fixed = f"1\t{position}\t.\tA\tC\t50\tPASS\t.\tGT{':DP' * depths}\t"
            print(fixed + "\t".join(calls[rng.binomial(2, frequency, n_samples)]), file=file)


def convert(source, target, mode):
    reader = cyvcf2.VCF(str(source))
    writer = cyvcf2.Writer(str(target), reader, mode=mode)
    for record in reader:
        writer.write_record(record)
    writer.close()
    return target


def touch(path):
    """Decode each record's genotypes and keep nothing."""
    for record in cyvcf2.VCF(str(path)):
        record.genotype.array()


def count(path):
    """Count each record's carriers, which is the least that a spectrum needs."""
    return [np.count_nonzero(record.gt_types) for record in cyvcf2.VCF(str(path), gts012=True)]


def compare(label, path):
    # The three take turns, so that a busy moment does not fall on one of them alone.
    rounds = [[best_time(partial(f, path), 1) for f in (read_vcf, touch, count)] for _ in range(7)]
    ours, bare, counting = np.min(rounds, axis=0)
    print(f"| {label} | {ours:.3f} | {bare / ours:.2f} | {counting / ours:.2f} |", flush=True)


def check_counts(folder):
    for entry in json.loads((folder / "manifest.json").read_text()):
        if entry["format"] == "VCF":
            for expected, pass_only in ((entry, False), (entry["pass_only"], True)):
                data = read_vcf(folder / entry["file"], pass_only=pass_only)
                found = (data.n_units, data.n_features, data.n_presences)
                assert found == (expected["n_units"], expected["n_features"], expected["nnz"])
            compare(entry["file"], folder / entry["file"])


def main():
    print("| File | Seconds | Speed ÷ decoding | Speed ÷ counting |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "calls.vcf")
        for n_samples, n_records in SHAPES:
            for depths in (False, True):
                simulate(plain, n_samples, n_records, depths)
                label = f"{n_samples:,} samples × {n_records:,} records, GT{':DP' * depths}"
                compare(f"{label}, .vcf.gz", convert(plain, plain.with_suffix(".gz"), "wz"))
            compare(f"{label}, .bcf", convert(plain, plain.with_suffix(".bcf"), "wb"))
    if len(sys.argv) > 1:
        check_counts(Path(sys.argv[1], "files"))


if __name__ == "__main__":
    main()
