"""Recovery, imputation and speed of the latent-feature estimators, at their default settings.

    python -m benchmarks.latent [PART]...

The parts are recovery, crowded, boolean, digits, speed, scaling and compilation; by default, all.
None of the seeds was used while the estimators were written.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import NMF, FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from threadpoolctl import threadpool_limits

from benchmarks.timing import BETABERN, best_time, run_command
from betabern.latent import BetaProcessFactorAnalysis, BooleanIBP, LinearGaussianIBP
from betabern.latent.linear.chain import LinearChain
from betabern.latent.scaling import Scaled
from betabern.processes.buffet_prior import BuffetPrior
from tests.latent import planted

SEEDS = range(1000, 1020)
CASES = {
    "5,000 × 100, K = 20": planted.sums,
    "memberships correlated": partial(planted.sums, together=0.5),
    "loadings correlated": partial(planted.sums, alike=0.5),
    "densities 0.025 to 0.6": partial(planted.sums, density=np.geomspace(0.025, 0.6, 20)),
    "20% missing": partial(planted.sums, missing=0.2),
    "four shapes": planted.shapes,
}
_FIRST_FIT = """
import time, numpy as np, arviz_stats.base
from betabern.latent import {0} as Model
from tests.latent.planted import sums
X = sums(np.random.default_rng(0), 100, 10, 2)[0]
for _ in range(2):
    start = time.perf_counter()
    Model(random_state=0).fit_transform(X)
    print(time.perf_counter() - start)
"""


def recovery(cases=CASES):
    """In how many seeds the planted features are found exactly, beside FastICA given K."""
    for name, make in cases.items():
        exact, matched, by_peer = 0, [], []
        for seed in SEEDS:
            data, truth = make(np.random.default_rng(seed))
            found = LinearGaussianIBP(random_state=seed).fit_transform(data)
            exact += planted.is_exact(truth, found)
            matched.append(planted.n_matched(truth, found))
            filled = np.where(np.isnan(data), np.nanmean(data, axis=0), data)
            peer = FastICA(min(truth.shape[1], data.shape[1]), random_state=seed)
            sources = peer.fit_transform(filled)
            by_peer.append(planted.n_matched(truth, np.hstack([sources, -sources])))
        print(
            f"{name}: exact in {exact} of {len(SEEDS)}; features matched {np.mean(matched):.2f}, "
            f"by FastICA {np.mean(by_peer):.2f}, of {truth.shape[1]}"
        )


def crowded():
    """Recovery with more features than columns."""
    recovery({"K = 20, 15 columns": partial(planted.sums, n_columns=15)})


def boolean():
    """The share of wrong cells in the cleaned matrix, beside thresholded NMF given K."""
    ours, peers, sizes = [], [], []
    for seed in SEEDS:
        data, _, clean = planted.unions(np.random.default_rng(seed))
        model, peer = BooleanIBP(random_state=seed), NMF(10, random_state=seed)
        ours.append(np.mean(model.inverse_transform(model.fit_transform(data)) != clean))
        peers.append(np.mean((peer.inverse_transform(peer.fit_transform(data)) > 0.5) != clean))
        sizes.append(model.n_components_)
    print(f"Boolean: K = 10 in {sizes.count(10)} of {len(SEEDS)}")
    for name, wrong in (("BooleanIBP", ours), ("NMF", peers)):
        print(f"  {name}: {np.mean(wrong):.4%} wrong, at most {max(wrong):.4%}")


def digits():
    """Imputation of scikit-learn's digits with 20% of the pixels hidden."""
    truth = load_digits().data
    for seed in SEEDS[:3]:
        data = planted.hide(np.random.default_rng(seed), truth, 0.2)
        hidden, start = np.isnan(data), time.perf_counter()
        model = BetaProcessFactorAnalysis(random_state=seed).fit(data)
        filled, std = model.impute(data, return_std=True)
        held = np.mean(np.abs(filled - truth)[hidden] <= 1.645 * std[hidden])
        print(f"Digits, seed {seed}: {model.n_components_} features, 90% intervals hold {held:.1%}")
        for imputer in (model, KNNImputer(), IterativeImputer(random_state=seed)):
            if imputer is not model:
                start, filled = time.perf_counter(), imputer.fit_transform(data)
            error = np.sqrt(np.mean((filled - truth)[hidden] ** 2))
            seconds = time.perf_counter() - start
            print(f"  {type(imputer).__name__}: RMSE {error:.3f} in {seconds:.1f} s")


