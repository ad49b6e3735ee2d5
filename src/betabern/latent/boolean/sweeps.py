"""Gibbs sweeps for X = Z ∨ U with flipped cells, on rows packed into words.

A cell that some feature of its row covers gains `hit` in log-likelihood if it is 1, and `miss` if
it is 0. So a membership is weighed by counting the cells that it alone would cover.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from betabern.common.checks import Floats, Ints
from betabern.latent.boolean.bits import Words
from betabern.latent.compiled import Flags, kernel


def _count_bits(context: Any, word: Any) -> Any:
    """The processor's own instruction, which numba does not offer."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


_popcount: Any = intrinsic(_count_bits)


@kernel
def weigh(ones: Words, zeros: Words, cells: Words, hit: float, miss: float) -> float:
    """What covering these cells adds to the log-likelihood."""
    hits = misses = 0
    for word in range(len(cells)):
        hits += _popcount(ones[word] & cells[word])
        misses += _popcount(zeros[word] & cells[word])
    return hit * hits + miss * misses


@kernel
def flip(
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
        gains[feature] = weigh(ones, zeros, alone, hit, miss)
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
            log_weights[row] += (heat - last_heat) * weigh(
                ones[row], zeros[row], cover[row], hit, miss
            )
            last_heat = heat
            for feature in range(n_features):
                place = place + 1 if place + 1 < len(logistics) else 0
                bars[feature] = logistics[place] - prior_log_odds[feature]
            for word in range(n_words):
                cover[row, word] = 0
            flip(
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
