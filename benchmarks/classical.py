"""The classical estimators beside iNEXT: python -m benchmarks.classical [DATA_FOLDER]

iNEXT is timed if `Rscript` is on the path and has it. With the folder, the estimates are also
compared with its stored output of iNEXT and vegan.
"""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import best_time
from betabern.discovery.classical.diversity import diversity, rarefy
from betabern.discovery.classical.richness import richness
from betabern.incidence.data import Incidence

INEXT = """suppressMessages(library(iNEXT)); x <- scan(file("stdin"), quiet = TRUE)
cat(system.time(iNEXT(x, q = c(0, 1, 2), datatype = "incidence_freq"))[["elapsed"]])"""


def simulate(n_units, n_features):
    chances = 0.8 / np.arange(1, n_features + 1) ** 1.1
    return Incidence.from_counts(np.random.default_rng(0).binomial(n_units, chances), n_units)


def curves(data):
    """The curves by size and the limits, with as many replicates as iNEXT takes."""
    return rarefy(data, orders=[0, 1, 2], replicates=50), diversity(data, replicates=50)


def time_inext(data):
    if data.n_units > 1_000 or not shutil.which("Rscript"):
        return "-"
    counts = " ".join(map(str, [data.n_units, *data.counts]))
    run = subprocess.run(["Rscript", "-e", INEXT], input=counts, capture_output=True, text=True)
    return "-" if run.returncode else f"{float(run.stdout) * 1000:,.0f}"


def largest_errors(reference):
    """The largest relative difference for each kind of estimate."""
    data = Incidence.from_counts(reference["incidence_frequencies"], reference["T"])

    def error(found, rows, key):
        return np.abs(np.ravel(found) / [row[key] for row in rows] - 1).max()

    sized, covered = reference["size_based_point"], reference["estimateD_coverage"]
    by_size = rarefy(data, sorted({row["t"] for row in sized}), orders=[0, 1, 2])
    by_coverage = rarefy(data, coverage=[0.9, 0.95, 0.99], orders=[0, 1, 2])
    total, (pool,), (chao,) = richness(data), reference["vegan_specpool"], reference["ChaoRichness"]
    ours = [total.chao2, total.chao2_se, total.jackknife1, total.jackknife2, total.bootstrap]
    theirs = [pool[key] for key in ("chao", "chao.se", "jack1", "jack2", "boot")]
    ends = [chao["95% Lower"], chao["95% Upper"]]
    limits = reference["AsyEst_se_is_bootstrap_for_q1_q2"]
    return {
        "Chao2, its error, jackknives, bootstrap": np.abs(np.divide(ours, theirs) - 1).max(),
        "Chao2's interval": np.abs(np.divide(total.chao2_interval, ends) - 1).max(),
        "Hill numbers by size": error(by_size.diversity, sized, "qD"),
        "Coverage": error(np.tile(by_size.coverage, 3), sized, "SC"),
        "Hill numbers by coverage": error(by_coverage.diversity, covered, "qD"),
        "Asymptotic Hill numbers": error(diversity(data).estimate, limits, "Estimator"),
    }


def main():
    print("| Units | Features | `richness`, ms | Curves and limits, ms | iNEXT, ms |")
    print("| --- | --- | --- | --- | --- |")
    for shape in ((50, 1_000), (200, 3_000), (10**6, 10**6)):
        data = simulate(*shape)
        total, full = (1000 * best_time(partial(f, data), 3) for f in (richness, curves))
        sizes = f"{data.n_units:,} | {data.n_features:,}"
        print(f"| {sizes} | {total:.1f} | {full:.0f} | {time_inext(data)} |", flush=True)
    if len(sys.argv) > 1:
        stored = json.loads(Path(sys.argv[1], "reference", "inext_vegan.json").read_text())
        errors = [largest_errors(stored[name]) for name in ("BCI", "ant_h500m")]
        print("\n| Estimate | Largest relative difference |\n| --- | --- |")
        for kind in errors[0]:
            print(f"| {kind} | {max(found[kind] for found in errors):.0e} |")


if __name__ == "__main__":
    main()
