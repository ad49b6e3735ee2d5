"""The Beta that has two given quantiles."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root
from scipy.special import expit, logit

from betabern.common.checks import Floats, as_floats, require
from betabern.common.errors import InputError
from betabern.numerics.beta_quantiles import logit_quantile
from betabern.rates.distributions.distribution import common_shape

_LOG_STRENGTHS = (-20.0, 130.0)
_LOGIT_MEANS = (-200.0, 200.0)
_PRECISION = {"xatol": 1e-15}


def shapes_from_quantiles(
    low: ArrayLike, high: ArrayLike, probabilities: tuple[ArrayLike, ArrayLike]
) -> tuple[Floats, Floats]:
    """The shapes at which the cdf is `probabilities` at `low` and at `high`.

    At each strength one mean puts the first quantile in place, and the second then comes nearer
    to it as the strength grows. So the answer is unique, and is found by two nested searches.
    """
    low, high, first, second = _checked(low, high, probabilities)

    def shapes(log_strength: Floats, logit_mean: Floats) -> tuple[Floats, Floats]:
        return np.exp(log_strength) * expit(logit_mean), np.exp(log_strength) * expit(-logit_mean)

    def miss(logit_mean: Floats, log_strength: Floats, target: Floats, p: Floats) -> Floats:
        return np.arcsinh(logit_quantile(*shapes(log_strength, logit_mean), p) - target)

    def mean_at(log_strength: Floats, start: Floats, p: Floats) -> Floats:
        return find_root(miss, _LOGIT_MEANS, args=(log_strength, start, p), tolerances=_PRECISION).x

    def surplus(log_strength: Floats, start: Floats, end: Floats, p: Floats, q: Floats) -> Floats:
        width = logit_quantile(*shapes(log_strength, mean_at(log_strength, start, p)), q) - start
        return np.log(np.maximum(width / (end - start), 1e-20))

    start, end = logit(low), logit(high)
    arguments = (start, end, first, second)
    root = find_root(surplus, _LOG_STRENGTHS, args=arguments, tolerances={"xatol": 1e-13})
    reached = root.success & (np.abs(root.f_x) < 1e-3)
    require(reached, low, "low", "less extreme: no Beta in range has these two quantiles")
    return shapes(root.x, mean_at(root.x, start, first))


def _checked(
    low: ArrayLike, high: ArrayLike, probabilities: tuple[ArrayLike, ArrayLike]
) -> tuple[Floats, ...]:
    try:
        first, second = probabilities
    except (TypeError, ValueError):
        raise InputError(
            f"probabilities is {probabilities!r}, but it must be a pair, such as (0.05, 0.95)."
        ) from None
    given = {"low": low, "high": high, "probabilities[0]": first, "probabilities[1]": second}
    numbers = {name: as_floats(values, name) for name, values in given.items()}
    common_shape(**numbers)
    for name, values in numbers.items():
        require((values > 0) & (values < 1), values, name, "between 0 and 1")
    low, high, first, second = numbers.values()
    require(low < high, high, "high", "above low")
    require(first < second, second, "probabilities[1]", "above probabilities[0]")
    return low, high, first, second
