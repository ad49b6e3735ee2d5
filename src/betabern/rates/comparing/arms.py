"""The forms in which arms can be given and named."""

import string
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

from betabern.common.errors import InputError
from betabern.rates.distributions.beta import Beta

Arms = Beta | Iterable[Beta] | Mapping[Any, Beta]


def as_arms(arms: Arms) -> Beta:
    """One Beta, with the arms along its last axis."""
    if isinstance(arms, Iterable) and not isinstance(arms, Beta):
        each = list(arms.values() if isinstance(arms, Mapping) else arms)
        if all(isinstance(arm, Beta) and not arm.shape for arm in each):
            arms = Beta([arm.a for arm in each], [arm.b for arm in each])
    if not isinstance(arms, Beta) or not arms.shape or not arms.shape[-1]:
        raise InputError(
            "arms must be a Beta with one element an arm, such as Beta([31, 40], [70, 62]), "
            "or a list or dictionary of single Betas."
        )
    return arms


def own_names(values: Any) -> list[Any] | None:
    """The keys of a dictionary, or the index of a pandas series unless it only numbers the rows."""
    keys = list(values.keys()) if hasattr(values, "keys") else []
    is_named = isinstance(values, Mapping) or not all(isinstance(key, Integral) for key in keys)
    return keys if is_named else None


def default_names(count: int) -> list[str]:
    """A, B, C and so on, or numbers from 0 where the alphabet is too short."""
    letters = string.ascii_uppercase
    return list(letters[:count] if count <= len(letters) else map(str, range(count)))


def as_labels(names: list[Any], count: int) -> tuple[str, ...]:
    """A different text for each arm."""
    labels = tuple(map(str, names))
    if len(labels) != count:
        raise InputError(f"names has length {len(labels)}, but there are {count} arms.")
    if len(set(labels)) < count:
        repeated = Counter(labels).most_common(1)[0][0]
        raise InputError(f"Several arms are called {repeated!r}. Give each its own name.")
    return labels


def position(baseline: Hashable, names: list[Any]) -> int:
    """Where the arm with this name is, or else the arm with this index."""
    labels: list[Any] = list(map(str, names))
    for known in (names, labels):
        if baseline in known:
            return known.index(baseline)
    if isinstance(baseline, Integral) and -len(names) <= int(baseline) < len(names):
        return int(baseline) % len(names)
    listed = ", ".join(labels[:10]) + (", ..." if len(labels) > 10 else "")
    raise InputError(f"baseline is {baseline!r}, but it must be one of the arms: {listed}.")
