"""Counts or a spectrum, checked, as a store."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from betabern.common.checks import LARGEST_COUNT, Ints, as_count, as_counts, as_floats
from betabern.common.errors import InputError
from betabern.incidence.labels import distinct
from betabern.incidence.spectrum import Spectrum
from betabern.incidence.store import CountStore, Store


def from_counts(counts: Any, n_units: int) -> CountStore:
    """The store behind `Incidence.from_counts`."""
    labels: Sequence[Hashable] | None = None
    if hasattr(counts, "items"):
        labels = distinct(counts.keys(), "features")
        counts = list(counts.values()) if isinstance(counts, Mapping) else counts
    elif np.ma.isMaskedArray(counts):
        counts = np.ma.filled(counts.astype(float), np.nan)
    n_units = as_count(n_units, "n_units")
    checked = _checked(counts, n_units, labels, "Feature {!r} has the count {:.15g}")
    seen = np.flatnonzero(checked)
    return CountStore(
        checked[seen], n_units, seen if labels is None else [labels[i] for i in seen.tolist()]
    )


def from_spectrum(spectrum: Mapping[int, int], n_units: int) -> Store:
    """The store behind `Incidence.from_spectrum`."""
    if not hasattr(spectrum, "items"):
        raise InputError(
            f"The spectrum is a {type(spectrum).__name__}, but it must map r to the number of "
            "features seen in r units, such as {1: 21, 2: 19}."
        )
    n_units = as_count(n_units, "n_units")
    rows = sorted(row for row in spectrum.items() if row[1] != 0)
    times = _checked([r for r, _ in rows], n_units, None, "The spectrum lists the count {1:.15g}")
    features = as_counts([q for _, q in rows], "the spectrum's number of features")
    as_count(min(features.sum(dtype=float), 2.0 * LARGEST_COUNT), "the spectrum's total")
    return Store(Spectrum(n_units, times[times > 0], features[times > 0]))


def _checked(counts: Any, n_units: int, labels: Sequence[Hashable] | None, subject: str) -> Ints:
    values = as_floats(counts, "counts")
    if values.ndim != 1:
        raise InputError(
            f"counts has the shape {values.shape}, but it must hold one number a feature. "
            "Use Incidence.from_matrix for a table."
        )
    rules = {
        "a count is a whole number, 0 or more. Correct it or leave the feature out.": (
            (values >= 0) & (values == np.floor(values))
        ),
        f"there are only {n_units:,} units. Count the units that showed each feature, not "
        "individuals, or raise n_units.": values <= n_units,
    }
    for rule, holds in rules.items():
        if not holds.all():
            at = int(np.argmin(holds))
            label = at if labels is None else labels[at]
            raise InputError(f"{subject.format(label, values[at])}, but {rule}")
    return values.astype(np.int64)
