"""Time the reading of large files, and the refusal of files past a limit.

python -m benchmarks.reading [csv] [parquet] [wide] [limits]
"""

import gzip
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter

from benchmarks.timing import BETABERN, run_command

DISTINCT_COUNTS = {
    "n_unique": "group_by('feature').agg(pl.col('unit').n_unique())",
    "unique": "unique().group_by('feature').len()",
}
CAP_BYTES, CAP_SECONDS = 2**31, 20


def write_pairs(path, labels, part=0):
    """10^7 rows, a hundred to a unit, with features that follow Zipf's law."""
    units = (np.arange(10**7) + part * 10**7) // 100
    features = np.random.default_rng(part).zipf(1.25, 10**7) % 10**9
    frame = pl.DataFrame({"unit": units, "feature": features})
    if labels != "integer":
        frame = frame.select(unit=pl.format("plot{}", "unit"), feature=pl.format("sp{}", "feature"))
    if labels == "counted text":
        frame = frame.with_columns(count=np.random.default_rng(part).integers(1, 9, 10**7))
    (frame.write_csv if path.suffix == ".csv" else frame.write_parquet)(path)


def write_wide(path, shape):
    cells = np.random.default_rng(0).poisson(0.1, shape)
    pl.DataFrame(cells).with_row_index("plot").write_csv(path)


def apart(write, jobs):
    """Write in another process, since a command inherits its parent's peak memory."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.starmap(write, jobs)


def python(code):
    return run_command(sys.executable, "-c", code)


def csv(folder):
    path = folder / "long.csv"
    for labels in ("text", "integer", "counted text"):
        apart(write_pairs, [(path, labels)])
        seconds, peak = run_command(BETABERN, "forecast", path)
        print(f"10^7 rows of CSV, {labels} labels: forecast {seconds:.2f} s, {peak:.0f} MB")
        for name, query in DISTINCT_COUNTS.items():
            bare, _ = python(f"import polars as pl; pl.scan_csv({str(path)!r}).{query}.collect()")
            print(f"    Polars {name} {bare:.2f} s: ratio {seconds / bare:.2f}")


def parquet(folder):
    apart(write_pairs, [(folder / f"part-{part}.parquet", "text", part) for part in range(10)])
    small, peak = run_command(BETABERN, "forecast", folder / "part-0.parquet")
    print(f"10^7 rows of Parquet: {small:.2f} s, {peak:.0f} MB")
    large, peak = run_command(BETABERN, "forecast", folder, repeats=2)
    print(f"10^8 rows of Parquet: {large:.2f} s, {peak:.0f} MB: ratio {large / small:.1f}")


def wide(folder):
    path = folder / "wide.csv"
    for shape in ((100, 100_000), (3000, 3000), (100_000, 100)):
        apart(write_wide, [(path, shape)])
        ours, peak = python(f"import betabern; betabern.read_incidence({str(path)!r})")
        bare, _ = python(f"import polars; polars.read_csv({str(path)!r})")
        print(f"Wide CSV {shape}: {ours:.2f} s, {peak:.0f} MB; Polars read_csv {bare:.2f} s")


def oversized(folder):
    """Yield small files that stand for huge ones."""
    (path := folder / "endless_line.csv.gz").write_bytes(gzip.compress(b"a" * 2**24) * 1000)
    yield path
    (path := folder / "two_million_columns.csv").write_text("a," * 2_000_000 + "\n")
    yield path
    header = ",".join(f"f{column}" for column in range(100_000))
    (path := folder / "ragged.csv").write_text(f"site,{header}\n" + "A,1,,1\n" * 1_000_000)
    yield path
    with xlsxwriter.Workbook(path := folder / "far_cell.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "site")
        sheet.write("XFD1048576", "stray")
    yield path
    with (
        zipfile.ZipFile(
            path := folder / "unpacks.xlsx", "w", zipfile.ZIP_DEFLATED, True, 1
        ) as book,
        book.open("xl/sharedStrings.xml", "w") as member,
    ):
        member.writelines([b" " * 2**24] * 70)
    yield path
    text = "%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 1\n1 1\n"
    (path := folder / "vast.mtx").write_text(text)
    yield path


def oversized_options(folder):
    """Yield the arguments of small logs that ask for too many units."""
    (path := folder / "log.csv").write_text("date,user\n2024-01-01,a\n2024-01-02,b\n")
    yield path, "--n-units", "50000000"
    path.write_text(path.read_text() + "9999-12-31,c\n")
    yield path, "--period", "day"


def limits(folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    for arguments in chain(zip(oversized(folder)), oversized_options(folder)):
        start = time.perf_counter()
        command = [BETABERN, "forecast", *arguments]
        run = subprocess.run(
            command, capture_output=True, text=True, preexec_fn=cap, timeout=CAP_SECONDS
        )
        message = run.stderr.replace(f"{folder}/", "").strip()
        print(f"{time.perf_counter() - start:.2f} s, exit {run.returncode}: {message}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (csv, parquet, wide, limits)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
