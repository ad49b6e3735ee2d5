import numpy as np
import pytest
from scipy import integrate, stats

from betabern.processes.buffet_prior import BuffetPrior
from betabern.processes.formulas import expected_new, log_pattern_rate
from tests.latent.buffet import CONCENTRATION_CHANCES, LOG_CONCENTRATIONS

COUNTS = np.array([1, 4, 17, 30])


def test_a_feature_costs_its_rate_under_the_beta_process():
    cost = BuffetPrior(30, mass=2.5, concentration=0.7).cost(COUNTS)
    assert cost == pytest.approx(-np.log(2.5) - log_pattern_rate(30, COUNTS, 0.7, 0))


@pytest.mark.parametrize("mass", [None, 3.0])
def test_the_concentration_is_drawn_from_its_posterior(mass):
    def likelihood(concentration):
        exposure = expected_new(0, 30, concentration, 0)
        patterns = np.exp(log_pattern_rate(30, COUNTS, concentration, 0).sum())
        if mass:
            return patterns * np.exp(-mass * exposure)
        return patterns * integrate.quad(lambda m: m**4 * np.exp(-m * exposure - m), 0, 60)[0]

    posterior = CONCENTRATION_CHANCES * [likelihood(c) for c in np.exp(LOG_CONCENTRATIONS)]
    prior, rng = BuffetPrior(30, mass), np.random.default_rng(0)
    draws = np.log([prior.sample(COUNTS, rng).concentration for _ in range(3000)])
    assert stats.ttest_1samp(draws, np.average(LOG_CONCENTRATIONS, weights=posterior)).pvalue > 1e-3
