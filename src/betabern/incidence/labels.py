"""Users' labels for units and features."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from betabern.common.errors import InputError


def listed(labels: Any) -> list[Hashable]:
    """Labels as a list of plain Python values. The rows of a 2-D array become tuples."""
    if isinstance(labels, np.ndarray):
        if labels.dtype == "datetime64[ns]":  # tolist would give whole numbers
            labels = labels.astype("datetime64[us]")
        return labels.tolist() if labels.ndim == 1 else list(map(tuple, labels.tolist()))
    return labels.to_list() if hasattr(labels, "to_list") else list(labels)


def pick(labels: Any, positions: NDArray[np.integer]) -> Any:
    """The labels at these positions. Arrays and series stay as they are, since they may be long."""
    if isinstance(labels, range):
        return labels.start + labels.step * positions
    if isinstance(labels, list | tuple):
        return [labels[position] for position in positions.tolist()]
    return labels[positions]


def distinct(labels: Any, name: str) -> Sequence[Hashable]:
    """Labels as a sequence, checked to hold none twice."""
    if isinstance(labels, range):
        return labels
    if isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise InputError(f"{name} is {labels!r}, but it must be a list of labels.")
    labels = listed(labels)
    try:
        if len(set(labels)) == len(labels):
            return labels
    except TypeError as error:
        raise InputError(
            f"One of the {name} cannot be a label ({error}). Use text, numbers, dates or tuples."
        ) from None
    label, times = Counter(labels).most_common(1)[0]
    raise InputError(
        f"The label {label!r} stands {times} times among the {name}, but each needs a label of "
        "its own. Merge them if they are the same, or rename them."
    )
