"""How unusual a whole further unit is."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.sparse import csr_array

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.posterior import Posterior
from betabern.incidence.data import Incidence

_THINNED = slice(4, None, 8)  # a mean needs fewer draws than the tail of an interval does
_BLOCK_UNITS = 512  # their scores under these draws stay in the processor's cache


def log_probabilities(
    data: Incidence, posterior: Posterior, means: Floats, units: Incidence | Iterable[Hashable]
) -> Floats:
    """For each unit, or for one given as its features, ln P(exactly these features).

    `means` holds, for each draw, the mean number of new features in the next unit. A new feature
    is one of `effective_unseen` equally likely ones. If only their number were scored, a unit
    would look more usual for each known feature that it swapped for a new one.
    """
    spectrum, means = data.spectrum, means[_THINNED]
    each = means / effective_unseen(posterior)
    chance = posterior.chance_again(spectrum.times, 1)[_THINNED].clip(1e-300, 1 - 1e-15)
    none, log_odds = np.log1p(-chance) @ spectrum.features, np.log(chance) - np.log1p(-chance)
    with np.errstate(divide="ignore"):  # a pool that is used up has no new feature
        terms = np.ascontiguousarray(np.vstack([log_odds.T, np.log(each)]))
    tallies = _tallies(data, units)
    scores = np.empty(tallies.shape[0])
    for start in range(0, len(scores), _BLOCK_UNITS):
        block = slice(start, start + _BLOCK_UNITS)
        joint = tallies[block] @ terms + (none - means)
        scores[block] = _log_mean_exp(joint)
    return scores


def _log_mean_exp(logs: Floats) -> Floats:
    """Along each row. SciPy's logsumexp takes several times as long."""
    peak = logs.max(axis=1, initial=np.finfo(float).min, keepdims=True)
    with np.errstate(divide="ignore"):  # an impossible unit
        return np.log(np.exp(logs - peak).mean(axis=1)) + peak[:, 0]


def _tallies(data: Incidence, units: Incidence | Iterable[Hashable]) -> csr_array:
    """For each unit, how many of its features have each count in `data`, and last, are new."""
    if isinstance(units, Incidence):
        labels, shown = units.features, units.matrix
    else:
        labels = list(_labels(units))
        shown = csr_array(np.ones((1, len(labels)), dtype=bool))
    times = data.spectrum.times
    class_of = dict(zip(data.features, np.searchsorted(times, data.counts).tolist(), strict=True))
    classes = np.array([class_of.get(label, len(times)) for label in labels], dtype=int)
    cells = np.ones(len(labels)), classes, np.arange(len(labels) + 1)
    return shown @ csr_array(cells, (len(labels), len(times) + 1))


def _labels(unit: Iterable[Hashable]) -> set[Hashable]:
    """A unit's features. A row of 0s and 1s, or a table, must not pass for a list of labels."""
    keyed = hasattr(unit, "keys") or hasattr(unit, "columns")
    flat = not keyed and not isinstance(unit, str | bytes) and getattr(unit, "ndim", 1) == 1
    labels = list(unit) if flat else []
    flat = flat and all(isinstance(label, Hashable) for label in labels)
    if not flat or len(set(labels)) < len(labels):
        raise InputError(
            "A unit is a list of the features that it shows, each once, such as ['oak', 'elm']. "
            "To score the rows of a table, give Incidence.from_matrix(table)."
        )
    return set(labels)


def effective_unseen(posterior: Posterior) -> float:
    """(Σp)²/Σp² over the unseen features: how many equally likely ones would repeat as often."""
    now, after_one = (posterior.rate(np.full(N_DRAWS, more)) for more in (0.0, 1.0))
    return max(float(np.median(now**2 / np.maximum(now - after_one, 1e-15 * now + 1e-300))), 1.0)
