"""Score forecasts on real data sets and on simulated populations.

python -m benchmarks.accuracy [DATA_FOLDER] [--rscript PATH]

With --rscript, R's iNEXT and preseqR forecast the same splits.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import polars as pl

import betabern as bb
from benchmarks.data_sets import POPULATIONS, real_sets, simulate
from betabern.discovery.classical.good_toulmin import good_toulmin
from betabern.discovery.classical.rarefaction import expected_features
from betabern.discovery.scoring import error, interval_score, ordered_splits, random_splits


def scores(median, truth, intervals=()):
    """One forecast's scores. `intervals` maps a level to its ends."""
    row = {"error": float(error(median, truth))}
    for level, (low, high) in dict(intervals).items():
        row[f"held {level:.0%}"] = float(low <= truth <= high)
        if level == 0.9:
            row["interval score"] = float(interval_score(low, high, truth, level))
    return row


def ours(pilot, more, truth, **options):
    new = bb.forecast(pilot, **options).new_features(more)
    return scores(new.median(), truth, {level: new.interval(level) for level in (0.9, 0.5, 0.99)})


def methods(pilot, more, truth, ordered):
    """The scores of every method that runs in Python."""
    spectrum, n = pilot.spectrum, pilot.n_units
    rows = {"betabern": ours(pilot, more, truth, ordered=ordered)}
    if ordered:
        rows["betabern, order ignored"] = ours(pilot, more, truth)
    else:
        rows["betabern, counts only"] = ours(bb.Incidence.from_counts(pilot.counts, n), more, truth)
    rows["plain beta process"] = ours(pilot, more, truth, model="plain")
    rows["Chao2"] = scores(expected_features(spectrum, n + more) - pilot.n_features, truth)
    rows["Good–Toulmin"] = scores(good_toulmin(spectrum, more), truth)
    return rows


def peers(splits, rscript):
    """The scores of iNEXT and preseqR on each split."""
    lines = [" ".join(map(str, [pilot.n_units, more, *pilot.counts])) for pilot, more, _ in splits]
    command = [rscript, Path(__file__).with_name("peers.R")]
    output = subprocess.check_output(command, input="\n".join(lines) + "\n", text=True)
    for line, (_, _, truth) in zip(output.splitlines(), splits, strict=True):
        inext, low, high, preseq = map(float, line.split())
        band = {} if np.isnan(low) else {0.9: (low, high)}
        yield {"iNEXT": scores(inext, truth, band), "preseqR": scores(preseq, truth)}


def score(sets, ordered, rscript=None):
    """A row for each data set and method."""
    rows = []
    for name, data in sets:
        splits = ordered_splits(data) if ordered else random_splits(data)
        splits = [split for split in splits if split[0].n_features]
        results = [methods(*split, ordered) for split in splits]
        results += peers(splits, rscript) if rscript else []
        rows += [
            {"data": name, "method": m, **row} for result in results for m, row in result.items()
        ]
    frame = pl.from_dicts(rows, infer_schema_length=None).fill_nan(None)
    return frame.group_by("data", "method", maintain_order=True).mean()


def show(title, frame):
    overall = frame.drop("data").group_by("method", maintain_order=True).mean()
    errors = frame.pivot("method", index="data", values="error")
    each = frame.filter(method="betabern").drop("method")
    each = each.join(
        errors.select("data", pl.col("^(iNEXT|preseqR)$")), "data", maintain_order="left"
    )
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=200,
        float_precision=3,
    ):
        print(f"\n{title}\n\n{overall}\n\n{each}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--rscript")
    arguments = parser.parse_args()
    if arguments.folder:
        sets = list(real_sets(arguments.folder))
        show("Random splits", score([(n, d) for n, d, _ in sets], False, arguments.rscript))
        show("Ordered splits", score([(n, d) for n, d, o in sets if o], True, arguments.rscript))
    else:
        rng = np.random.default_rng(2027)
        sets = ((kind, simulate(kind, rng)[0]) for kind in POPULATIONS for _ in range(30))
        show("Simulated populations, 30 of each kind", score(sets, False))


if __name__ == "__main__":
    main()
