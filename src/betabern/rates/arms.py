"""The forms in which arms can be given."""

from collections.abc import Iterable, Mapping
from typing import Any

from betabern.common.errors import InputError
from betabern.rates.beta import Beta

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