def speed():
    """The time of a fit, of one sweep, and of the command."""
    rng = np.random.default_rng(SEEDS[0])
    sums, unions = planted.sums(rng)[0], planted.unions(rng)[0]
    factors = planted.factors(np.random.default_rng(SEEDS[0]), 5000, 40)[0]
    fits = {
        "5,000 × 100": (LinearGaussianIBP(random_state=0), sums),
        "four shapes": (LinearGaussianIBP(random_state=0), planted.shapes(rng)[0]),
        "2,000 × 200": (BooleanIBP(random_state=0), unions),
        "15 columns": (LinearGaussianIBP(random_state=0), planted.sums(rng, n_columns=15)[0]),
        "5,000 × 40": (BetaProcessFactorAnalysis(random_state=0), factors),
        "5,000 × 100 ": (FastICA(20, random_state=0), sums),
        "2,000 × 200 ": (NMF(10, random_state=0), unions),
    }
    for name, (model, data) in fits.items():
        wall, cpu = _clocked(partial(model.fit, data), repeats=1 if name == "15 columns" else 4)
        more = best_time(partial(model.transform, data), repeats=2)
        print(f"{type(model).__name__}, {name.strip()}: fit {wall:.2f} s ({cpu:.2f} s of CPU)")
        print(f"  transform {more:.2f} s")
    with threadpool_limits(1):
        chain = LinearChain.start(Scaled.of(sums), BuffetPrior(len(sums)), 100, rng, lambda: None)
        wall, cpu = _clocked(chain.step, repeats=200)
    print(f"A collapsed sweep with all its updates: {1000 * wall:.1f} ms ({1000 * cpu:.1f} of CPU)")
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "sums.csv"), sums, "%.4f", ",")
        seconds, megabytes = run_command(BETABERN, "factorize", path, "--out", folder, repeats=2)
    print(f"betabern factorize, 5,000 × 100: {seconds:.1f} s, {megabytes:.0f} MB")


def scaling():
    """The time of a fit with ten times the rows."""
    rng, model = np.random.default_rng(SEEDS[0]), LinearGaussianIBP(random_state=0)
    small, large = (
        np.array(_clocked(partial(model.fit, planted.sums(rng, n_rows)[0]), repeats))
        for n_rows, repeats in ((5000, 4), (50_000, 1))
    )
    print(f"Wall and CPU seconds: {small.round(2)} for 5,000 rows, {large.round(1)} for 50,000")
    print(f"  ratios {(large / small).round(1)}")


def _clocked(call, repeats):
    """The least wall time of `call`, and its least CPU time over all threads."""
    cpu = []

    def run():
        start = time.process_time()
        call()
        cpu.append(time.process_time() - start)

    return best_time(run, repeats), min(cpu)


def compilation():
    """What the first fit takes beyond the second, with an empty cache and with a full one."""
    for model in (LinearGaussianIBP, BetaProcessFactorAnalysis, BooleanIBP):
        command, extra = (
            [sys.executable, "-W", "ignore", "-c", _FIRST_FIT.format(model.__name__)],
            [],
        )
        with tempfile.TemporaryDirectory() as cache:
            for _ in range(2):
                output = subprocess.check_output(
                    command, env=os.environ | {"NUMBA_CACHE_DIR": cache}
                )
                first, second = map(float, output.split())
                extra.append(first - second)
        print(f"{model.__name__}: compiles in {extra[0]:.1f} s, loads in {extra[1]:.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    parts = {
        part.__name__: part
        for part in (recovery, crowded, boolean, digits, speed, scaling, compilation)
    }
    for chosen in [name for name in sys.argv[1:] if name in parts] or parts:
        parts[chosen]()
