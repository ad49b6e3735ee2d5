"""Whether the latent features that are reported are real.

    python -m benchmarks.recurrence [noise] [seeds BFI.csv] [linear BFI.csv]

noise counts the fits that find a feature where there is none. seeds runs `betabern factorize` on
real data under two seeds, and linear does so with --model linear. BFI.csv is the `bfi` survey of
R's psych package: a column of labels, and then the 25 items.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import FactorAnalysis

from benchmarks.timing import BETABERN
from betabern.latent import BetaProcessFactorAnalysis, BooleanIBP, LinearGaussianIBP
from betabern.latent.directions import cosines

SEEDS = range(1000, 1020)


def _presences(rng, activity_spread):
    rates = rng.lognormal(-2, 1.3, 80) * rng.lognormal(0, activity_spread, (300, 1))
    return rng.random(rates.shape) < -np.expm1(-rates)


def noise():
    """In how many seeds each estimator reports no feature."""
    digits, iris = load_digits().data[:400], load_iris().data
    real = {
        "independent, skewed": lambda rng: rng.gamma(np.geomspace(0.2, 20, 20), size=(300, 20)),
        "shuffled digits": lambda rng: rng.permuted(digits, axis=0),
        "shuffled iris": lambda rng: rng.permuted(iris, axis=0),
    }
    binary = {
        "independent, unequal columns": lambda rng: _presences(rng, 0),
        "the same with unequal rows": lambda rng: _presences(rng, 0.8),
        "shuffled digits": real["shuffled digits"],
        "50 rows, 200 columns": lambda rng: rng.random((50, 200)) < rng.beta(0.6, 1, 200),
    }
    models = {LinearGaussianIBP: real, BetaProcessFactorAnalysis: real, BooleanIBP: binary}
    for model, cases in models.items():
        for name, make in cases.items():
            fits = (model(random_state=s).fit(make(np.random.default_rng(s))) for s in SEEDS)
            empty = sum(fit.n_components_ == 0 for fit in fits)
            print(f"{model.__name__}, {name}: no feature in {empty} of {len(SEEDS)}", flush=True)


def seeds(survey, *options):
    """How many features recur under another seed, and how the survey's match factor analysis."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            "iris": Path(folder, "iris.csv"),
            "bfi": survey,
            "digits": Path(folder, "digits.csv"),
        }
        for name, load in (("iris", load_iris), ("digits", load_digits)):
            pl.DataFrame(load().data).write_csv(paths[name])
        for name, path in paths.items():
            first, second = (_factorize(name, path, folder, seed, options) for seed in SEEDS[:2])
            near = np.abs(cosines(first, second)) >= 0.9
            both = [f"{near.any(axis).sum()} of {near.shape[1 - axis]}" for axis in (1, 0)]
            print("  found under the other seed too:", ", ".join(both))
            if name == "bfi":
                items = pl.read_csv(path).drop_nulls().to_numpy()[:, 1:].astype(float)
                sizes = items.std(axis=0)
                peer = FactorAnalysis(5, rotation="varimax").fit(items / sizes).components_
                congruence = np.abs(cosines(peer, first / sizes)).max(axis=1, initial=0)
                print("  congruence with varimax factor analysis:", congruence.round(3))


def _factorize(name, path, folder, seed, options):
    """The loadings that the command writes."""
    command = [
        BETABERN,
        "factorize",
        path,
        "--out",
        folder,
        "--json",
        "--seed",
        str(seed),
        *options,
    ]
    start, result = time.perf_counter(), json.loads(subprocess.check_output(command))
    print(
        f"{name}, seed {seed}: {result['model']}, {result['n_components']} features of "
        f"{result['n_chain_components']}, {time.perf_counter() - start:.1f} s;",
        {model: round(score, 3) for model, score in result["held_out"]["scores"].items()},
        flush=True,
    )
    return pl.read_csv(result["files"]["features"]).to_numpy()[:, 3:].T.astype(float)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    words = iter(sys.argv[1:])
    for word in words:
        if word == "noise":
            noise()
        else:
            seeds(next(words), *{"seeds": (), "linear": ("--model", "linear")}[word])
