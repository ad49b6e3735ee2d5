"""Logs to score forecasts in time on: a folder of real ones, and simulated ones."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import betabern as bb

WINDOWS = ((7, 21), (14, 14), (28, 56), (91, 3), (91, 28), (730, 91))
KINDS = (
    "fixed pool",
    "seasons",
    "steady inflow",
    "launch",
    "growth",
    "decline",
    "cohort",
    "outages",
)
FEWEST_PRESENCES = 20


@dataclass(frozen=True)
class Window:
    """Units in hand, and what the next `more` brought: new features, and known ones again."""

    kind: str
    pilot: bb.Incidence
    more: int
    new: int
    again: np.ndarray


@dataclass(frozen=True)
class Log:
    """Units × features in time order."""

    name: str
    matrix: sparse.csr_array
    first_date: str | None = None

    def window(self, kind, start, n, more):
        past, future = self.matrix[start : start + n], self.matrix[start + n : start + n + more]
        seen, shown = past.sum(axis=0) > 0, future.sum(axis=0) > 0
        days = self.first_date and (np.datetime64(self.first_date) + start + np.arange(n)).tolist()
        pilot = bb.Incidence.from_matrix(past, units=days)
        return Window(kind, pilot, more, int((shown & ~seen).sum()), shown[seen])

    def windows(self, starts=8, shapes=WINDOWS):
        """Evenly spaced windows of each shape, or without dates, the first 10% to 50%."""
        length = self.matrix.shape[0]
        if self.first_date is None:
            sizes = [length * tenths // 10 for tenths in range(1, 6)]
            return [self.window("as many again", 0, n, n) for n in sizes if n >= 8]
        windows = [
            self.window(f"{n}, {more}", start, n, more)
            for n, more in shapes
            if n + more <= length
            for start in np.linspace(0, length - n - more, starts).astype(int)
        ]
        return [window for window in windows if window.pilot.n_presences >= FEWEST_PRESENCES]


def real_logs(folder):
    """The logs in a folder of NAME.csv.gz, with the columns unit (from 0) and feature.

    Its manifest.json lists {name, n_units}, each with a first_date or with time_ordered.
    """
    for entry in json.loads((Path(folder) / "manifest.json").read_text()):
        if entry.get("first_date") or entry.get("time_ordered"):
            path = Path(folder) / f"{entry['name']}.csv.gz"
            rows = pl.read_csv(path, schema_overrides={"feature": pl.String})
            cells = rows["unit"].to_numpy(), rows["feature"].rank("dense").to_numpy() - 1
            shape = entry["n_units"], cells[1].max() + 1
            matrix = sparse.csr_array((np.ones(len(rows), bool), cells), shape)
            yield Log(entry["name"], matrix, entry.get("first_date"))


def simulated_logs(each=3, rng=2027):
    """Several logs of each kind."""
    rng = np.random.default_rng(rng)
    return [Log(kind, simulate(kind, rng), "2024-01-01") for kind in KINDS for _ in range(each)]


def simulate(kind, rng, days=200):
    """Visitors with uneven rates. Some are always there; others join, stay a while and leave."""
    day, size = np.arange(days), np.exp(rng.uniform(np.log(3), np.log(40)))
    weekend = np.where(day % 7 >= 5, rng.choice([0.2, 0.7, 1, 1.4]), 1)
    busy = weekend * rng.lognormal(0, rng.uniform(0.02, 0.3), days)
    if kind == "seasons":
        busy *= np.exp(rng.uniform(0.3, 1.2) * np.sin(2 * np.pi * (day / 365 + rng.random())))
    if kind == "outages":
        for start in rng.integers(days, size=4):
            busy[start : start + rng.integers(1, 9)] = 0
    joining = {
        "fixed pool": 0,
        "seasons": 0,
        "growth": np.exp(rng.uniform(1, 2.5) * (day / days - 0.5)),
        "decline": np.exp(-rng.uniform(1, 2.5) * (day / days - 0.5)),
        "cohort": day < rng.uniform(30, 120),
    }.get(kind, 1)

    earlier = np.full(0 if kind in ("launch", "cohort") else days, np.ravel(joining)[0])
    joined = np.arange(-len(earlier), days).repeat(
        rng.poisson(size * np.append(earlier, joining * busy))
    )
    stays = rng.exponential(np.exp(rng.uniform(1, 5)), len(joined))
    rates = rng.gamma(0.7, rng.uniform(0.03, 0.4), len(joined))
    age = day[:, None] - joined
    chances = np.where((age > 0) & (age < stays), -np.expm1(-np.outer(busy, rates)), age == 0)

    n_regulars = int(size * (rng.uniform(0, 10) if np.any(joining) else rng.uniform(20, 200)))
    regulars = rng.lognormal(-4.5, rng.uniform(0.7, 2), n_regulars)
    chances = np.hstack([chances, -np.expm1(-np.outer(busy, regulars))])
    return sparse.csr_array(rng.random(chances.shape) < chances)
