"""The classical estimators beside iNEXT and vegan.

    python -m benchmarks.classical DATA_FOLDER time        iNEXT takes about a minute
    python -m benchmarks.classical DATA_FOLDER agreement

Both need `Rscript` on the path, with iNEXT and vegan.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import best_time
from betabern.discovery.classical.diversity import diversity, rarefy
from betabern.discovery.classical.rarefaction import coverage
from betabern.discovery.classical.richness import richness
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence

ORDERS = [0, 1, 2]
LARGEST_FOR_R = 50_000  # individuals


def load(path):
    return Abundance.from_spectrum(dict(pl.read_csv(path).iter_rows()))


def ask_r(sample, *arguments):
    """The lines of numbers that classical.R prints."""
    rows = zip(sample.spectrum.times, sample.spectrum.features, strict=True)
    words = ["Rscript", Path(__file__).with_suffix(".R"), *arguments]
    text = "".join(f"{times} {features}\n" for times, features in rows)
    run = subprocess.run(words, input=text, capture_output=True, text=True, check=True)
    return [np.array(line.split(), dtype=float) for line in run.stdout.splitlines()]


def everything(data):
    """What one call of iNEXT gives: curves by size and by coverage, and limits, with its bands."""
    by_size = rarefy(data, orders=ORDERS, replicates=50)
    by_coverage = rarefy(data, coverage=by_size.coverage, orders=ORDERS, replicates=50)
    return by_size, by_coverage, diversity(data, replicates=50)


def times(folder):
    print("| Sample | Individuals | betabern, s | iNEXT, s |\n| --- | --- | --- | --- |")
    for name in ("alice_words", "metagenome_31mers"):
        sample = load(folder / "abundance" / f"{name}.csv.gz")
        is_small = sample.n_individuals <= LARGEST_FOR_R
        ours = best_time(partial(everything, sample), 3 if is_small else 1)
        theirs = f"{ask_r(sample, 'time')[0][0]:.1f}" if is_small else "not run"
        print(f"| {name} | {sample.n_individuals:,} | {ours:.2f} | {theirs} |", flush=True)


def differences(ours, theirs):
    """The largest relative difference for each kind of estimate."""
    pairs = zip(ours.items(), theirs, strict=True)
    return {kind: np.abs(np.ravel(found) / known - 1).max() for (kind, found), known in pairs}


def individuals_agreement(sample):
    n, total, limits = sample.n_individuals, richness(sample), diversity(sample, replicates=2)
    by_size = rarefy(sample, [2, n // 3, n, 2 * n], orders=ORDERS, replicates=2)
    shares = coverage(sample.spectrum, [n / 2, 1.5 * n])
    ours = {
        "Richness": [total.chao1, total.chao1_corrected, total.ace],
        "Hill numbers by size": by_size.diversity,
        "Coverage": by_size.coverage,
        "Hill numbers by coverage": rarefy(sample, coverage=shares, orders=ORDERS).diversity,
        "Asymptotic Hill numbers": limits.estimate,
        "vegan's rarefy and diversity": [*by_size.diversity[0, :2], *limits.observed[1:]],
    }
    return differences(ours, ask_r(sample))


def units_agreement(stored):
    data = Incidence.from_counts(stored["incidence_frequencies"], stored["T"])
    sized, total, (pool,) = stored["size_based_point"], richness(data), stored["vegan_specpool"]
    by_size = rarefy(data, sorted({row["t"] for row in sized}), orders=ORDERS)
    by_coverage = rarefy(data, coverage=[0.9, 0.95, 0.99], orders=ORDERS)
    totals = [total.chao2, total.chao2_se, total.jackknife1, total.jackknife2, total.bootstrap]
    ours = {
        "Richness": totals,
        "Hill numbers by size": by_size.diversity,
        "Coverage": np.tile(by_size.coverage, 3),
        "Hill numbers by coverage": by_coverage.diversity,
        "Asymptotic Hill numbers": diversity(data).estimate,
    }
    theirs = [
        [pool[key] for key in ("chao", "chao.se", "jack1", "jack2", "boot")],
        [row["qD"] for row in sized],
        [row["SC"] for row in sized],
        [row["qD"] for row in stored["estimateD_coverage"]],
        [row["Estimator"] for row in stored["AsyEst_se_is_bootstrap_for_q1_q2"]],
    ]
    return differences(ours, theirs)


def agreement(folder):
    stored = json.loads((folder / "reference" / "inext_vegan.json").read_text())
    units = [units_agreement(stored[name]) for name in ("BCI", "ant_h500m")]
    samples = map(load, sorted((folder / "abundance").glob("*.csv.gz")))
    individuals = [individuals_agreement(s) for s in samples if s.n_individuals <= LARGEST_FOR_R]
    print(f"| Estimate | Units, {len(units)} sets | Individuals, {len(individuals)} sets |")
    print("| --- | --- | --- |")
    for kind in individuals[0]:
        cells = [
            f"{np.max([found[kind] for found in sets]):.0e}" if kind in sets[0] else ""
            for sets in (units, individuals)
        ]
        print(f"| {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    {"time": times, "agreement": agreement}[sys.argv[2]](Path(sys.argv[1]))
