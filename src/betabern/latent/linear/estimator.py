"""`LinearGaussianIBP`."""

from betabern.latent.linear.chain import LinearChain
from betabern.latent.real import RealFeatures


class LinearGaussianIBP(RealFeatures):
    """Real data as a sum of binary features: X = offset + ZA + noise.

    Z has an Indian buffet prior, so the number of its columns is learned. Each column of X has its
    own scale and noise level. NaN is a missing value.

    Args:
        max_components: The most features allowed.
        min_stability: The share of the chains that must find a feature for it to be reported.
            With 0, every feature of the best chain is.
        mass: The process's mean number of features in a row. None learns it.
        concentration: The process's concentration. None learns it.
        n_chains: How many chains to run, each from a search of its own.
        n_warmup: Sweeps to discard after the search.
        n_draws: Sweeps to keep.
        n_jobs: How many threads to use; -1 is one a core. Results do not depend on it.
        verbose: Whether to show progress. None shows it in a terminal.
        random_state: A seed, a `RandomState` or a `Generator`.

    Attributes:
        n_components_: The number of features reported.
        n_chain_components_: The number in the best chain, whether they recur or not.
        components_: A, features × columns, in the units of X. The commonest feature is first.
        prevalence_: The probability that a row has each feature.
        stability_: The share of the chains that found each feature, with a cosine of at least 0.9.
            With one chain it is NaN.
        offset_: The mean of a row that has no feature.
        noise_std_: In each column, the standard deviation of what the reported features leave.
        outliers_: For each column NaN, or a value so far from its others that it counts as missing.
        mass_, concentration_: The posterior means of the process's parameters.
        diagnostics_: Traces, R-hat and effective sample sizes.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> Z = rng.random((300, 3)) < 0.3
    >>> X = Z @ rng.normal(size=(3, 20)) + rng.normal(scale=0.3, size=(300, 20))
    >>> LinearGaussianIBP(random_state=0).fit_transform(X).shape
    (300, 3)
    """

    _start = LinearChain.start
