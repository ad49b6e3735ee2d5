"""The data that forecasts are scored on: a folder of real sets, and simulated populations."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse

import betabern as bb

POPULATIONS = ("finite", "log-normal", "power law", "mixed", "uneven units")


def real_sets(folder):
    """Each set's name, its data, and whether its units are in time order.

    The folder holds manifest.json, a list of {name, n_units, time_ordered}, and NAME.csv.gz for
    each, with the columns unit (0 to n_units − 1) and feature.
    """
    folder = Path(folder)
    folder = folder / "incidence" if (folder / "incidence").is_dir() else folder
    for entry in json.loads((folder / "manifest.json").read_text()):
        data = bb.read_incidence(folder / f"{entry['name']}.csv.gz", n_units=entry["n_units"])
        yield entry["name"], data, entry["time_ordered"]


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
