"""Time the reading of large files, and the refusal of files past a limit.

python -m benchmarks.reading [csv] [parquet] [wide] [limits]
"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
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


def pairs(n_rows, seed=0):
    """A hundred rows a unit, with features of Zipf's law."""
    features = np.random.default_rng(seed).zipf(1.25, n_rows) % 10**9
    return pl.DataFrame({"unit": (np.arange(n_rows) + seed * n_rows) // 100, "feature": features})


def as_text(frame):
    return frame.select(unit=pl.format("plot{}", "unit"), feature=pl.format("sp{}", "feature"))


def python(code):
    return run_command(sys.executable, "-c", f"import polars as pl; {code}")


def csv(folder):
    path, frame = folder / "long.csv", pairs(10**7)
    for labels, table in {"text": as_text(frame), "integer": frame}.items():
        table.write_csv(path)
        seconds, peak = run_command(BETABERN, "forecast", path)
        print(f"10^7 rows of CSV, {labels} labels: forecast {seconds:.2f} s, {peak:.0f} MB")
        for name, query in DISTINCT_COUNTS.items():
            bare, _ = python(f"pl.scan_csv({str(path)!r}).{query}.collect()")
            print(f"    Polars {name} {bare:.2f} s: ratio {seconds / bare:.2f}")


def parquet(folder):
    for part in range(10):
        as_text(pairs(10**7, part)).write_parquet(folder / f"part-{part}.parquet")
    small, peak = run_command(BETABERN, "forecast", folder / "part-0.parquet")
    print(f"10^7 rows of Parquet: {small:.2f} s, {peak:.0f} MB")
    large, peak = run_command(BETABERN, "forecast", folder, repeats=1)
    print(f"10^8 rows of Parquet: {large:.2f} s, {peak:.0f} MB: ratio {large / small:.1f}")


def wide(folder):
    path = folder / "wide.csv"
    for shape in ((100, 100_000), (3000, 3000), (100_000, 100)):
        cells = np.random.default_rng(0).poisson(0.1, shape)
        pl.DataFrame(cells).with_row_index("plot").write_csv(path)
        ours, peak = python(f"import betabern; betabern.read_incidence({str(path)!r})")
        bare, _ = python(f"pl.read_csv({str(path)!r})")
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


def limits(folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    for path in oversized(folder):
        start = time.perf_counter()
        command = [BETABERN, "forecast", path]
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
