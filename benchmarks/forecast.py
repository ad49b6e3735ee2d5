"""How long forecasts take.

python -m benchmarks.forecast [DATA_FOLDER] [--rscript PATH]
"""

import argparse
import subprocess
from dataclasses import replace

import numpy as np

import betabern as bb
from benchmarks.data_sets import real_sets
from benchmarks.timing import BETABERN, best_time, run_command

INEXT = """suppressMessages(library(iNEXT)); counts <- scan(file("stdin"), quiet = TRUE)
cat(system.time(iNEXT(list(counts), datatype = "incidence_freq"))[["elapsed"]])"""


def buffet(n_units, mass):
    from scipy import stats

    base = bb.Measure(mass=mass, distribution=stats.uniform())
    return bb.BetaProcess(concentration=5, base=base, discount=0.5).sample_incidence(n_units, rng=0)


def curve(data, **options):
    """A fit from scratch, with a 40-point curve and its intervals."""
    fresh = replace(data)  # without the summaries that an earlier fit cached
    new = bb.forecast(fresh, **options).new_features(np.linspace(1, 2 * data.n_units, 40).round())
    return new.median(), new.interval(0.9)


def report(name, seconds):
    print(f"| {name} | {seconds * 1000:,.1f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--rscript")
    arguments = parser.parse_args()

    small, large = buffet(1000, 50), buffet(10**6, 10)
    for data in (small, large):
        for options in ({}, {"model": "plain"}, {"ordered": True}):
            report(
                f"{data.summary()} {options}", best_time(lambda d=data, o=options: curve(d, **o))
            )
    if arguments.rscript:
        counts = " ".join(map(str, [small.n_units, *small.counts]))
        seconds = subprocess.check_output([arguments.rscript, "-e", INEXT], input=counts, text=True)
        report("iNEXT's default call, 1,000 units", float(seconds))
    fit = bb.forecast(small)
    for more in (100, 10**9):
        report(
            f"A horizon of {more:,}", best_time(lambda m=more: fit.new_features(m).interval(), 50)
        )
    if arguments.folder:
        times = {
            (name, flag): best_time(lambda d=data, f=flag: bb.forecast(replace(d), ordered=f), 3)
            for name, data, entry in real_sets(arguments.folder)
            for flag in {False, entry["time_ordered"]}
        }
        report(f"The slowest real set, {max(times, key=times.get)}", max(times.values()))
    for words in (["forecast", "examples/bci.csv"], ["--help"]):
        report(f"`betabern {' '.join(words)}`", run_command(BETABERN, *words, repeats=5)[0])


if __name__ == "__main__":
    main()
