"""scikit-learn's own checks of an estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from betabern.latent import BetaProcessFactorAnalysis, BooleanIBP, LinearGaussianIBP

SHORT = {"n_chains": 1, "n_warmup": 2, "n_draws": 8}


@parametrize_with_checks(
    [model(**SHORT) for model in (LinearGaussianIBP, BetaProcessFactorAnalysis, BooleanIBP)]
)
def test_the_estimator_keeps_the_contract(estimator, check):
    check(estimator)
