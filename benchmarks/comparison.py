"""Comparisons of arms beside bayesian-testing: `python -m benchmarks.comparison`."""

import numpy as np

from benchmarks.timing import BETABERN, best_time, run_command
from betabern import Beta, compare, expected_loss, prob_greater, thompson_sample
from tests.rates.comparing.exact_arms import chances_by_quadrature

try:
    from bayesian_testing.experiments import BinaryDataTest
except ImportError:
    BinaryDataTest = None

JEFFREYS = Beta(0.5, 0.5)  # the peer's default


def peer_chances(successes, trials):
    test = BinaryDataTest()
    for arm, (k, n) in enumerate(zip(successes.tolist(), trials.tolist(), strict=True)):
        test.add_variant_data_agg(str(arm), totals=n, positives=k)
    return np.array([row["prob_being_best"] for row in test.evaluate(seed=0)])


def many_arms(rng, count):
    trials = rng.integers(500, 5000, count)
    successes = rng.binomial(trials, rng.uniform(0.10, 0.12, count))

    def ours():
        return compare(successes=successes, trials=trials, prior=JEFFREYS)

    arms = ours().arms
    truth = chances_by_quadrature(arms.a, arms.b)
    mine, everything = best_time(ours, 50), best_time(lambda: ours().to_dict(), 3)
    print(
        f"{count} arms: {mine * 1e3:.2f} ms, error {np.abs(ours().prob_best - truth).max():.0e}; "
        f"{everything * 1e3:.0f} ms with every interval"
    )
    if BinaryDataTest:
        peer = best_time(lambda: peer_chances(successes, trials))
        error = np.abs(peer_chances(successes, trials) - truth).max()
        print(f"  bayesian-testing: {peer * 1e3:.1f} ms, error {error:.0e}; {peer / mine:.0f}×")


def pairs(rng, trials, rows=10**5):
    rates = rng.uniform(0.01, 0.5, rows)  # shared by each pair: close calls are the slowest
    x, y = (JEFFREYS.update(rng.binomial(trials, rates), trials) for _ in range(2))
    for function in (prob_greater, expected_loss):
        seconds = best_time(lambda function=function: function(x, y), 3)
        print(
            f"{function.__name__}, {trials:,} trials an arm: {seconds / rows * 1e6:.2f} µs a pair"
        )


def thompson(rng, picks=10**5):
    arms = JEFFREYS.update(rng.binomial(1000, 0.1, 10), 1000)
    one = best_time(lambda: thompson_sample(arms, rng=rng), 100)
    batch = best_time(lambda: thompson_sample(arms, picks, rng=rng), 3) / picks
    print(f"thompson_sample, 10 arms: {one * 1e6:.0f} µs alone, {batch * 1e6:.2f} µs in a batch")


def looking_ahead():
    for counts, size in (([0, 0], 0), ([120, 135], 1000)):
        for options in ({}, {"margin": -0.01}):
            result = compare(successes=counts, trials=size, **options)
            seconds = best_time(lambda result=result: result.chance_of_verdict(10**6), 2)
            print(f"A verdict after 10^6 more, from {counts} of {size} {options}: {seconds:.2f} s")


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    for arm_count in (10, 100):
        many_arms(generator, arm_count)
    for size in (10**3, 10**4, 10**8):
        pairs(generator, size)
    thompson(generator)
    looking_ahead()
    seconds, memory = run_command(BETABERN, "compare", "120/1000", "150/1000")
    print(f"betabern compare 120/1000 150/1000: {seconds:.2f} s, {memory:.0f} MB")
