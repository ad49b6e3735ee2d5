"""The smoothed Good–Toulmin estimator, which backtests show beside the forecast."""

import numpy as np
from scipy.special import betainc

from betabern.incidence.spectrum import Spectrum


def good_toulmin(spectrum: Spectrum, more: int) -> float:
    """New features in m more units: −Σᵣ (−t)ʳ P(L ≥ r) Qᵣ with t = m/n, and at least 0.

    Up to t = 1 the sum is whole. Past it the series diverges, and is cut off at a random
    L ~ Binomial(k, 2/(t+2)), with k = ⌈½ log₃(N t²/(t−1))⌉ for N presences.
    """
    t, times, features = more / spectrum.n_units, spectrum.times, spectrum.features
    if t > 1:
        k = np.ceil(np.log(max(spectrum.n_presences, 1) * t**2 / (t - 1)) / np.log(9))
        times, features = times[times <= k], features[times <= k]
        features = features * betainc(times, k - times + 1, 2 / (t + 2))
    return max(0.0, float(-((-t) ** times.astype(float)) @ features))
