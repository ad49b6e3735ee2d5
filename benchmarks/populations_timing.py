"""Time the joint forecast of groups, in Python and through the command line.

python -m benchmarks.populations_timing
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import betabern as bb


def simulated(n_groups, n_units, n_features, per_unit, rng):
    """Units × features for each group, whose frequencies vary around a common power law."""
    weights = np.arange(1.0, n_features + 1) ** -0.8
    for _ in range(n_groups):
        own = weights * rng.gamma(1.0, size=n_features)
        columns = rng.choice(n_features, n_units * per_unit, p=own / own.sum())
        rows = np.arange(n_units).repeat(per_unit)
        yield sparse.csr_array((np.ones(len(rows), int), (rows, columns)), (n_units, n_features))


def timings(clock=time.perf_counter):
    rng = np.random.default_rng(0)
    for n_groups, n_features in ((8, 1000), (8, 44_000), (8, 176_000), (32, 44_000)):
        parts = simulated(n_groups, 100, n_features, n_features // 100, rng)
        groups = dict(enumerate(map(bb.Incidence.from_matrix, parts)))
        start, more = clock(), dict.fromkeys(groups, 100)
        joint = bb.forecast_groups(groups)
        joint.new_features(more), joint.new_shared({0: 100, 1: 100}), joint.allocate(200)
        for name in groups:
            joint.new_to(name, 100), joint.known_features(name, 100)
        joint.classify(groups[0])
        seen = len(joint.study.joint.counts.totals)
        print(f"{n_groups} groups, {seen:,} features, every answer: {clock() - start:.2f} s")

    cases = {
        "300 groups of 10 units": (simulated(300, 10, 500, 8, rng), ["--by", "group"]),
        "1,000 samples of 5,000 reads": (simulated(1, 1000, 10_000, 5000, rng), ["--abundance"]),
    }
    for title, (parts, options) in cases.items():
        parts = list(parts)
        cells = sparse.vstack(parts).tocoo()
        rows = {"unit": cells.row, "feature": cells.col, "count": cells.data}
        rows |= {"group": cells.row // parts[0].shape[0]} if parts[1:] else {}
        with tempfile.TemporaryDirectory() as folder:
            pl.DataFrame(rows).write_csv(path := Path(folder) / "units.csv")
            for form in ([], ["--json"]):
                start = clock()
                command = [sys.executable, "-m", "betabern", "forecast", path, *options, *form]
                subprocess.run(command, check=True, capture_output=True)
                print(f"forecast {' '.join(options + form)}, {title}: {clock() - start:.2f} s")


if __name__ == "__main__":
    timings()
