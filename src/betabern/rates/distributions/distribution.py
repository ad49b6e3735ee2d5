"""What every distribution here shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, Ints, as_counts, as_floats, as_level, require
from betabern.common.errors import InputError

Size = int | tuple[int, ...] | None
Values = Any
"""A NumPy scalar where every input is a scalar, and otherwise an array."""

LEAST_SHAPE, GREATEST_SHAPE = 1e-100, 1e100
"""Within these, no product of three shapes overflows or underflows."""


class Distribution(ABC):
    """An immutable array of distributions, one for each element of the broadcast parameters.

    Methods import their compiled kernels when they are first called, which keeps SciPy's special
    functions out of programs that only build distributions, update them or draw from them.
    """

    _names: ClassVar[tuple[str, ...]]

    def __init__(self, *parameters: np.ndarray) -> None:
        shape = common_shape(**dict(zip(self._names, parameters, strict=True)))
        # Read-only copies: a later change to the caller's array cannot get round the checks.
        self._parameters = tuple(np.broadcast_to(each.copy(), shape)[()] for each in parameters)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the broadcast parameters."""
        return self._parameters[0].shape

    @abstractmethod
    def _log_tails(self, x: Floats) -> tuple[Values, Values]:
        """ln P(X ≤ x) and ln P(X > x)."""

    @abstractmethod
    def _quantile(self, q: Floats, upper: bool) -> Values:
        """The quantile for a lower or an upper tail."""

    @abstractmethod
    def var(self) -> Values:
        """The variance."""

    def logcdf(self, x: ArrayLike) -> Values:
        """ln P(X ≤ x), also where the probability underflows."""
        return self._log_tails(self._argument(x, "x"))[0]

    def logsf(self, x: ArrayLike) -> Values:
        """ln P(X > x), also where the probability underflows."""
        return self._log_tails(self._argument(x, "x"))[1]

    def cdf(self, x: ArrayLike) -> Values:
        """P(X ≤ x)."""
        return np.exp(self.logcdf(x))

    def sf(self, x: ArrayLike) -> Values:
        """P(X > x), with all its digits however small it is."""
        return np.exp(self.logsf(x))

    def ppf(self, q: ArrayLike) -> Values:
        """The least possible value at which `cdf` reaches `q`."""
        return self._quantile(self._probability(q), upper=False)

    def isf(self, q: ArrayLike) -> Values:
        """The least possible value at which `sf` is down to `q`."""
        return self._quantile(self._probability(q), upper=True)

    def std(self) -> Values:
        """The standard deviation."""
        return np.sqrt(self.var())

    def median(self) -> Values:
        """The 50% quantile."""
        return self.ppf(0.5)

    def interval(self, level: ArrayLike = 0.95) -> tuple[Values, Values]:
        """The ends of the interval that leaves out (1 − `level`)/2 on each side."""
        tail = (1 - self._level(level)) / 2
        return self.ppf(tail), self.isf(tail)

    def _argument(self, values: ArrayLike, name: str) -> Floats:
        """`values` as doubles that broadcast with the parameters."""
        numbers = as_floats(values, name)
        common_shape(**{"the distribution": np.broadcast_to(0, self.shape), name: numbers})
        return numbers

    def _probability(self, q: ArrayLike) -> Floats:
        q = self._argument(q, "q")
        require((q >= 0) & (q <= 1), q, "q", "a probability, from 0 to 1")
        return q

    def _level(self, level: ArrayLike) -> Floats:
        return as_level(self._argument(level, "level"))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(each[index] for each in self._parameters))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f"{self!r} is one distribution, and has no length.")
        return self.shape[0]

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return all(map(np.array_equal, self._parameters, other._parameters))

    def __hash__(self) -> int:
        return hash((self.shape, *(each.tobytes() for each in self._parameters)))

    def __repr__(self) -> str:
        formatter: Any = {"all": "{:.12g}".format}
        shown = (
            f"{name}={np.array2string(np.asarray(each), separator=', ', formatter=formatter)}"
            for name, each in zip(self._names, self._parameters, strict=True)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def common_shape(**arrays: ArrayLike) -> tuple[int, ...]:
    """The shape to which the named `arrays` broadcast."""
    shapes = {name: np.shape(array) for name, array in arrays.items()}
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise InputError(f"The shapes must match or broadcast, but {listed}.") from None


def as_shape(values: ArrayLike, name: str) -> Floats:
    """A shape parameter of a Beta distribution."""
    shapes = as_floats(values, name)
    require((shapes > 0) & (shapes < np.inf), shapes, name, "a finite number above 0")
    within = (shapes >= LEAST_SHAPE) & (shapes <= GREATEST_SHAPE)
    require(within, shapes, name, f"from {LEAST_SHAPE:g} to {GREATEST_SHAPE:g}")
    return shapes


def as_outcomes(successes: ArrayLike, trials: ArrayLike) -> tuple[Ints, Ints]:
    """Counts of successes and of the trials that they came from."""
    k, n = as_counts(successes, "successes"), as_counts(trials, "trials")
    common_shape(successes=k, trials=n)
    too_many = k > n
    if too_many.any():
        limit = np.broadcast_to(n, too_many.shape)[too_many][0]
        require(~too_many, k, "successes", f"at most the number of trials, {limit}")
    return k, n


def as_evidence(
    shape: tuple[int, ...], successes: ArrayLike, trials: ArrayLike, weight: ArrayLike
) -> tuple[Floats, Floats]:
    """The successes and the failures that update a prior of this shape, each times `weight`."""
    (k, n), weight = as_outcomes(successes, trials), as_floats(weight, "weight")
    require((weight >= 0) & (weight <= 1), weight, "weight", "from 0 to 1")
    weights = {"weight": weight} if weight.ndim else {}
    common_shape(prior=np.broadcast_to(0, shape), successes=k, trials=n, **weights)
    return weight * k, weight * (n - k)


def draws_shape(size: Size, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of `size` draws from each of an array of distributions."""
    return shape if size is None else (*as_counts(size, "size").ravel().tolist(), *shape)
