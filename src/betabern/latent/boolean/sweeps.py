"""Gibbs sweeps for X = Z ∨ U with flipped cells, on rows packed into words.

A cell that some feature of its row covers gains `hit` in log-likelihood if it is 1, and `miss` if
it is 0. So a membership is weighed by counting the cells that it alone would cover.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from betabern.common.checks import Floats, Ints
from betabern.latent.boolean.bits import Words
from betabern.latent.compiled import Flags, free_slots, kernel, shuffle_shared


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@kernel
def _weigh(ones: Words, zeros: Words, cells: Words, hit: float, miss: float) -> float:
    """What covering these cells adds to the log-likelihood."""
    hits = misses = 0
    for word in range(len(cells)):
        hits += _popcount(ones[word] & cells[word])
        misses += _popcount(zeros[word] & cells[word])
    return hit * hits + miss * misses


@kernel
def _flip(
    ones: Words,
    zeros: Words,
    own: Flags,
    patterns: Words,
    order: Ints,
    hit: float,
    miss: float,
    bars: Floats,
    gains: Floats,
    cover: Words,
    later: Words,
) -> None:
    """Give one row each feature in `order` whose gain passes its bar, and record the gains.

    `cover` comes in as the cells of the row's other features, and leaves as all that are covered.
    `later` is room for the unions of the features still to come, which make the row cost O(K).
    """
    depth = 1
    for word in range(len(cover)):
        later[depth, word] = 0
    for place in range(len(order) - 1, -1, -1):
        if own[order[place]]:
            depth += 1
            for word in range(len(cover)):
                later[depth, word] = later[depth - 1, word] | patterns[order[place], word]
    alone = later[0]
    for feature in order:
        depth -= own[feature]
        for word in range(len(cover)):
            alone[word] = patterns[feature, word] & ~(cover[word] | later[depth, word])
        gains[feature] = _weigh(ones, zeros, alone, hit, miss)
        own[feature] = gains[feature] > bars[feature]
        if own[feature]:
            for word in range(len(cover)):
                cover[word] |= patterns[feature, word]


@kernel
def anneal(
    ones: Words,
    zeros: Words,
    members: Flags,
    patterns: Words,
    prior_log_odds: Floats,
    hit: float,
    miss: float,
    heats: Floats,
    logistics: Floats,
    places: Ints,
    gains: Floats,
    log_weights: Floats,
    cover: Words,
) -> None:
    """Sweep each row once at each heat, with the features fixed.

    The last three arguments start as zeros. They receive the last gains, each row's log weight in
    annealed importance sampling, and the covered cells. On the transposed data this draws U.
    """
    n_features, n_words = patterns.shape
    order, bars = np.empty(n_features, np.int64), np.empty(n_features)
    later = np.empty((n_features + 2, n_words), np.uint64)
    for feature in range(n_features):
        order[feature] = feature
    for row in range(len(ones)):
        place, last_heat = places[row], 0.0
        for heat in heats:
            log_weights[row] += (heat - last_heat) * _weigh(
                ones[row], zeros[row], cover[row], hit, miss
            )
            last_heat = heat
            for feature in range(n_features):
                place = place + 1 if place + 1 < len(logistics) else 0
                bars[feature] = logistics[place] - prior_log_odds[feature]
            for word in range(n_words):
                cover[row, word] = 0
            _flip(
                ones[row], zeros[row], members[row], patterns, order,
                heat * hit, heat * miss, bars, gains[row], cover[row], later,
            )  # fmt: skip
        places[row] = place


@kernel
def tally(
    ones: Words, zeros: Words, members: Flags, patterns: Words, cover: Words, tallies: Ints
) -> None:
    """Count the ones and zeros that each feature alone covers and, last, all that are covered.

    `cover` and `tallies` start as zeros, and receive the results.
    """
    n_features, n_words = patterns.shape
    twice = np.empty(n_words, np.uint64)
    for row in range(len(ones)):
        for word in range(n_words):
            twice[word] = 0
        for feature in range(n_features):
            for word in range(n_words * members[row, feature]):
                twice[word] |= cover[row, word] & patterns[feature, word]
                cover[row, word] |= patterns[feature, word]
        for feature in range(n_features):
            for word in range(n_words * members[row, feature]):
                alone = patterns[feature, word] & ~twice[word]
                tallies[feature, 0] += _popcount(ones[row, word] & alone)
                tallies[feature, 1] += _popcount(zeros[row, word] & alone)
        for word in range(n_words):
            tallies[-1, 0] += _popcount(ones[row, word] & cover[row, word])
            tallies[-1, 1] += _popcount(zeros[row, word] & cover[row, word])


@kernel
def sweep_rows(
    ones: Words,
    zeros: Words,
    members: Flags,
    patterns: Words,
    counts: Ints,
    n_columns: int,
    rates: tuple[float, float, float],
    seats: float,
    proposals: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw each row's features under the Indian buffet prior.

    Args:
        members: Z, with a column for every feature that there is room for.
        rates: The probability of a 1 in U, in a covered cell of X, and in one that is not covered.
        seats: A feature of m other rows has prior probability m / seats.
        proposals: For each row, a draw from the prior of how many features it has to itself.
    """
    (room, n_words), (density, covered, uncovered) = patterns.shape, rates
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
        _flip(ones[row], zeros[row], own, patterns, shared, hit, miss, bars, gains, cover, later)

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
            if math.log(rng.random()) < _weigh(ones[row], zeros[row], bare, if_one, if_zero):
                alone = wanted
                for feature in range(room):
                    own[feature] &= counts[feature] > 0
                for place in range(wanted):
                    own[order[place]] = True
            for feature in range(room):
                if own[feature] and counts[feature] == 0:
                    alone -= 1
                    rest = _chance_of_one(rates, alone)
                    _draw_pattern(
                        patterns[feature],
                        ones[row],
                        zeros[row],
                        bare,
                        n_columns,
                        density,
                        covered,
                        rest,
                        rng,
                    )
        for feature in range(room):
            counts[feature] += own[feature]


@kernel
def _chance_of_one(rates: tuple[float, float, float], n_features: int) -> float:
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
    density: float,
    covered: float,
    rest: float,
    rng: np.random.Generator,
) -> None:
    """Draw the pattern of a feature of one row, and take its cells out of `bare`.

    A bare cell is 1 with probability `covered` if the pattern has it, and `rest` if not.
    """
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
