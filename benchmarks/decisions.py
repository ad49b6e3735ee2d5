"""False verdicts, segments and looking ahead, with two arms: `python -m benchmarks.decisions`."""

from itertools import product

import numpy as np
from scipy import special, stats

from betabern import Beta, compare, compare_segments, prob_greater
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
    for ratio in (1, 1.1, 2, 4, 10, 100, 1000):
        cases = [
            (rate, small, round(small * ratio))
            for rate in (1e-5, 1e-4, 1e-2, 0.1, 0.5)
            for small in np.unique(np.ceil(np.geomspace(0.01, 50, 24) / rate).astype(int))
        ]
        ours, uniform = (
            np.max([false_verdicts(*case, prior) for case in cases]) for prior in (None, Beta(1, 1))
        )
        print(f"  1 to {ratio:<5,} default {ours:.1%}, uniform {uniform:.1%}")


def segment_lifts(rng, n_segments, spread, rate=0.05):
    """The true lifts of one simulated experiment, the raw ones, and what was found."""
    logits = special.logit(rate) + rng.normal(0, 0.5, (n_segments, 1)) + np.array([0, 0.2])
    rates = special.expit(logits + rng.normal(0, spread / np.sqrt(2), (n_segments, 2)))
    n = np.exp(rng.uniform(np.log(5), np.log(250), (n_segments, 1))) // rate
    k = rng.binomial(n.astype(int), rates)
    truth, raw = (each[:, 1] / each[:, 0] - 1 for each in (rates, k + 0.5))
    figures = compare_segments(k, n).figures
    return truth, raw, *(figures[name][:, 1] for name in ("lift", "lift_low", "lift_high"))


def report_segments(rng):
    print("Segments: how often a lift's 95% interval holds, and its error beside the raw lift's")
    for count, spread in product((4, 20), (0, 0.2, 0.6)):
        runs = [segment_lifts(rng, count, spread) for _ in range(600 // count)]
        truth, raw, lift, low, high = np.log1p(np.hstack(runs))
        ratio = np.sqrt(np.mean((lift - truth) ** 2) / np.mean((raw - truth) ** 2))
        held = np.mean((low < truth) & (truth < high))
        print(f"  {count} segments, effects spread by {spread}: {held:.0%}, {ratio:.2f}")


def report_looking_ahead():
    errors = [
        abs(result.chance_of_verdict(few) - enumerated_chance(result, few))
        for counts, size in (([0, 0], 0), ([12, 15], 100), ([120, 135], 1000))
        for options, few in (({}, 1000), ({"margin": -0.01}, 100))
        for result in [compare(successes=counts, trials=size, **options)]
    ]
    print(f"The chance of a verdict is within {max(errors):.0e} of enumeration")


if __name__ == "__main__":
    report_false_verdicts()
    report_segments(np.random.default_rng(0))
    report_looking_ahead()
