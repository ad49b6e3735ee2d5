"""Exact comparisons of two independent Betas."""

import numpy as np

from betabern.common.errors import InputError
from betabern.rates.distributions.beta import Beta
from betabern.rates.distributions.distribution import Values, common_shape


def prob_greater(x: Beta, y: Beta) -> Values:
    """P(X > Y), with all its digits however small it is. The two broadcast.

    >>> print(prob_greater(Beta(151, 851), Beta(121, 881)).round(4))
    0.9751
    """
    return np.exp(_order_and_loss(x=x, y=y)[1])


def expected_loss(chosen: Beta, other: Beta) -> Values:
    """E[max(other − chosen, 0)]: the rate given up, on average, by taking `chosen`.

    >>> print(expected_loss(Beta(151, 851), Beta(121, 881)).round(6))
    0.000144
    """
    return _order_and_loss(chosen=chosen, other=other)[2]


def _order_and_loss(**pair: Beta) -> tuple[Values, Values, Values]:
    from betabern.numerics.two_betas import order_and_loss

    for name, arm in pair.items():
        if not isinstance(arm, Beta):
            raise InputError(
                f"{name} is of type {type(arm).__name__}, but it must be a Beta, such as "
                "Beta(1, 1).update(successes, trials). To compare with a fixed rate, use Beta.sf."
            )
    common_shape(**{name: arm.a for name, arm in pair.items()})
    x, y = pair.values()
    return order_and_loss(x.a, x.b, y.a, y.b)
