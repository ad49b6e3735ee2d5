"""The Indian buffet process written out slowly, as an oracle."""

from itertools import combinations_with_replacement, product
from math import factorial, gamma, prod

import numpy as np

LOG_CONCENTRATIONS = np.linspace(-5, 7, 61)
CONCENTRATION_CHANCES = np.exp(-(LOG_CONCENTRATIONS**2) / 8)
CONCENTRATION_CHANCES /= CONCENTRATION_CHANCES.sum()


def serve(rng, n_rows, most):
    """Z, the mass and the concentration from their joint prior, given at most `most` features."""
    while True:
        mass = rng.exponential()
        concentration = np.exp(rng.choice(LOG_CONCENTRATIONS, p=CONCENTRATION_CHANCES))
        members = np.zeros((n_rows, 0), bool)
        for row in range(n_rows):
            members[row] = rng.random(members.shape[1]) < members.sum(0) / (concentration + row)
            new = np.zeros(
                (n_rows, rng.poisson(mass * concentration / (concentration + row))), bool
            )
            new[row] = True
            members = np.hstack([members, new])
        if members.shape[1] <= most:
            return members.take(rng.permutation(members.shape[1]), axis=1), mass, concentration


def every_matrix(n_rows, most, mass, concentration):
    """Each Z of at most `most` features, whatever their order, and its relative prior."""
    patterns = [pattern for pattern in product([False, True], repeat=n_rows) if any(pattern)]

    def rate(pattern):
        size = sum(pattern)
        share = gamma(size) * gamma(n_rows - size + concentration) / gamma(n_rows + concentration)
        return mass * concentration * share

    for n_features in range(most + 1):
        for columns in combinations_with_replacement(patterns, n_features):
            repeats = prod(factorial(columns.count(pattern)) for pattern in set(columns))
            members = np.array(columns, bool).reshape(n_features, n_rows).T
            yield members, prod(map(rate, columns)) / repeats
