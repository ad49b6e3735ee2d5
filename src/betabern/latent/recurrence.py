"""Which features of the best chain the other chains found too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.compiled import Flags
from betabern.latent.directions import cosines
from betabern.latent.encoding import Model

SAME = 0.9
"""Two features are the same if their cosine, whatever its sign, is at least this."""

_FEW = 0.25
"""Chains agree on most features if no more than this share of them fail to recur."""


class Estimate(NamedTuple):
    """The features that one chain ends with.

    Attributes:
        merit: The log posterior density, roughly and up to a constant.
        directions: The loadings, on a scale that is common to all columns and chains.
        coarse: Fewer features that sum these up, to report if these do not recur.
    """

    merit: float
    model: Model
    directions: Floats
    coarse: Estimate | None = None


class Reported(NamedTuple):
    """The features to report.

    Attributes:
        stability: For each, the share of the chains that found it; NaN if there was one chain.
        source, kept: The model that they were taken from, and which of its features they are.
        whole: The best chain's model, with the features that are not reported too.
        is_coarse: Whether they are a summary of that chain's features, or some of them.
    """

    model: Model
    stability: Floats
    source: Model
    kept: Flags
    whole: Model
    is_coarse: bool


def report(estimates: Sequence[Estimate], least: float) -> Reported:
    """The features of the best chain that at least this share of the chains found."""
    ranked = sorted(estimates, key=lambda estimate: -estimate.merit)
    whole, stability = ranked[0].model, _stability(ranked)
    coarse = [estimate.coarse or estimate for estimate in ranked]
    is_coarse = bool(ranked[0].coarse) and (stability < least).mean() > _FEW
    model, stability = (coarse[0].model, _stability(coarse)) if is_coarse else (whole, stability)
    kept = ~(stability < least)
    return Reported(model.keeping(kept), stability[kept], model, kept, whole, bool(is_coarse))


def needs_casting_vote(estimates: Sequence[Estimate]) -> bool:
    """Whether two chains agree on most features but not all, so that one may have missed some."""
    stability = _stability(sorted(estimates, key=lambda estimate: -estimate.merit))
    return len(estimates) == 2 and 0 < (stability < 1).sum() <= max(_FEW * len(stability), 1)


def _stability(estimates: Sequence[Estimate]) -> Floats:
    """For each feature of the first estimate, the share of all of them that have it."""
    first = estimates[0].directions
    if len(estimates) == 1:
        return np.full(len(first), np.nan)
    nearest = [np.abs(cosines(first, e.directions)).max(axis=1, initial=0) for e in estimates[1:]]
    return (1 + (np.array(nearest) >= SAME).sum(axis=0)) / len(estimates)
