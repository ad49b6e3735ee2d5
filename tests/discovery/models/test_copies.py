"""Units that come in sets of near-copies."""

import numpy as np
import pytest

import betabern as bb
from betabern.discovery.models.copies import merged_copies


def genomes(lineages, rng):
    """A genome of each of these lineages, with a few genes gained and lost."""
    chances = np.concatenate([np.ones(150), rng.random(100), np.full(20_000, 0.0008)])
    shown = (rng.random((max(lineages) + 1, len(chances))) < chances)[lineages]
    return shown & (rng.random(shown.shape) > 0.02) | (rng.random(shown.shape) < 0.00005)


@pytest.mark.parametrize(("sources", "copies"), [(12, 2), (10, 3), (8, 6)])
def test_sets_of_copies_are_forecast_as_such(sources, copies):
    shown = genomes(np.arange(2 * sources).repeat(copies), np.random.default_rng(copies))
    n = sources * copies
    data = bb.Incidence.from_matrix(shown[np.random.default_rng(0).permutation(n)])
    fit = bb.forecast(data)
    low, high = fit.new_features(n).interval()
    assert low <= shown.any(axis=0).sum() - data.n_features <= high
    assert fit.levelling_off().verdict != "levelling off"
    assert f"{sources} sets of near-copies" in " ".join(fit.notes)


def test_backtests_and_pangenomes_count_each_set_as_one():
    shown = genomes(np.arange(48).repeat(2), np.random.default_rng(1))
    data = bb.Incidence.from_matrix(shown[:48])
    trials = bb.backtest(data, repeats=3)
    assert not (trials.n_units % 2).any()
    assert trials.coverage >= 2 / 3
    genes, single = bb.pangenome(data), bb.pangenome(bb.Incidence.from_matrix(shown[:48:2]))
    assert genes.n_sets == 24
    assert genes.heaps_exponent == pytest.approx(single.heaps_exponent, abs=0.05)


def test_copies_that_come_by_chance_are_left_alone():
    rng = np.random.default_rng(5)
    samples = (genomes(rng.integers(12, size=24), rng) for _ in range(20))
    assert not any(merged_copies(bb.Incidence.from_matrix(shown)) for shown in samples)
