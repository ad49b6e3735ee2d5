"""The distributions beside SciPy's: `python -m benchmarks.distributions [--accuracy]`."""

import sys

import numpy as np
from scipy import stats

from benchmarks.timing import best_time
from betabern import Beta, BetaBinomial

ROWS = 10**6


def report(task, ours, theirs, share=1):
    """Time both. The peer is slow enough to run once, and may get only 1/`share` of the rows."""
    ours()
    mine, peer = best_time(ours, 3), best_time(theirs, 1) * share
    print(f"| {task} | {mine * 1e3:,.1f} ms | {peer * 1e3:,.1f} ms | {peer / mine:,.1f}× |")


def beta_binomial(rng, rows=10**4):
    n = rng.integers(1, 10**4, rows, endpoint=True)
    a, b = np.exp(rng.uniform(np.log(0.5), np.log(1000), (2, rows)))
    k, q = BetaBinomial(n, a, b).sample(rng=rng), rng.uniform(size=rows)
    for name, x, share in (("logpmf", k, 1), ("cdf", k, 1), ("sf", k, 1), ("ppf", q, 10)):
        report(
            f"Beta-binomial `{name}`, 10⁴ rows",
            lambda name=name, x=x: getattr(BetaBinomial(n, a, b), name)(x),
            lambda name=name, x=x, share=share: getattr(stats.betabinom, name)(
                *(each[::share] for each in (x, n, a, b))
            ),
            share,
        )


def posteriors(rng, most_trials):
    trials = np.exp(rng.uniform(0, np.log(most_trials), ROWS)).astype(int)
    successes = rng.binomial(trials, rng.beta(2, 8, ROWS))
    return 2.0 + successes, 8.0 + trials - successes


def beta(rng, sizes, a, b):
    x = rng.beta(a, b)

    def intervals():
        return stats.beta.interval(0.95, a[::5], b[::5])

    report(f"Beta `interval`, {sizes}", lambda: Beta(a, b).interval(0.95), intervals, 5)
    report(f"Beta `hdi`, {sizes}", lambda: Beta(a, b).hdi(0.95), intervals, 5)
    report(f"Beta `cdf`, {sizes}", lambda: Beta(a, b).cdf(x), lambda: stats.beta.cdf(x, a, b))


def accuracy(cases=500):
    """The worst relative error of each method over the random cases that the tests draw from."""
    from tests.numerics.sweeps import RANGES, SWEEPS, worst_errors

    for sweep in SWEEPS:
        found = [worst_errors(sweep, shapes, cases, seed=1) for shapes in RANGES.values()]
        for name in found[0]:
            print(f"{sweep.__name__}, {name}: {max(each[name][0] for each in found):.1e}")


if __name__ == "__main__":
    if "--accuracy" in sys.argv:
        accuracy()
    else:
        generator = np.random.default_rng(0)
        print("| Task | betabern | SciPy | Faster by |\n| --- | --- | --- | --- |")
        beta_binomial(generator)
        beta(generator, "up to 100 trials", *posteriors(generator, 100))
        beta(generator, "up to 10⁶ trials", *posteriors(generator, 10**6))
        beta(generator, "shapes from 1 to 1,000", *generator.uniform(1, 1000, (2, ROWS)))
