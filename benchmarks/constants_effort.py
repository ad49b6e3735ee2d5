"""Choose how the effort exponent goes on beyond the efforts in hand."""

from itertools import product
from unittest.mock import patch

import numpy as np

from benchmarks import data_sets
from benchmarks.accuracy import of_effort, sets_with_counts
from benchmarks.constants_bending import fitted_without
from betabern.discovery.models import effort

CHOICES = list(product((0.25, 0.5, 1), (0.1, 0.2, 0.3), (0.01, 0.5, 1)))
LEAST_HELD = 0.8


def best(scores):
    """The choice of least error plus a sixth of the score, among those whose intervals hold."""
    error, held, score = scores.mean(axis=0).T
    return np.lexsort([error + score / 6, -np.minimum(held, LEAST_HELD)])[0]


def refit(folder):
    """Print the value to ship, and each set's scores with the value that the others prefer."""
    names, scores = [], []
    for name, data in sets_with_counts(folder):
        names.append(name)
        for choice in CHOICES:
            with fitted_without(folder, name), patch.object(effort, "BEYOND", choice):
                scores.append(np.mean([[*t["betabern"].values()] for t in of_effort(data)], axis=0))
    scores = np.reshape(scores, (len(names), len(CHOICES), 3))
    family_of = data_sets.families(folder)
    families = np.array([family_of[name] for name in names])
    chosen = [best(scores[families != family]) for family in families]
    left_out = scores[np.arange(len(names)), chosen]
    print("Left out: choice, error, held, score")
    for name, at, row in zip(names, chosen, left_out, strict=True):
        print(f"  {name:28}{CHOICES[at]!s:20}", row.round(3))
    print("  mean", left_out.mean(axis=0).round(3))
    print("To ship: BEYOND =", CHOICES[best(scores)])
