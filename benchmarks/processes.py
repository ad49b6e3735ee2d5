"""Speed of the processes: python -m benchmarks.processes"""

from functools import partial

import numpy as np

import betabern as bb
from benchmarks.timing import best_time


def textbook_buffet(n_units, mass, rng):
    """The usual loop, in which each unit weighs every feature seen so far."""
    counts, units = np.zeros(0), []
    for unit in range(1, n_units + 1):
        known = np.flatnonzero(rng.random(len(counts)) < counts / unit)
        new = rng.poisson(mass / unit)
        units.append(np.r_[known, len(counts) : len(counts) + new])
        counts[known] += 1
        counts = np.r_[counts, np.ones(new)]
    return units


def time_buffets():
    print("sample_incidence, mass 10: concentration, discount, units, features, presences, seconds")
    cases = [(1, 0, n) for n in (10**4, 10**5, 10**6)]
    cases += [(c, discount, 10**6) for c, discount in ((10, 0.5), (10, 0.9), (1e6, 0), (50, -1))]
    for c, discount, n in [*cases, (lambda x: 1 + 20 * x, 0, 10**6)]:
        draw = partial(bb.BetaProcess(c, bb.Measure(10), discount).sample_incidence, n, rng=0)
        seconds, data = best_time(draw, 3), draw()
        print(
            f"{'1 + 20x' if callable(c) else c:>10} {discount:>4} {n:>10,} {data.n_features:>10,} "
            f"{data.n_presences:>11,} {seconds:7.3f}"
        )
    loop = best_time(partial(textbook_buffet, 10**5, 10, np.random.default_rng(0)), 1)
    print(f"The textbook loop in NumPy, 100,000 units: {loop:.2f} s")


def time_others():
    process = bb.BetaProcess(10, bb.Measure(10), 0.5)
    data, hazard = process.sample_incidence(10**5, rng=0), process.sample(10**5, rng=0)
    groups = bb.HierarchicalBetaProcess(process, {group: 5 + group for group in range(8)})
    plots = groups.sample_incidence(1000, rng=0)
    for name, call in {
        "sample_incidence, 10 units": partial(process.sample_incidence, 10, rng=0),
        "sample, 1,000 atoms": partial(process.sample, 1000, rng=0),
        "sample, 100,000 atoms": partial(process.sample, 10**5, rng=0),
        "update, 100,000 units": partial(process.update, data),
        "log_probability, 100,000 units": partial(process.log_probability, data),
        "count_distribution, 100,000 atoms": bb.BernoulliProcess(hazard).count_distribution,
        "8 groups of 1,000, sample_incidence": partial(groups.sample_incidence, 1000, rng=0),
        "8 groups of 1,000, log_probability": partial(groups.log_probability, plots),
        "8 groups of 1,000, predictive": partial(groups.predictive, 0, plots),
    }.items():
        print(f"{name}: {1e3 * best_time(call, 3):.1f} ms")


if __name__ == "__main__":
    time_buffets()
    time_others()
