"""Checks of arguments that many functions take."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from betabern.common.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Seed: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | None"

LARGEST_COUNT = 2**53
"""Above this a double no longer holds every whole number."""


def as_floats(values: ArrayLike, name: str) -> Floats:
    """`values` as doubles. A masked one is NaN."""
    if getattr(getattr(values, "dtype", None), "kind", None) == "c":
        raise InputError(f"{name} must be real, not complex.")
    try:
        if isinstance(values, np.ndarray) and hasattr(values, "mask"):
            return np.ma.filled(values.astype(np.float64), np.nan)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numeric: {error}.") from None


def as_number(value: Any, name: str) -> float:
    """`value` as one double."""
    values = as_floats(value, name)
    if values.ndim:
        raise InputError(f"{name} must be one number, not an array of shape {values.shape}.")
    return float(values)


def require(holds: ArrayLike, values: ArrayLike, name: str, rule: str) -> None:
    """Raise for the first of `values` where `holds` is false, naming it and the `rule`."""
    holds = np.asarray(holds)
    if holds.all():
        return
    where = np.unravel_index(np.argmin(holds), holds.shape)
    value: Any = np.broadcast_to(values, holds.shape)[where]
    index = f"[{', '.join(map(str, where))}]" if where else ""
    raise InputError(f"{name}{index} is {value:.15g}, but it must be {rule}.")


def as_counts(values: ArrayLike, name: str, least: int = 0) -> Ints:
    """`values` as 64-bit whole numbers of at least `least`."""
    if hasattr(values, "dtype") and type(array := np.asanyarray(values)) is np.ndarray:
        is_integer = array.dtype.kind in "iu" and array.size
        if is_integer and least <= array.min() and array.max() <= LARGEST_COUNT:
            return array.astype(np.int64)  # with no passes through doubles
    numbers = as_floats(values, name)
    whole = (numbers >= least) & (numbers == np.floor(numbers))
    require(whole, numbers, name, f"a whole number, {least} or more")
    require(numbers <= LARGEST_COUNT, numbers, name, f"at most {LARGEST_COUNT:,}")
    return numbers.astype(np.int64)


def as_count(value: ArrayLike, name: str, least: int = 0) -> int:
    """One whole number of at least `least`."""
    return int(as_counts(as_number(value, name), name, least))


def as_level(level: ArrayLike, name: str = "level") -> Floats:
    """The probability that an interval should hold."""
    levels = as_floats(level, name)
    require((levels > 0) & (levels < 1), levels, name, "between 0 and 1, such as 0.9 for 90%")
    return levels


def as_one_level(level: ArrayLike, name: str = "level") -> float:
    """One such probability."""
    return float(as_level(as_number(level, name), name))
