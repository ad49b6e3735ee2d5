"""Backtest the forecast of the core: python -m benchmarks.core DATA_FOLDER

A set, or a group of one, takes part if it has 16 units and 10 features in 80% of them. Pilots of
10%, 20% and 50% of the units (at least 8), six times each, forecast the core of all the units.
Errors and the 90% interval's width are mean numbers of features.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from betabern.discovery.classical.rarefaction import expected_features
from betabern.discovery.descriptions.pangenome import heaps_law
from betabern.discovery.models.core import core_features, core_now
from betabern.incidence.data import Incidence


def sets_with_a_core(folder):
    for kind in ("incidence", "grouped"):
        for entry in json.loads((folder / kind / "manifest.json").read_text()):
            rows = pl.read_csv(folder / kind / f"{entry['name']}.csv.gz", infer_schema=False)
            parts = rows.partition_by("group") if kind == "grouped" else [rows]
            for part in parts:
                n = part["unit"].n_unique() if kind == "grouped" else entry["n_units"]
                part = part.drop_nulls("feature")
                counts = part["feature"].value_counts()["count"]
                if n >= 16 and (counts >= 0.8 * n).sum() >= 10:
                    yield entry["name"], Incidence.from_pairs(part, n_units=n)


def last_step(pilot, more):
    """The simplest alternative: the core falls as a power of the units, at its last pace."""
    n, spectrum = pilot.n_units, pilot.spectrum
    core = spectrum.seen(n)
    return core * (n / (n + more)) ** (spectrum.seen(n - 1) / max(core, 1))


def trials(data, share):
    """For each pilot: the errors of no change, the last step and the forecast; held; width."""
    rng, truth = np.random.default_rng(0), core_now(data, share)
    for n in (int(part * data.n_units) for part in (0.1, 0.2, 0.5)):
        for _ in range(6 * (n >= 8)):
            pilot, more = data.take(rng.permutation(data.n_units)[:n]), data.n_units - n
            found, now = core_features(pilot, more, share), core_now(pilot, share)
            simple = round(last_step(pilot, more)) if share == 1 else np.nan
            errors, (low, high) = np.array([now, simple, found.median()]) - truth, found.interval()
            yield *np.abs(errors), low <= truth <= high, high - low


def report(sets, share):
    print(f"\n| Share {share:.0%} | No change | Last step | Forecast | Held | Width |")
    print("| --- " * 6 + "|")
    rows = {}
    for name, data in sets:
        rows.setdefault(name, []).extend(trials(data, share))
    means = {name: np.mean(found, axis=0) for name, found in rows.items()}
    for name, row in means.items():
        print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.0%} | {:.0f} |".format(name, *row))
    print(f"Held on average: {np.mean([row[3] for row in means.values()]):.0%}")


def heaps_held(data):
    """How often a pilot's 90% intervals hold the exponents of all units' curve, up to its size."""
    rng, held = np.random.default_rng(0), []
    for n in (int(part * data.n_units) for part in (0.1, 0.2, 0.5)):
        sizes = np.arange(1, n + 1)
        pan, logs = expected_features(data.spectrum, sizes), np.log(sizes)
        truth = (
            np.polyfit(logs, np.log(pan), 1)[0],
            -np.polyfit(logs[1:], np.log(np.diff(pan)), 1)[0],
        )
        for _ in range(40):
            values, errors = heaps_law(data.take(rng.permutation(data.n_units)[:n]))
            held.append(np.abs(np.subtract(values, truth)) <= stdtrit(n - 1, 0.95) * errors)
    return np.mean(held, axis=0)


if __name__ == "__main__":
    found = list(sets_with_a_core(Path(sys.argv[1])))
    with threadpool_limits(1):
        for share in (1, 0.95):
            report(found, share)
        held = heaps_held(dict(found)["salmonella_pangenome"])
    print("\nHeaps' γ and α on salmonella_pangenome held: {:.0%} and {:.0%}".format(*held))
