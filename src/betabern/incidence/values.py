"""What a cell or an abundance may hold."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from betabern.common.errors import InputError


def is_abundance(values: Any) -> Any:
    """Where an array or an expression is finite and not negative."""
    return (values >= 0) & (values < np.inf)


def bad_value(value: Any, key: Sequence[Hashable], feature: Hashable) -> InputError:
    """The error for a value that is neither a presence nor an absence, in the unit of this key."""
    unit = key[0] if len(key) == 1 else tuple(key)
    cell = f"The value for unit {unit!r} and feature {feature!r}"
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return InputError(
            f"{cell} is missing (NaN), so it is neither a presence nor an absence. "
            "Fill in 0 if the feature was absent, or drop that unit or feature."
        )
    shown = f"{value:.15g}" if isinstance(value, int | float | np.number) else repr(value)
    return InputError(
        f"{cell} is {shown}, but it must be a finite number: 0 for an absence, or more for a "
        "presence. Correct it, or drop that unit or feature."
    )
