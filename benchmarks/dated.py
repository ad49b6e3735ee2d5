"""Score forecasts in time on daily logs and on ordered sets, or on simulated logs.

python -m benchmarks.dated [DATA_FOLDER] [--shipped]

Each set is forecast with constants that were fitted without its family, unless --shipped is given.
"""

import argparse
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import betaln, expit, gammaln
from threadpoolctl import threadpool_limits

import betabern as bb
from benchmarks.accuracy import print_tables
from benchmarks.logs import Log, real_logs, simulate, simulated_logs
from betabern.discovery.backtests.scoring import error, interval_score
from betabern.discovery.classical.rarefaction import expected_features

RETURN_WINDOWS = "91, 28"


def log_loss(chance, happened):
    """The mean over features, with each chance cut off at 10⁻⁴."""
    return float(-np.log(np.where(happened, chance, 1 - chance).clip(1e-4, 1 - 1e-4)).mean())


def count_scores(prediction, truth):
    median, (low, high) = prediction.median(), prediction.interval(0.9)
    return {
        "error": error(median, truth),
        "bias": np.log1p(median) - np.log1p(truth),
        "held": float(low <= truth <= high),
        "score": interval_score(low, high, truth, 0.9),
    }


def bg_nbd(pilot, more):
    """Each feature's chance to show again under the BG/NBD model, at its maximum likelihood."""
    columns = pilot.matrix.tocsc().sorted_indices()
    first, last = columns.indices[columns.indptr[:-1]], columns.indices[columns.indptr[1:] - 1]
    x, span, age = pilot.counts - 1, last - first, pilot.n_units - 1 - first

    def logs(point):
        """The log-likelihoods if a feature is still there, and if it left at its last presence."""
        r, alpha, a, b = np.exp(point)
        common = gammaln(r + x) - gammaln(r) + r * np.log(alpha) - betaln(a, b)
        there = common + betaln(a, b + x) - (r + x) * np.log(alpha + age)
        left = common + betaln(a + 1, b + np.maximum(x - 1, 0)) - (r + x) * np.log(alpha + span)
        return there, np.where(x > 0, left, -np.inf)

    best = minimize(lambda p: -np.logaddexp(*logs(p)).mean(), [-1, 2, 0, 1], bounds=[(-8, 8)] * 4).x
    (r, alpha), (there, left) = np.exp(best[:2]), logs(best)
    return expit(there - left) * (1 - ((alpha + age) / (alpha + age + more)) ** (r + x))


def window_scores(window):
    """Rows of the question, the method and its scores."""
    pilot, more, truth, again = window.pilot, window.more, window.new, window.again
    fits = {
        "betabern": bb.forecast(pilot, ordered=True),
        "no order": bb.forecast(pilot, ordered=False),
    }
    for method, fit in fits.items():
        yield "new", method, count_scores(fit.new_features(more), truth)
    newcomers = pilot.by_rank[:, [0]].toarray().ravel()
    alone = bb.forecast(bb.Incidence.from_new_counts(newcomers, units=pilot.units))
    yield "new", "newcomers only", count_scores(alone.new_features(more), truth)
    chao = expected_features(pilot.spectrum, pilot.n_units + more) - pilot.n_features
    yield "new", "Chao2", {"error": error(chao, truth)}
    if window.kind == RETURN_WINDOWS:
        chances = {method: fit.known_features(more).chance for method, fit in fits.items()}
        for method, chance in {**chances, "BG/NBD": bg_nbd(pilot, more)}.items():
            number = error(chance.sum(), again.sum())
            yield (
                "returning",
                method,
                {"log-loss": log_loss(chance, again), "error of number": number},
            )
        for method, fit in fits.items():
            yield "active", method, count_scores(fit.active_features(more), truth + again.sum())


def show(title, logs, context=lambda name: nullcontext(), starts=8):
    """Print each question's scores: over all the sets, and then set by set."""
    rows = []
    for log in logs:
        with context(log.name):
            for window in log.windows(starts):
                for question, method, scores in window_scores(window):
                    keys = {"question": question, "method": method, "set": log.name}
                    rows.append(
                        {**keys, "kind": window.kind} | {k: float(v) for k, v in scores.items()}
                    )
    frame, keys = pl.from_dicts(rows, infer_schema_length=None), ["question", "method", "set"]
    by_kind = frame.group_by(*keys, "kind", maintain_order=True).mean().drop("kind")
    by_set = by_kind.group_by(keys, maintain_order=True).mean()
    for (question,), part in by_set.group_by("question", maintain_order=True):
        part = part.select(c for c in part.drop("question") if c.null_count() < len(c))
        overall = part.drop("set").group_by("method", maintain_order=True).mean()
        others = part.filter(pl.col("method") != "betabern")
        others = others.pivot("method", index="set", values=part.columns[2])
        each = (
            part.filter(method="betabern").drop("method").join(others, "set", maintain_order="left")
        )
        print_tables(f"{title}: {question} features", overall, each)


def report(folder, fitted_without=lambda folder, name: nullcontext()):
    """Score the logs in FOLDER/dated, and the ordered sets in FOLDER/incidence."""
    for title, kind in (("Daily logs", "dated"), ("Ordered sets", "incidence")):
        if (Path(folder) / kind).is_dir():
            show(title, real_logs(Path(folder) / kind), lambda name: fitted_without(folder, name))


def time_a_fit():
    """The median seconds for a fit to three years of days, each time on fresh data."""
    log, seconds = Log("", simulate("outages", np.random.default_rng(0), 1096), "2022-01-01"), []
    for _ in range(7):
        pilot, start = log.window("", 0, 1096, 0).pilot, time.perf_counter()
        bb.forecast(pilot)
        seconds.append(time.perf_counter() - start)
    print(f"A fit to {pilot.summary()} takes {np.median(seconds):.3f} s.")


def main():
    from benchmarks.constants_time import fitted_without

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--shipped", action="store_true")
    arguments = parser.parse_args()
    if not arguments.folder:
        time_a_fit()
        show("Simulated logs", simulated_logs(rng=1), starts=2)  # not those that were fitted
    elif arguments.shipped:
        report(arguments.folder)
    else:
        report(arguments.folder, fitted_without)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
