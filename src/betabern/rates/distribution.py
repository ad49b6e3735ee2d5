"""What the Beta and beta-binomial distributions share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import as_floats, as_level, require
from betabern.common.errors import InputError

Size = int | tuple[int, ...] | None
Values = Any
"""A NumPy scalar where every input is a scalar, and otherwise an array."""


class Distribution(ABC):
    """An immutable array of distributions, one for each element of the broadcast parameters."""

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
    def ppf(self, q: ArrayLike) -> Values:
        """The least value at which `cdf` reaches `q`."""

    @abstractmethod
    def isf(self, q: ArrayLike) -> Values:
        """The least value at which `sf` is down to `q`."""

    @abstractmethod
    def var(self) -> Values:
        """The variance."""

    def std(self) -> Values:
        """The standard deviation."""
        return np.sqrt(self.var())

    def median(self) -> Values:
        """The 50% quantile."""
        return self.ppf(0.5)

    def interval(self, level: ArrayLike = 0.95) -> tuple[Values, Values]:
        """The ends of the interval that leaves out (1 − `level`)/2 on each side."""
        tail = (1 - as_level(level)) / 2
        return self.ppf(tail), self.isf(tail)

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
        return type(other) is type(self) and all(
            map(np.array_equal, self._parameters, other._parameters)  # type: ignore[attr-defined]
        )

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


def as_shape(values: ArrayLike, name: str) -> np.ndarray:
    """A shape parameter of a Beta distribution."""
    shapes = as_floats(values, name)
    require((shapes > 0) & (shapes < np.inf), shapes, name, "a finite number above 0")
    return shapes
