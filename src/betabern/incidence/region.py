"""Regions: the sets of locations that counts and measures are taken over.

A region is written as one of these.

    None                      everywhere
    (0, 0.5)                  an interval, both ends included; a pandas Interval will also do
    ((0, 0), (1, 2))          a box, from its lowest corner to its highest
    {"red", 0.3, (1, 2)}      these locations; a list or a single location will also do
    lambda x: x > 0           the locations where a function is true
"""

from collections.abc import Callable, Hashable, Iterable, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.common.text import counted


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
    if hasattr(region, "closed_left"):
        return _from_pandas(region)
    is_one = isinstance(region, str | bytes) or not isinstance(region, Iterable)
    locations = [region] if is_one else as_labels(region)
    if isinstance(region, list | np.ndarray) and len(locations) == 2:
        low, high = locations
        if _dimension(low) == _dimension(high) != 0:
            raise InputError(
                f"The region [{low}, {high}] is ambiguous. Write ({low}, {high}) for one interval "
                f"or box, or {{{low}, {high}}} for two locations."
            )
    if not all(isinstance(location, Hashable) for location in locations):
        raise InputError(
            f"The region is {region!r}, but it must be an interval (low, high), a box or a set of "
            "hashable locations."
        )
    return frozenset(locations)


def contains(region: Any, labels: Any, dimensions: Set[int] = frozenset()) -> NDArray[np.bool_]:
    """Which of the locations `labels` lie in `region`. The space may have other `dimensions` too.

    >>> contains((0, 0.5), [0.2, 0.9, "red"]).tolist()
    [True, False, False]
    """
    region = as_region(region)
    if region is None:
        return np.ones(len(labels), dtype=bool)
    if isinstance(region, Box):
        inside = region.holds(coordinates(labels, len(region.low)))
    else:
        test = region.__contains__ if isinstance(region, frozenset) else region
        inside = np.fromiter(map(test, as_labels(labels)), dtype=bool, count=len(labels))
    if not inside.any():
        is_numeric = isinstance(labels, np.ndarray) and labels.dtype != object
        kinds = as_labels(labels[:1] if is_numeric else labels)
        check_dimension(region, {*dimensions, *map(_dimension, kinds)} - {0})
    return inside


def check_dimension(region: Region, dimensions: Set[int]) -> None:
    """Refuse a region that is written for points of another space, and so would hold none."""
    if isinstance(region, Box):
        own = {len(region.low)}
    else:  # a number in a set may be a label, but a pair may be meant as an interval
        own = set(map(_dimension, region)) - {0, 1} if isinstance(region, frozenset) else set()
    if own and dimensions and not own & dimensions:
        raise InputError(
            f"The region has {counted(min(own), 'coordinate')}, but the points have "
            f"{min(dimensions)}. Write one interval as (low, high), and one box as (lowest corner, "
            "highest corner)."
        )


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
    rows = [label if _dimension(label) == dimension else nowhere for label in labels]
    return np.array(rows, dtype=float).reshape(len(rows), dimension)


def _dimension(label: Any) -> int:
    """The number of a label's coordinates, or 0 if it is no point."""
    if isinstance(label, tuple):
        is_point = len(label) > 1 and all(isinstance(item, float | Real) for item in label)
        return len(label) if is_point else 0
    return int(isinstance(label, float | Real))


def _from_pandas(interval: Any) -> Box:
    closed = _box((interval.left, interval.right))
    return Box(
        closed.low if interval.closed_left else np.nextafter(closed.low, np.inf),
        closed.high if interval.closed_right else np.nextafter(closed.high, -np.inf),
    )


def _box(ends: tuple[Any, ...]) -> Box:
    corners = as_labels(ends)
    dimension = _dimension(corners[0]) if len(corners) == 2 else 0
    if not dimension or _dimension(corners[1]) != dimension:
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
