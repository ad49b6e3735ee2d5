"""Time each plot on a million rows, and the commands that draw: python -m benchmarks.plots"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

import betabern as bb
from benchmarks.timing import BETABERN, best_time, run_command
from betabern import plots
from betabern.present.pictures import render
from betabern.present.report.page import write_report

ROWS = 10**6
EXAMPLE = Path(__file__).parents[1] / "examples" / "bci.csv"


def main(folder):
    rng = np.random.default_rng(0)
    features = np.unique(rng.zipf(1.3, 3 * ROWS), return_inverse=True)[1]
    pairs = np.arange(ROWS).repeat(3), features
    data = bb.Incidence.from_matrix(sparse.coo_array((np.ones(3 * ROWS), pairs)))
    fit, trials = bb.forecast(data), np.ceil(rng.lognormal(3, 1.3, ROWS)).astype(int)
    pooling = bb.fit_prior(rng.binomial(trials, rng.beta(8, 24, ROWS)), trials)
    print(data.summary())
    for name, plot, subject in [
        ("discovery", plots.discovery, fit),
        ("discovery, in time order", plots.discovery, bb.forecast(data, ordered=True)),
        ("spectrum", plots.spectrum, fit),
        ("buffet", plots.buffet, data),
        ("shrinkage", plots.shrinkage, pooling),
        ("densities", plots.densities, pooling.posterior),
    ]:
        draw = partial(render, lambda ax, plot=plot, subject=subject: plot(subject, ax=ax), "png")
        print(f"{name}: {best_time(draw, 3):.2f} s")
    print(f"write_report: {best_time(lambda: write_report(fit, folder / 'a.html'), 1):.1f} s")
    for option in [(), ("--plot", folder / "a.png"), ("--report", folder / "a.html")]:
        seconds, _ = run_command(BETABERN, "forecast", EXAMPLE, *option)
        print("betabern forecast bci.csv", *option[:1], f": {seconds:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
