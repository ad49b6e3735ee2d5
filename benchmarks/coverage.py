"""How often the 95% intervals of `fit_prior` hold the truth: `python -m benchmarks.coverage`.

Each setting has a number of rows, a mean rate, a typical number of trials, a standard deviation τ
of the rates' logits, and perhaps a covariate. With `--each`, every setting is printed.
"""

import sys
from itertools import product

import numpy as np
from scipy.special import expit, logit

from betabern import Beta
from betabern.rates.pooling.batch import Batch

TABLES = {3: 600, 4: 600, 10: 400, 100: 200, 1000: 100}
SIZES = [(0.3, 20), (0.05, 1000), (1e-3, 3000), (1e-5, 10**5), (1e-5, 10**6)]
SPREADS = [0, 0.25, 0.5, 1, 2]
EFFECTS = [0, 1, 4, 12]
DOSES = np.array([-0.86, -0.3, -0.05, 0.73])


def coverage(rng, tables, x, mean, trials, tau, effect=None):
    """The shares of intervals that hold: of rows, the mean, the strength and the effect.

    The last is that of rows if the prior of greatest likelihood is taken as known.
    """
    rows = len(x)
    means = np.tile(expit(logit(mean) + (effect or 0) * x), tables)
    strength = 1 / (tau**2 * np.mean(means * (1 - means))) if tau else np.inf
    rates = rng.beta(strength * means, strength * (1 - means)) if tau else means
    n = np.broadcast_to(trials, (tables, rows)).ravel()
    k = rng.binomial(n, rates)
    matrix = None if effect is None else np.column_stack([np.ones(len(n)), np.tile(x, tables)])
    batch = Batch(k, n, rows * np.arange(tables + 1), matrix)
    _, low, high = batch.parameters(0.95).T
    truths = np.array([mean, strength, effect][: len(low)], dtype=float)[:, None]
    held = ((low <= truths) & (truths <= high)).mean(axis=1)
    weights = np.minimum(batch.strengths, 1e12).repeat(rows)
    fixed = Beta.from_mean(batch.prior.mean().clip(1e-30, 1 - 1e-15), weights).update(k, n)
    intervals = (law.interval(0.95) for law in (batch.posterior, fixed))
    ours, plug_in = (np.mean((low <= rates) & (rates <= high)) for low, high in intervals)
    return ours, *held, *([np.nan] if effect is None else []), plug_in


def settings(rng):
    """For each setting its number of rows, τ, a description and its shares."""
    for rows, (mean, size), tau in product((3, 10, 100, 1000), SIZES, SPREADS):
        trials = np.ceil(size * np.exp(rng.uniform(-0.7, 0.7, (TABLES[rows], rows)))).astype(int)
        shares = coverage(rng, TABLES[rows], np.zeros(rows), mean, trials, tau)
        yield rows, tau, f"rate {mean:g} in {size:,}", shares
    for rows, (mean, size), tau, effect in product((10, 100), SIZES[1::3], (0, 0.5), EFFECTS):
        # A category of two levels for the smaller effects, and a number for the larger.
        x = np.arange(rows) % 2 if effect <= 1 else np.linspace(-0.5, 0.5, rows)
        shares = coverage(rng, TABLES[rows], x, mean, size, tau, effect)
        yield rows, tau, f"rate {mean:g} in {size:,}, effect {effect}", shares
    x = (DOSES - DOSES.mean()) / np.ptp(DOSES)
    for tau, effect in product((0, 0.5, 1), EFFECTS):
        shares = coverage(rng, TABLES[4], x, 0.48, 20, tau, effect)
        yield 4, tau, f"four doses, effect {effect}", shares


def main():
    found = {}
    for rows, tau, name, shares in settings(np.random.default_rng(3)):
        found.setdefault((rows, tau > 0), []).append(shares)
        if "--each" in sys.argv:
            print(rows, "rows, τ", tau, name, *(f"{100 * share:.1f}" for share in shares))
    print("The average percentage over the settings, and the least")
    print("rows | rates | a row | the mean | the strength | an effect | a row, the prior fixed")
    for (rows, differ), shares in sorted(found.items(), key=lambda each: each[0][::-1]):
        columns = [100 * each[~np.isnan(each)] for each in np.transpose(shares)]
        cells = (f"{c.mean():.1f} ({c.min():.0f})" if len(c) else "" for c in columns)
        print(rows, "differ" if differ else "equal", *cells, sep=" | ")


if __name__ == "__main__":
    main()
