"""False verdicts, and looking ahead, with two arms: `python -m benchmarks.decisions`."""

from functools import partial

import numpy as np
from scipy import stats

from benchmarks.timing import best_time
from betabern import Beta, compare, prob_greater
from betabern.rates.comparing.default_prior import default_prior

_MOST_COUNTS = 40


def false_verdicts(rate, small, large, prior=None):
    """With one true rate, how often the small arm and the large arm reach 95%, by enumeration.

    Where the large arm has many plausible counts, evenly spaced ones stand for them.
    """
    trials = np.array([small, large])
    first, second = (
        np.arange(stats.binom.ppf(1e-5, n, rate), stats.binom.isf(1e-5, n, rate) + 1, dtype=int)
        for n in trials
    )
    second = second[:: len(second) // _MOST_COUNTS + 1]
    weights = np.outer(stats.binom.pmf(first, small, rate), stats.binom.pmf(second, large, rate))
    counts = np.stack(np.meshgrid(first, second, indexing="ij"), axis=-1)
    trials = np.broadcast_to(trials, counts.shape)
    arms = (prior or default_prior(counts, trials)).update(counts, trials)
    chances = prob_greater(arms[..., 0], arms[..., 1])
    return [weights[wins].sum() / weights.sum() for wins in (chances >= 0.95, chances <= 0.05)]


def enumerated_chance(result, more):
    """The chance of a verdict, summed over every pair of counts to come."""
    order = [result.baseline, 1 - result.baseline]
    (base, arm), (m, n) = result.arms[order], np.broadcast_to(more, 2)[order]
    x, y = np.arange(m + 1)[:, None], np.arange(n + 1)
    above = result._margin.prob_above(arm.update(y, n), base.update(x, m), result.lower_is_better)
    weights = base.predictive(m).pmf(x) * arm.predictive(n).pmf(y)
    return weights[(above >= result.level) | (above <= 1 - result.level)].sum()


def report_false_verdicts():
    print("A/A tests: the worst share in which a given arm reaches 95%, over rates and sizes")
    for ratio in (1, 2, 10, 100, 1000):
        cases = [
            (rate, small, small * ratio)
            for rate in (1e-5, 1e-4, 1e-2, 0.1, 0.5)
            for small in np.unique(np.ceil(np.geomspace(0.01, 50, 24) / rate).astype(int))
        ]
        ours, uniform = (
            np.max([false_verdicts(*case, prior) for case in cases]) for prior in (None, Beta(1, 1))
        )
        print(f"  1 to {ratio:<5,} default {ours:.1%}, uniform {uniform:.1%}")


def report_looking_ahead():
    print("The chance of a verdict")
    for counts, size in (([0, 0], 0), ([12, 15], 100), ([120, 135], 1000)):
        for options, few in (({}, 1000), ({"margin": -0.01}, 100)):
            result = compare(successes=counts, trials=size, **options)
            error = abs(result.chance_of_verdict(few) - enumerated_chance(result, few))
            seconds = best_time(partial(result.chance_of_verdict, 10**6), 1)
            search = best_time(partial(result.trials_needed, 0.8), 1)
            print(
                f"  {counts} of {size} {options}: off by {error:.0e} with {few} more; "
                f"{seconds:.2f} s with 10^6 more; trials_needed {search:.2f} s"
            )


if __name__ == "__main__":
    report_false_verdicts()
    report_looking_ahead()
