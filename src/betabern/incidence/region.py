"""Regions: the sets of locations that counts and measures are taken over.

A region is written as one of these.

    None                      everywhere
    (0, 0.5)                  an interval, both ends included
    ((0, 0), (1, 2))          a box, from its lowest corner to its highest
    {"red", 0.3, (1, 2)}      these locations; a list or a single location will also do
    lambda x: x > 0           the locations where a function is true
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats
from betabern.common.errors import InputError


@dataclass(frozen=True, eq=False)
class Box:
    """The points from one corner to the other, both included. On the line, an interval."""

    low: Floats
    high: Floats

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        """Which rows of points × coordinates lie inside."""
        return np.all((points >= self.low) & (points <= self.high), axis=1)


Region: TypeAlias = Box | frozenset[Hashable] | Callable[[Any], object] | None


def as_region(region: Any) -> Region:
    """A region as the user wrote it, checked."""
    if region is None or isinstance(region, Box | frozenset) or callable(region):
        return region
    if isinstance(region, tuple):
        return _box(region)
    if isinstance(region, str | bytes) or not isinstance(region, Iterable):
        return frozenset([region])
    locations = as_labels(region)
    two_numbers = len(locations) == 2 and all(isinstance(item, Real) for item in locations)
    if two_numbers and isinstance(region, list | np.ndarray):
        low, high = locations
        raise InputError(
            f"The region [{low}, {high}] is ambiguous. Write ({low}, {high}) for an interval, "
            f"or {{{low}, {high}}} for two locations."
        )
    return frozenset(locations)


def contains(region: Any, labels: Any) -> NDArray[np.bool_]:
    """Which of the locations `labels` lie in `region`.

    >>> contains((0, 0.5), [0.2, 0.9, "red"]).tolist()
    [True, False, False]
    """
    region = as_region(region)
    if region is None:
        return np.ones(len(labels), dtype=bool)
    if isinstance(region, Box):
        return region.holds(coordinates(labels, len(region.low)))
    test = region.__contains__ if isinstance(region, frozenset) else region
    return np.fromiter(map(test, as_labels(labels)), dtype=bool, count=len(labels))


def as_labels(locations: Any) -> list[Any]:
    """Locations as hashable Python values, with points of several coordinates as tuples."""
    items = locations.tolist() if isinstance(locations, np.ndarray) else locations
    return [tuple(item) if isinstance(item, list | np.ndarray) else item for item in items]


def coordinates(labels: Any, dimension: int) -> Floats:
    """Labels × coordinates. A label that is no point of this dimension gets NaN."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf":
        points = labels[:, None] if labels.ndim == 1 else labels
        if points.shape[1] == dimension:
            return points.astype(float, copy=False)
    nowhere: Any = np.nan if dimension == 1 else (np.nan,) * dimension
    rows = [label if _is_point(label, dimension) else nowhere for label in labels]
    return np.array(rows, dtype=float).reshape(len(rows), dimension)


def _is_point(label: Any, dimension: int) -> bool:
    if dimension == 1:
        return isinstance(label, float | Real)
    sized = isinstance(label, tuple) and len(label) == dimension
    return sized and all(isinstance(item, float | Real) for item in label)


def _box(ends: tuple[Any, ...]) -> Box:
    corners = as_labels(ends)
    dimension = len(corners[0]) if corners and isinstance(corners[0], tuple) else 1
    if len(corners) != 2 or not all(_is_point(corner, dimension) for corner in corners):
        raise InputError(
            f"The region is {ends!r}, but a tuple must be (low, high): two numbers, or two "
            "corners of a box. Write a set, in braces, for locations."
        )
    low, high = coordinates(corners, dimension)
    if not np.all(low <= high):
        raise InputError(
            f"The region is {ends!r}, but low must be at most high in each coordinate. "
            "Write (low, high), or (lowest corner, highest corner) for a box."
        )
    return Box(low, high)
