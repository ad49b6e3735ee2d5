"""The forms in which arms can be given and named."""

import string
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.rates.distributions.beta import Beta
from betabern.rates.distributions.beta_mixture import BetaMixture

Rates = Beta | BetaMixture
Arms = Rates | Iterable[Rates] | Mapping[Any, Rates]


def as_arms(arms: Arms) -> Rates:
    """One distribution, with the arms along its last axis."""
    if isinstance(arms, Iterable) and not isinstance(arms, Rates):
        each = list(arms.values() if isinstance(arms, Mapping) else arms)
        if each and all(isinstance(arm, Rates) and not arm.shape for arm in each):
            arms = _stacked(each)
    if not isinstance(arms, Rates) or not arms.shape or not arms.shape[-1]:
        raise InputError(
            "arms must be a Beta with one element an arm, such as Beta([31, 40], [70, 62]), "
            "or a list or dictionary of single Betas."
        )
    return arms


def _stacked(arms: list[Rates]) -> Rates:
    if all(isinstance(arm, Beta) for arm in arms):
        return Beta([arm.a for arm in arms], [arm.b for arm in arms])
    # An arm with fewer components than the rest repeats its last, with no weight.
    each = [components(arm) for arm in arms]
    most = max(len(weights) for weights, _, _ in each)
    weights, a, b = (
        [np.pad(own, (0, most - len(own)), mode) for own in values]  # type: ignore[call-overload]
        for values, mode in zip(zip(*each, strict=True), ("constant", "edge", "edge"), strict=True)
    )
    return BetaMixture(weights, a, b)


def components(rates: Rates) -> tuple[Floats, Floats, Floats]:
    """The weights and the two shapes, with the components along a last axis. A Beta has one."""
    if isinstance(rates, BetaMixture):
        return rates.weights, rates.a, rates.b
    return np.ones((*rates.shape, 1)), rates.a[..., None], rates.b[..., None]


def own_names(values: Any) -> list[Any] | None:
    """The keys of a dictionary, or the index of a pandas series unless it only numbers the rows."""
    keys = list(values.keys()) if hasattr(values, "keys") else []
    is_named = isinstance(values, Mapping) or not all(isinstance(key, Integral) for key in keys)
    return keys if is_named else None


def default_names(count: int) -> list[str]:
    """A, B, C and so on, or numbers from 0 where the alphabet is too short."""
    letters = string.ascii_uppercase
    return list(letters[:count] if count <= len(letters) else map(str, range(count)))


def as_labels(names: list[Any], count: int, kind: str = "arms") -> tuple[str, ...]:
    """A different text for each arm, or each segment."""
    labels = tuple(map(str, names))
    if len(labels) != count:
        raise InputError(f"{len(labels)} names are given, but there are {count} {kind}.")
    if len(set(labels)) < count:
        repeated = Counter(labels).most_common(1)[0][0]
        raise InputError(f"Several {kind} are called {repeated!r}. Give each its own name.")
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
