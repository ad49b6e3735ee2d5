"""The sweep over rows under the Indian buffet prior, in which features are born and die."""

import math
from typing import TypeAlias

import numpy as np

from betabern.common.checks import Ints
from betabern.latent.boolean.bits import Words
from betabern.latent.boolean.sweeps import flip, weigh
from betabern.latent.compiled import Flags, free_slots, kernel, shuffle_shared

Rates: TypeAlias = tuple[float, float, float]
"""The probability of a 1 in U, in a covered cell of X, and in a cell that is not covered."""


@kernel
def sweep_rows(
    ones: Words,
    zeros: Words,
    members: Flags,
    patterns: Words,
    counts: Ints,
    n_columns: int,
    rates: Rates,
    seats: float,
    proposals: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw each row's features under the Indian buffet prior.

    Args:
        members: Z, with a column for every feature that there is room for.
        seats: A feature of m other rows has prior probability m / seats.
        proposals: For each row, a draw from the prior of how many features it has to itself.
    """
    (room, n_words), (_, covered, uncovered) = patterns.shape, rates
    hit, miss = math.log(covered / uncovered), math.log((1 - covered) / (1 - uncovered))
    order, bars, gains = np.empty(room, np.int64), np.empty(room), np.empty(room)
    scratch = np.empty((room + 3, n_words), np.uint64)
    cover, later = scratch[0], scratch[1:]
    for row in range(len(ones)):
        own, alone, wanted = members[row], np.int64(0), proposals[row]
        for word in range(n_words):
            cover[word] = 0
        for feature in range(room):
            counts[feature] -= own[feature]
            if counts[feature]:
                chance = rng.random()
                bars[feature] = math.log((seats / counts[feature] - 1) * chance / (1 - chance))
            elif own[feature]:
                alone += 1
                for word in range(n_words):
                    cover[word] |= patterns[feature, word]
        shared = order[: shuffle_shared(order, counts, room, rng)]
        flip(ones[row], zeros[row], own, patterns, shared, hit, miss, bars, gains, cover, later)

        if (alone or wanted) and free_slots(order, counts, wanted):
            # Metropolis–Hastings on the row's own features, with their patterns integrated out.
            # They matter only in the cells that the shared features leave bare.
            bare = cover
            for word in range(n_words):
                bare[word] = ~np.uint64(0)
                for feature in range(room):
                    if own[feature] and counts[feature]:
                        bare[word] &= ~patterns[feature, word]
            before, after = _chance_of_one(rates, alone), _chance_of_one(rates, wanted)
            if_one, if_zero = math.log(after / before), math.log((1 - after) / (1 - before))
            if math.log(rng.random()) < weigh(ones[row], zeros[row], bare, if_one, if_zero):
                alone = wanted
                for feature in range(room):
                    own[feature] &= counts[feature] > 0
                for place in range(wanted):
                    own[order[place]] = True
            for feature in range(room):
                if own[feature] and counts[feature] == 0:
                    alone -= 1
                    pattern = patterns[feature]
                    _draw_pattern(
                        pattern, ones[row], zeros[row], bare, n_columns, rates, alone, rng
                    )
        for feature in range(room):
            counts[feature] += own[feature]


@kernel
def _chance_of_one(rates: Rates, n_features: int) -> float:
    """The probability of a 1 in a cell that this many features of unknown pattern might cover."""
    density, covered, uncovered = rates
    return covered - (covered - uncovered) * math.exp(n_features * math.log1p(-density))


@kernel
def _draw_pattern(
    pattern: Words,
    ones: Words,
    zeros: Words,
    bare: Words,
    n_columns: int,
    rates: Rates,
    n_later: int,
    rng: np.random.Generator,
) -> None:
    """Draw the pattern of a feature of one row, and take its cells out of `bare`.

    The row has `n_later` more features to itself, whose patterns are still integrated out.
    """
    (density, covered, _), rest = rates, _chance_of_one(rates, n_later)
    for column in range(n_columns):
        word, bit = column >> 6, np.uint64(1) << np.uint64(column & 63)
        against = 1 / density - 1
        if bare[word] & ones[word] & bit:
            against *= rest / covered
        elif bare[word] & zeros[word] & bit:
            against *= (1 - rest) / (1 - covered)
        pattern[word] &= ~bit
        if rng.random() * (1 + against) < 1:
            pattern[word] |= bit
            bare[word] &= ~bit
