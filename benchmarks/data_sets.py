"""The data that forecasts are scored on: a folder of real sets, and simulated populations.

The folder has the subfolders incidence, grouped, abundance and dated. Each holds manifest.json, a
list of {name, source, n_units, ...}, and NAME.csv.gz for each set. An abundance set has the columns
times and features. The others have unit (0 to n_units − 1) and feature; grouped ones add group and
count.
"""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import betabern as bb

POPULATIONS = ("finite", "log-normal", "power law", "mixed", "uneven units")
MOST_FEATURES = 200_000


def manifest(folder, kind):
    return json.loads((Path(folder) / kind / "manifest.json").read_text())


def families(folder):
    """A family's name for each set. Sets that share a source or a first word are of one family."""
    kinds = ("incidence", "grouped", "abundance", "dated")
    entries = [entry for kind in kinds for entry in manifest(folder, kind)]
    marks = np.array(
        [
            [
                re.match(r"(?:github:[^/]+/|R )?([\w.-]+)", entry["source"])[1].lower(),
                re.match(r"[a-z]+", entry["name"])[0],
            ]
            for entry in entries
        ]
    )
    labels = connected_components((marks[:, None] == marks).any(axis=2))[1]
    first = np.unique(labels, return_index=True)[1]
    return {e["name"]: entries[first[at]]["name"] for e, at in zip(entries, labels, strict=True)}


def real_sets(folder, kind="incidence"):
    """Each set's name, its data with any counts as values, and its entry in the manifest."""
    for entry in manifest(folder, kind):
        rows = pl.read_csv(Path(folder) / kind / f"{entry['name']}.csv.gz", infer_schema=False)
        rows = rows.drop_nulls("feature").with_columns(pl.col("^(unit|count)$").cast(int))
        value = "count" if entry.get("has_counts") else None
        data = bb.Incidence.from_pairs(rows, value=value, units=range(entry["n_units"]))
        yield entry["name"], data, entry


def abundance_sets(folder):
    """Each set's name and the count of each feature. A large set keeps a random share of them."""
    for entry in manifest(folder, "abundance"):
        rows = pl.read_csv(Path(folder) / "abundance" / f"{entry['name']}.csv.gz")
        times, features = rows["times"].to_numpy(), rows["features"].to_numpy()
        if features.sum() > MOST_FEATURES:
            features = np.random.default_rng(1).binomial(features, MOST_FEATURES / features.sum())
        yield entry["name"], times.repeat(features)


def abundance_splits(counts, seed=0, repeats=6):
    """Pilots of 5%, 20% and 50%, each with the number of other individuals and of new features."""
    rng = np.random.default_rng(seed)
    for share in (0.05, 0.2, 0.5):
        for _ in range(repeats if share * counts.sum() >= 50 else 0):
            pilot = rng.binomial(counts, share)
            yield bb.Abundance.from_counts(pilot), (counts - pilot).sum(), (pilot == 0).sum()


def simulate(kind, rng):
    """30 to 800 units from a population of this kind, and how many features it has."""
    n_units, size, depth = np.exp(rng.uniform(np.log([30, 40, 1]), np.log([800, 4000, 40])))
    n_units, size, efforts = int(n_units), int(size), np.ones(int(n_units))
    if kind == "finite":
        shape = np.exp(rng.uniform(-1, 2))
        sightings = depth * rng.gamma(shape, 1 / shape, size)
    elif kind == "power law":
        sightings = (
            3 * depth * (8 * np.arange(1, 200 * size) / size) ** (-1 / rng.uniform(0.3, 0.8))
        )
    elif kind == "mixed":
        errors = np.full(20 * size, rng.uniform(0.005, 0.05))
        sightings = np.append(depth * rng.lognormal(1, 1, size), errors)
    else:
        sightings = depth / 2 * rng.lognormal(0, rng.uniform(1, 2.5), size)
    if kind == "uneven units":
        efforts = rng.lognormal(0, 1.2, n_units)
    return observe(sightings, efforts, rng), len(sightings)


def observe(sightings, efforts, rng):
    """Units that share out, by their efforts, a Poisson number of sightings of each feature."""
    shares, common = efforts / efforts.sum(), sightings > 20
    columns = np.arange((~common).sum()).repeat(rng.poisson(sightings[~common]))
    rows = rng.choice(len(shares), len(columns), p=shares)
    rare = sparse.coo_array((np.ones(len(rows)), (rows, columns)), (len(shares), (~common).sum()))
    chances = -np.expm1(-np.outer(shares, sightings[common]))
    shown = sparse.coo_array(rng.random(chances.shape) < chances)
    return bb.Incidence.from_matrix(sparse.hstack([rare, shown]))
